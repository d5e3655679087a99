"""A tar or zip archive as a corpus. WebDataset's labels beside the audio become columns."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from fastvoice.corpus.inputs.folders import is_audio, left_out
from fastvoice.corpus.inputs.jsonlines import cells_of, parse
from fastvoice.corpus.inputs.manifests import list_table, table_of
from fastvoice.corpus.inputs.members import Archive
from fastvoice.corpus.inputs.names import container_of, suffix_of
from fastvoice.corpus.listing import Listing
from fastvoice.corpus.remote import Url
from fastvoice.corpus.sources import Fault, Source
from fastvoice.tables.grid import Row

_LABELS = (".json", ".txt", ".cls")
_MAX_LABEL_BYTES = 1 << 16


def list_archive(file: Path | Url, root: str | None) -> Listing:
    archive = Archive(file if isinstance(file, Url) else file.absolute())
    audio: dict[str, Source] = {}
    labels: dict[str, dict[str, str]] = {}
    others = Counter[str]()
    for name, source, size, read in archive.members():
        suffix = suffix_of(name)
        if any(part.startswith(("._", "__MACOSX")) for part in name.split("/")):
            continue
        if is_audio(name):
            audio[name] = source
        elif container_of(name) == "archive":
            audio[name] = Fault("it is an archive within an archive: unpack the outer one")
        elif suffix in _LABELS and size <= _MAX_LABEL_BYTES:
            labels.setdefault(_sample(name), {}).update(_labels(suffix, read()))
        else:
            others[suffix or "without a suffix"] += 1
    if not audio:
        raise FileNotFoundError(f"no audio files in {file}")
    names = list(dict.fromkeys(key for name in audio for key in labels.get(_sample(name), ())))

    def rows() -> Iterator[Row]:
        for number, name in enumerate(audio, 1):
            cells = labels.get(_sample(name), {})
            yield number, [f"{shown}/{name}", *(cells.get(key, "") for key in names)]

    def sources() -> Iterator[Source]:
        with closing(archive):
            yield from audio.values()

    shown = str(file) if isinstance(file, Url) else file.as_posix()
    # A label such as `start` tells where the member was cut from, so it places nothing in it.
    header = ["path", *("source_path" if n.lower() == "path" else n for n in names)]
    listing = list_table(table_of(file, header, rows), "", None, sources, obeys=False)
    listing.skipped = left_out(file, others)
    return listing


def _sample(name: str) -> str:
    """WebDataset groups files by their name up to its first dot."""
    folder, _, file = name.rpartition("/")
    return f"{folder}/{file.partition('.')[0]}"


def _labels(suffix: str, content: bytes) -> dict[str, str]:
    text = content.decode(errors="replace").strip()
    try:
        fields = parse(text) if suffix == ".json" else None
    except (json.JSONDecodeError, RecursionError):
        fields = None
    return cells_of(fields if isinstance(fields, dict) else {suffix[1:]: text})
