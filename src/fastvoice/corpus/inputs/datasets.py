"""Corpora that hold their audio: Parquet as Hugging Face ships it, frames, and any iterable."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, replace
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
from fastvoice.corpus.remote import Url, is_url
from fastvoice.corpus.sources import Deferred, Fault, InMemory, Source
from fastvoice.tables import parquet
from fastvoice.tables.headers import header_key, meanings
from fastvoice.tables.provenance import check_readable, recordings_root
from fastvoice.tables.reader import frames_reader, open_table

_AUDIO_FIELDS = frozenset(["array", "bytes", "sampling_rate", "path"])
_LOOK_AHEAD = 16  # An iterator's columns are those of so many first items.
_AUDIO_NAMES = ("audio", "bytes", "audiobytes", "wav", "flac", "mp3", "waveform", "speech")


@dataclass(frozen=True)
class _Taken:
    name: str | None
    source: Source


def list_parquet(file: Path | Url, root: str | None) -> Listing:
    if isinstance(file, Path):
        check_readable(file)
    kinds = parquet.kinds_in(file)
    found = parquet.columns_of_bytes(file)
    if (audio := _audio_column(list(kinds), found)) is None:
        return list_manifest(file, root)
    del kinds[audio]
    shown = str(file) if isinstance(file, Url) else file.name

    def frames() -> Iterator[pd.DataFrame]:
        first = 0
        for frame, names in parquet.frames_with_names(file, kinds, audio):
            paths = [
                f"{shown}/{row}/{_base_name(name)}" if name else f"{shown}/{row}"
                for row, name in enumerate(names, first)
            ]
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
    found = [
        name
        for name, cells in frame.items()
        if cells.dtype == object and any(map(_is_audio, cells))
    ]
    if (held := _audio_column(list(frame.columns), found)) is None:
        return replace(list_table(open_table(frame, acts_on_rows), home, root), may_shrink=False)
    cells, rest = frame[held].tolist(), frame.drop(columns=held)
    paths = [_name(cell) or str(row) for row, cell in enumerate(cells, first)]
    if "path" not in rest:
        rest = _with_paths(rest, paths)

    def sources() -> Iterator[Source]:
        for cell in cells:
            is_taken = isinstance(cell, _Taken)
            yield cell.source if is_taken else Deferred(partial(source_of, cell, root or home))

    listing = list_table(open_table(rest, acts_on_rows), home, root, sources, obeys=False)
    return replace(listing, is_nameless=True)


def list_items(items: Iterable[object], root: str | None) -> Listing:
    """List recordings, or dicts that hold one among other fields. An iterator is read once."""
    if isinstance(items, list | tuple):
        return list_frame(_frame_of(map(_fields, items)), root)

    def parts() -> Iterator[Listing]:
        rows, first = (_taken(_fields(item), root or ".") for item in items), 0
        while part := list(islice(rows, _LOOK_AHEAD)):
            yield list_frame(_frame_of(part), root, first)
            first += len(part)

    remaining = parts()
    opening = next(remaining)
    count = len(items) if isinstance(items, Sized) else None

    def recordings() -> Iterator[Recording]:
        for part in chain([opening], remaining) if count is None else parts():
            _check_fits(opening, part)
            for recording in part.recordings():
                own = dict(zip(part.columns, recording.cells, strict=True))
                yield recording._replace(cells=tuple(own.get(name, "") for name in opening.columns))

    columns = {name: one._replace(is_typed=False) for name, one in opening.columns.items()}
    return replace(opening, recordings=recordings, count=count, columns=columns)


def _check_fits(opening: Listing, part: Listing) -> None:
    for name, column in part.columns.items():
        known = opening.columns.get(name)
        if not known or (known.kind != "text" == column.kind and not _is_empty(part, name)):
            raise ValueError(
                f"the field {name!r} is new, or no longer a number, after the first {_LOOK_AHEAD} "
                "items: give every item the same fields, or pass a list"
            )


def _is_empty(listing: Listing, name: str) -> bool:
    position = list(listing.columns).index(name)
    return not any(recording.cells[position] for recording in listing.recordings())


def _frame_of(fields: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    rows = list(fields)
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


def _taken(fields: Mapping[str, object], root: str) -> Mapping[str, object]:
    """Take an item's audio at once, since an iterator may reuse its array or close its file."""
    name = _audio_column(list(fields), [name for name, cell in fields.items() if _is_audio(cell)])
    if name is None:
        return dict(fields)
    return {**fields, name: _Taken(_name(fields[name]), source_of(fields[name], root))}


def _audio_column(names: list[str], candidates: list[str]) -> str | None:
    """Beside paths, bytes under a name such as `md5` are not the audio."""
    named = [name for name in candidates if header_key(str(name)) in _AUDIO_NAMES]
    has_paths = "path" in meanings([str(name) for name in names if name not in candidates])
    return next(iter(named or ([] if has_paths else candidates)), None)


def _is_audio(cell: object) -> bool:
    if isinstance(cell, Mapping):
        return not cell.keys().isdisjoint(["array", "bytes"])
    is_pair = isinstance(cell, tuple) and len(cell) == 2 and hasattr(cell[0], "shape")
    is_file = isinstance(cell, bytes | bytearray | _Taken) or hasattr(cell, "read")
    return (
        is_pair or is_file or bool(getattr(cell, "shape", ())) or hasattr(cell, "get_all_samples")
    )


def _base_name(path: str) -> str:
    return Url(path).name if is_url(path) else path.replace("\\", "/").rpartition("/")[2]


def _besides_path(name: str) -> str:
    return f"source_{name}" if name.lower() == "path" else name


def _with_paths(frame: pd.DataFrame, paths: list[str]) -> pd.DataFrame:
    frame = frame.rename(columns=lambda name: _besides_path(str(name)))
    frame.insert(0, "path", paths)
    return frame


def _name(cell: object) -> str | None:
    if isinstance(cell, _Taken):
        return cell.name
    name = cell.get("path") if isinstance(cell, Mapping) else cell
    return os.fspath(name) if isinstance(name, str | os.PathLike) else None


def source_of(cell: object, root: str, *, copies: bool = True) -> Source:
    """An array is copied by default, since a program may fill it again for its next item."""
    try:
        audio, rate = cell if isinstance(cell, tuple) and len(cell) == 2 else unwrapped(cell)
        if isinstance(audio, str | os.PathLike):
            path = os.fspath(audio)
            if is_url(path) or is_url(root):
                return Url(path) if is_url(path) else Url(root) / path
            return Path(root, path).absolute().as_posix()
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
