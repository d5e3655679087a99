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
_LABELS_BYTES, _LABEL_BYTES_EACH = 1 << 25, 1 << 12  # All together, and more for each recording.


def list_archive(file: Path | Url, root: str | None) -> Listing:
    archive = Archive(file if isinstance(file, Url) else file.absolute())
    audio: dict[str, Source] = {}
    labels: dict[str, dict[str, str]] = {}
    others, label_bytes = Counter[str](), 0
    for name, source, size, read in archive.members():
        suffix = suffix_of(name)
        if any(part.startswith(("._", "__MACOSX")) for part in name.split("/")):
            continue
        if is_audio(name):
            audio[name] = source
        elif container_of(name) == "archive":
            audio[name] = Fault("it is an archive within an archive: unpack the outer one")
        elif suffix in _LABELS and size <= _MAX_LABEL_BYTES:
            if (label_bytes := label_bytes + size) > _LABELS_BYTES + _LABEL_BYTES_EACH * len(audio):
                raise ValueError(f"{file} holds too much text beside its audio: unpack it")
            labels.setdefault(name.rpartition(".")[0], {}).update(_labels(suffix, read()))
        else:
            others[suffix or "without a suffix"] += 1
    if not audio:
        raise FileNotFoundError(f"no audio files in {file}")
    names = list(dict.fromkeys(key for name in audio for key in _labels_of(name, labels)))

    def rows() -> Iterator[Row]:
        for number, name in enumerate(audio, 1):
            cells = _labels_of(name, labels)
            yield number, [f"{shown}/{name}", *(cells.get(key, "") for key in names)]

    def sources() -> Iterator[Source]:
        with closing(archive):
            yield from audio.values()

    shown = str(file) if isinstance(file, Url) else file.as_posix()
    # A label such as `start` tells where the member was cut from, so it places nothing in it.
    header = ["path", *("source_path" if n.lower() == "path" else n for n in names)]
    listing = list_table(
        table_of(file, header, rows, texts=["txt", "text"]), "", None, sources, obeys=False
    )
    listing.skipped = left_out(file, others)
    return listing


def _labels_of(name: str, labels: dict[str, dict[str, str]]) -> dict[str, str]:
    """Take those of the same name, or else, as WebDataset does, of the name up to its first dot."""
    folder, slash, file = name.rpartition("/")
    return labels.get(name.rpartition(".")[0]) or labels.get(
        folder + slash + file.partition(".")[0], {}
    )


def _labels(suffix: str, content: bytes) -> dict[str, str]:
    text = content.decode(errors="replace").strip()
    try:
        fields = parse(text) if suffix == ".json" else None
    except (json.JSONDecodeError, RecursionError):
        fields = None
    return cells_of(fields if isinstance(fields, dict) else {suffix[1:]: text})
