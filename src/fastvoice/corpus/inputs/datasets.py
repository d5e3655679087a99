"""Corpora that hold their audio: Parquet as Hugging Face ships it, frames, and any iterable."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fastvoice.audio.arrays import as_samples, check_rate
from fastvoice.audio.sources import unwrapped
from fastvoice.corpus.inputs.manifests import acts_on_rows, folder_of, list_manifest, list_table
from fastvoice.corpus.listing import Listing, Recording
from fastvoice.corpus.remote import Url
from fastvoice.corpus.sources import Deferred, Fault, InMemory, Source
from fastvoice.tables import parquet
from fastvoice.tables.provenance import check_readable, recordings_root
from fastvoice.tables.reader import frames_reader, open_table

_AUDIO_FIELDS = frozenset(["array", "bytes", "sampling_rate", "path"])
_LOOK_AHEAD = 16  # An iterator's columns are those of so many first items.


def list_parquet(file: Path | Url, root: str | None) -> Listing:
    if isinstance(file, Path):
        check_readable(file)
    if (audio := parquet.audio_column(file)) is None:
        return list_manifest(file, root)
    kinds = {name: kind for name, kind in parquet.kinds_in(file).items() if name != audio}
    shown = str(file) if isinstance(file, Url) else file.name

    def frames() -> Iterator[pd.DataFrame]:
        first = 0
        for frame, names in parquet.frames_with_names(file, kinds, audio):
            numbered = enumerate(names, first)
            paths = [f"{shown}/{os.path.basename(name or '') or row}" for row, name in numbered]  # noqa: PTH119
            yield _with_paths(frame, paths)
            first += len(frame)

    def sources() -> Iterator[Source]:
        for cell in parquet.cells(file, audio):
            yield source_of(cell, home if root is None else root)

    home = folder_of(file)
    renamed = {"path": "text", **{_besides_path(name): kind for name, kind in kinds.items()}}
    table = frames_reader(str(file), renamed, frames, acts_on_rows)  # type: ignore[arg-type]
    return list_table(table, "" if isinstance(file, Url) else home, None, sources, obeys=False)


def list_frame(frame: pd.DataFrame, root: str | None, first: int = 0) -> Listing:
    """List a manifest, or a frame that has the audio itself in a column."""
    home = recordings_root(frame).as_posix()
    held = next((name for name, cells in frame.items() if _holds_audio(cells)), None)
    if held is None:
        return list_table(open_table(frame, acts_on_rows), home, root)
    cells, rest = frame[held].tolist(), frame.drop(columns=held)
    paths = [_name(cell) or str(row) for row, cell in enumerate(cells, first)]
    if "path" not in rest:
        rest = _with_paths(rest, paths)

    def sources() -> Iterator[Source]:
        return (Deferred(partial(source_of, cell, root or home)) for cell in cells)

    return list_table(open_table(rest, acts_on_rows), home, root, sources, obeys=False)


def list_items(items: Iterable[object], root: str | None) -> Listing:
    """List recordings, or dicts that hold one among other fields. An iterator is read once."""
    if isinstance(items, list | tuple):
        return list_frame(_frame_of(items), root)
    remaining = iter(items)
    opening = list_frame(_frame_of(list(islice(remaining, _LOOK_AHEAD))), root)

    def later() -> Iterator[Recording]:
        first = _LOOK_AHEAD
        while part := list(islice(remaining, _LOOK_AHEAD)):
            listing = list_frame(_frame_of(part), root, first)
            for name, column in listing.columns.items():
                known = opening.columns.get(name)
                if not known or (
                    known.kind != "text" and column.kind == "text" and not _is_empty(listing, name)
                ):
                    raise ValueError(
                        f"the field {name!r} is new or no longer a number near item {first}: give "
                        "every item the same fields, or pass a list"
                    )
            for recording in listing.recordings():
                own = dict(zip(listing.columns, recording.cells, strict=True))
                yield recording._replace(cells=tuple(own.get(name, "") for name in opening.columns))
            first += len(part)

    columns = {
        name: one._replace(is_typed=False, is_blank=False) for name, one in opening.columns.items()
    }
    return replace(
        opening,
        recordings=lambda: chain(opening.recordings(), later()),
        count=None,
        columns=columns,
    )


def _is_empty(listing: Listing, name: str) -> bool:
    position = list(listing.columns).index(name)
    return not any(recording.cells[position] for recording in listing.recordings())


def _frame_of(items: Iterable[object]) -> pd.DataFrame:
    rows = [_fields(item) for item in items]
    names = dict.fromkeys(name for row in rows for name in row)
    return pd.DataFrame(
        {name: pd.Series([row.get(name) for row in rows], dtype=object) for name in names}
    )


def _fields(item: object) -> Mapping[str, object]:
    if not isinstance(item, Mapping):
        return {"audio": item}
    if "array" not in item and "bytes" not in item:
        return item
    fields = {name: value for name, value in item.items() if name not in _AUDIO_FIELDS}
    return {"audio": {name: item[name] for name in _AUDIO_FIELDS if name in item}, **fields}


def _holds_audio(cells: pd.Series) -> bool:
    def is_audio(cell: object) -> bool:
        if isinstance(cell, Mapping):
            return not cell.keys().isdisjoint(["array", "bytes"])
        is_pair = isinstance(cell, tuple) and len(cell) == 2 and hasattr(cell[0], "shape")
        is_file = isinstance(cell, bytes | bytearray) or hasattr(cell, "read")
        is_bare_array = hasattr(cell, "shape") and cell.shape != () and cells.name == "audio"
        return is_pair or is_file or is_bare_array or hasattr(cell, "get_all_samples")

    return cells.dtype == object and any(map(is_audio, cells))


def _besides_path(name: str) -> str:
    return f"source_{name}" if name.lower() == "path" else name


def _with_paths(frame: pd.DataFrame, paths: list[str]) -> pd.DataFrame:
    frame = frame.rename(columns=lambda name: _besides_path(str(name)))
    frame.insert(0, "path", paths)
    return frame


def _name(cell: object) -> str | None:
    name = cell.get("path") if isinstance(cell, Mapping) else cell
    return os.fspath(name) if isinstance(name, str | os.PathLike) else None


def source_of(cell: object, root: str, *, copies: bool = True) -> Source:
    """An array is copied by default, since a program may fill it again for its next item."""
    try:
        audio, rate = cell if isinstance(cell, tuple) and len(cell) == 2 else unwrapped(cell)
        if isinstance(audio, str | os.PathLike):
            path = os.fspath(audio)
            return Url(path) if "://" in path else Path(root, path).absolute().as_posix()
        if isinstance(audio, bytes | bytearray):
            return InMemory(bytes(audio))
        if hasattr(audio, "read"):
            return InMemory(audio.read())
        if audio is None or rate is None:
            return Fault("it holds no audio, or an array without a rate: pass (array, rate)")
        return InMemory(
            np.array(as_samples(cast(ArrayLike, audio)), copy=copies or None), check_rate(rate)
        )
    except (ValueError, OSError, RuntimeError) as error:
        return Fault(str(error))
