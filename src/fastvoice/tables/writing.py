"""Writing tables row by row, so that a file of the final name is always whole."""

import csv
import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from fastvoice.tables import parquet
from fastvoice.tables.provenance import FORMAT_VERSION, partial_path, sidecar_path
from fastvoice.tables.table import Cell, Kind, frame_columns
from fastvoice.tables.values import escape

if TYPE_CHECKING:
    import pandas as pd

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


class TextRows:
    """Writes CSV or TSV in UTF-8. Numbers keep every digit, and NaN is an empty cell."""

    def __init__(self, file: IO[bytes], kinds: dict[str, Kind], delimiter: str = ",") -> None:
        self._file = file
        self._texts = [i for i, kind in enumerate(kinds.values()) if kind == "text"]
        self._writer = csv.writer(_Encoder(file), delimiter=delimiter)
        self._writer.writerow(map(escape, kinds))

    def write(self, row: Sequence[Cell]) -> None:
        cells: list[Any] = [cell if cell == cell else None for cell in row]
        for i in self._texts:
            cells[i] = cells[i] and escape(cells[i])
        self._writer.writerow(cells)
        self._file.flush()

    def finish(self) -> None:
        self._file.flush()

    def abandon(self) -> None:
        pass


class _Encoder:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, line: str) -> None:
        # csv quotes a cell's carriage return only if its own line ending has one.
        self._file.write(line[:-2].encode() + b"\n")


def check_output(path: Path, inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work is done, a table that could not be written or is among `inputs`."""
    suffix = path.suffix.lower()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder: name a file, such as {path / 'table.csv'}")
    if suffix == ".parquet":
        parquet.require()
    elif suffix not in _DELIMITERS:
        raise ValueError(f"{path} must end in .csv, .tsv or .parquet; Excel opens the first")
    for given in inputs if path.exists() else ():
        if isinstance(given, str | os.PathLike) and Path(given).exists() and path.samefile(given):
            raise FileExistsError(f"{path} is also an input: choose another name for the output")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a file to write, which becomes `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def table_writer(
    path: Path, kinds: dict[str, Kind], provenance: dict[str, Any] | None = None
) -> Iterator[Callable[[Sequence[Cell]], None]]:
    """Give a function that writes one row to `<path>.partial`, which becomes `path` at the end."""
    check_output(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial, suffix = partial_path(path), path.suffix.lower()
    if provenance is not None:
        provenance = {**provenance, "fastvoice_table": FORMAT_VERSION}
    with partial.open("wb") as file:
        rows = (
            parquet.ParquetRows(file, kinds, provenance)
            if suffix == ".parquet"
            else TextRows(file, kinds, _DELIMITERS[suffix])
        )
        try:
            yield rows.write
            rows.finish()
        except BaseException:
            rows.abandon()
            raise
        _sync(file)
    _publish(partial, path, provenance)


def _publish(partial: Path, path: Path, provenance: dict[str, Any] | None) -> None:
    """Rename in an order that never leaves a table beside another's settings."""
    sidecar = sidecar_path(path)
    if provenance is None:
        with suppress(OSError):
            if b'"fastvoice_table"' in sidecar.read_bytes():
                sidecar.unlink()
    else:
        with partial_path(sidecar).open("wb") as file:
            stored = {**provenance, "sha256": file_digest(partial)}
            file.write(json.dumps(stored, indent=1).encode() + b"\n")
            _sync(file)
        path.unlink(missing_ok=True)
        partial_path(sidecar).replace(sidecar)
    partial.replace(path)


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def write_table(
    frame: "pd.DataFrame", path: str | os.PathLike[str], provenance: dict[str, Any] | None = None
) -> None:
    """Write a DataFrame as CSV, TSV or Parquet, by the suffix of `path`, replacing any file there.

    Text that a spreadsheet would run gets an apostrophe, which `read_table` takes off again.
    `provenance` is stored alongside, for `read_provenance`.
    """
    kinds, rows = _frame_rows(frame)
    with table_writer(Path(path), kinds, provenance) as write:
        for row in rows:
            write(row)


def print_table(frame: "pd.DataFrame", file: IO[bytes]) -> None:
    kinds, rows = _frame_rows(frame)
    text = TextRows(file, kinds)
    for row in rows:
        text.write(row)


def _frame_rows(frame: "pd.DataFrame") -> tuple[dict[str, Kind], Iterator[list[Cell]]]:
    columns = dict(frame_columns(frame))
    rows = ([series.cell(row) for series in columns.values()] for row in range(len(frame)))
    return {name: series.kind for name, series in columns.items()}, rows
