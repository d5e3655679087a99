"""Kaldi's data folders: `wav.scp`, and whichever of `segments`, `utt2spk` and others are there."""

from collections.abc import Iterator
from pathlib import Path

from fastvoice.corpus.inputs.manifests import FAULT, NEVER_RUN, list_table, table_of
from fastvoice.corpus.inputs.roots import usual_root
from fastvoice.corpus.listing import Listing
from fastvoice.corpus.remote import Url
from fastvoice.tables.delimited import encoding_of, text_lines
from fastvoice.tables.grid import Row


def list_kaldi(given: Path | Url, root: str | None) -> Listing:
    if isinstance(given, Url):
        raise ValueError(f"{given}: copy a Kaldi folder here first; its wav.scp may hold URLs")
    index = given / "wav.scp" if given.is_dir() else given
    folder = index.parent
    files = {key: rest for _, key, rest in _entries(index)}
    speakers, sexes, texts = (
        {key: rest for _, key, rest in _entries(folder / name)} if (folder / name).is_file() else {}
        for name in ("utt2spk", "spk2gender", "text")
    )
    is_segmented = (folder / "segments").is_file()
    listed = folder / "segments" if is_segmented else index

    def rows() -> Iterator[Row]:
        for line, utterance, rest in _entries(listed):
            recording, *times = rest.split() if is_segmented else [utterance]
            if is_segmented and len(times) != 2:
                raise ValueError(f"{listed}, line {line}: give utterance, recording, start and end")
            file = files.get(recording, "")
            fault = (
                NEVER_RUN if file.endswith("|") else "" if file else f"it is not in {index.name}"
            )
            speaker = speakers.get(utterance, "")
            cells = [recording if fault else file, fault, utterance]
            cells += [speaker] * bool(speakers) + [sexes.get(speaker, "")] * bool(sexes)
            cells += ["" if time in ("-1", "-1.0") else time for time in times]
            yield line, cells + [texts.get(utterance, "")] * bool(texts)

    header = ["path", FAULT, "utterance", *["speaker"] * bool(speakers), *["sex"] * bool(sexes)]
    header += ["start", "end"] * is_segmented + ["text"] * bool(texts)
    table, home = table_of(listed, header, rows), folder.as_posix()
    return list_table(table, home, root or usual_root(table, home))


def _entries(path: Path) -> Iterator[tuple[int, str, str]]:
    for line, text in enumerate(text_lines(path, encoding_of(path)), 1):
        if words := text.split(maxsplit=1):
            yield line, words[0], "".join(words[1:]).strip()
