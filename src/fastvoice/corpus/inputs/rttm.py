"""RTTM files, as diarisation writes them: a recording for each talker of each audio file."""

import posixpath
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from fastvoice.corpus.inputs.folders import absolute, find_audio
from fastvoice.corpus.listing import Copied, Listing, Recording
from fastvoice.corpus.remote import Url
from fastvoice.corpus.sources import Fault, Source
from fastvoice.tables.delimited import encoding_of, text_lines

Index = Callable[[str], dict[str, set[str]]]  # Gives what `audio_by_id` does.
Turn = tuple[float, float, str]  # Start, end and talker.


def audio_by_id(folder: str) -> dict[str, set[str]]:
    """A file's id is its name, or that without its suffix, at any depth below the folder."""
    by_id: dict[str, set[str]] = {}
    for found in find_audio(folder).paths:
        path = found.removeprefix(folder.rstrip("/") + "/")
        for name in (path, posixpath.basename(path)):
            for spelled in (name, posixpath.splitext(name)[0]):
                by_id.setdefault(spelled, set()).add(path)
    return by_id


def list_rttm(file: Path | Url, root: str | None, index: Index) -> Listing:
    if isinstance(file, Url):
        raise ValueError(f"{file}: copy an RTTM file here first")
    home = file.parent.as_posix()
    folder = Path(root or home).absolute().as_posix()
    by_id = index(folder)
    turns = _read(file)
    if not turns:
        raise ValueError(f"{file} has no SPEAKER line")
    sided = {name for name, channel in turns if channel > 1}
    recordings = []
    for (name, channel), own in turns.items():
        paths = sorted(by_id.get(name, ()))
        path = paths[0] if len(paths) == 1 else name
        source: Source = absolute(folder, path)
        if len(paths) != 1:
            source = Fault(
                f"it could be {' or '.join(paths[:2])}"
                if paths
                else f"no audio of that name is in {root or home}; see --root"
            )
        side = (("channel", channel),) if name in sided else ()
        for talker, alone in _alone(own).items():
            audio = source if alone else Fault("this talker only ever speaks over another")
            cells = (talker, *[str(channel) if side else ""] * bool(sided))
            recordings.append(Recording(path, audio, cells, settings=side, turns=tuple(alone)))
    columns = {"speaker": Copied("text", role="talker")}
    columns |= {"channel": Copied("integer", role="channel")} if sided else {}
    return Listing(recordings.__iter__, len(recordings), columns, root or home, home)


def _read(file: Path) -> dict[tuple[str, int], list[Turn]]:
    turns: dict[tuple[str, int], list[Turn]] = {}
    for line, text in enumerate(text_lines(file, encoding_of(file)), 1):
        if (words := text.split())[:1] != ["SPEAKER"]:
            continue
        try:
            start, length, talker = float(words[3]), float(words[4]), words[7]
            if not 0 <= start <= start + length < float("inf"):
                raise ValueError
        except (ValueError, IndexError):
            raise ValueError(
                f"{file}, line {line}: give SPEAKER, file, channel, start and duration in seconds, "
                "<NA>, <NA> and the talker"
            ) from None
        channel = max(int(words[2]), 1) if words[2].isdecimal() else 1
        turns.setdefault((words[1], channel), []).append((start, round(start + length, 9), talker))
    return turns


def _alone(turns: list[Turn]) -> dict[str, list[tuple[float, float]]]:
    """Give the stretches in which each talker, and nobody else, speaks."""
    alone: dict[str, list[tuple[float, float]]] = {talker: [] for _, _, talker in sorted(turns)}
    speaking: dict[str, int] = {}
    for (time, talker, change), (until, _, _) in pairwise(sorted(_changes(turns))):
        speaking[talker] = speaking.get(talker, 0) + change
        speaking = {name: count for name, count in speaking.items() if count}
        if len(speaking) == 1 and until > time:
            stretches = alone[next(iter(speaking))]
            start = stretches.pop()[0] if stretches and stretches[-1][1] == time else time
            stretches.append((start, until))
    return alone


def _changes(turns: list[Turn]) -> Iterator[tuple[float, str, int]]:
    for start, end, talker in turns:
        yield from ((start, talker, 1), (end, talker, -1))
