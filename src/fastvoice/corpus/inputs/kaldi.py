"""Kaldi's data folders: `wav.scp`, and whichever of `segments`, `utt2spk` and others are there."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path

from fastvoice.corpus.inputs.manifests import FAULT, NEVER_RUN, list_table, table_of
from fastvoice.corpus.inputs.roots import usual_root
from fastvoice.corpus.listing import Listing
from fastvoice.corpus.remote import Url
from fastvoice.tables.delimited import encoding_of, text_lines
from fastvoice.tables.grid import Row

Column = Callable[[], Iterator[str]]  # A cell for each utterance.


def list_kaldi(given: Path | Url, root: str | None) -> Listing:
    if isinstance(given, Url):
        raise ValueError(f"{given}: copy a Kaldi folder here first; its wav.scp may hold URLs")
    index = given / "wav.scp" if given.is_dir() else given
    folder = index.parent
    is_segmented = (folder / "segments").is_file()
    listed = folder / "segments" if is_segmented else index
    files = _by_key(index) if is_segmented else {}
    columns = {
        name: _column(folder / file, listed)
        for name, file in (("speaker", "utt2spk"), ("text", "text"))
        if (folder / file).is_file()
    }
    if "speaker" in columns and (folder / "spk2gender").is_file():
        sexes = _by_key(folder / "spk2gender")
        columns["sex"] = lambda: (sexes.get(speaker, "") for speaker in columns["speaker"]())
    has_channels = is_segmented and any(len(rest.split()) == 4 for _, rest in _entries(listed))
    places = ["start", "end", *["channel"] * has_channels] if is_segmented else []

    def rows() -> Iterator[Row]:
        entries = zip(_entries(listed), *(column() for column in columns.values()), strict=True)
        for line, ((utterance, rest), *cells) in enumerate(entries, 1):
            recording, file = utterance, rest
            if is_segmented:
                recording, *span = _segment(rest, f"{listed}, entry {line}")
                file, cells = files.get(recording, ""), cells + span[: len(places)]
            fault = (
                NEVER_RUN if file.endswith("|") else "" if file else f"it is not in {index.name}"
            )
            yield line, [recording if fault else file, fault, utterance, *cells]

    header = ["path", FAULT, "utterance", *columns, *places]
    table, home = table_of(listed, header, rows, texts=["utterance", "text"]), folder.as_posix()
    return list_table(table, home, root or usual_root(table, home))


def _segment(fields: str, place: str) -> list[str]:
    """Give the recording, the start, the end and the channel, which Kaldi counts from 0."""
    words = fields.split()
    if len(words) not in (3, 4) or not all(map(str.isdecimal, words[3:])):
        raise ValueError(f"{place}: give utterance, recording, start and end")
    end = "" if words[2] in ("-1", "-1.0") else words[2]
    return [*words[:2], end, str(int(words[3]) + 1) if words[3:] else ""]


def _column(path: Path, listed: Path) -> Column:
    """Kaldi sorts its files alike, so they can be read side by side. Else this one is held."""
    pairs = zip_longest(_entries(path), _entries(listed), fillvalue=("", ""))
    if all(ours == theirs for (ours, _), (theirs, _) in pairs):
        return lambda: (rest for _, rest in _entries(path))
    held = _by_key(path)
    return lambda: (held.get(key, "") for key, _ in _entries(listed))


def _by_key(path: Path) -> dict[str, str]:
    held: dict[str, str] = {}
    for key, rest in _entries(path):
        if held.setdefault(key, rest) != rest:
            raise ValueError(f"{path} gives {key} two meanings: keep one line")
    return held


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    for words in map(partial(str.split, maxsplit=1), text_lines(path, encoding_of(path))):
        if words:
            yield words[0], words[1].rstrip() if words[1:] else ""
