"""Writing tables part by part, so that a file of the final name is always whole."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.outputs import check_not_input, file_digest, partial_path
from fastvoice.tables import parquet
from fastvoice.tables.parquet_rows import Encoded, ParquetRows, encode
from fastvoice.tables.provenance import FORMAT_VERSION, Provenance, found_side_path, side_path
from fastvoice.tables.values import Cell, Kind, escape

if TYPE_CHECKING:
    import pandas as pd

DELIMITERS = {".csv": ",", ".tsv": "\t"}
_NEEDS_QUOTES = {mark: re.compile(f'[{mark}"\r\n]') for mark in DELIMITERS.values()}
_ROWS_AT_ONCE = 1024


class Layout(NamedTuple):
    """A table's columns. The last `measures` of them are floats, which travel as one array."""

    kinds: Mapping[str, Kind]
    measures: int = 0
    as_typed: Collection[str] = ()  # Copied from text, so that their kind depends on their cells.

    def stored_kinds(self) -> dict[str, Kind | None]:
        return {name: None if name in self.as_typed else kind for name, kind in self.kinds.items()}

    def form(self, suffix: str) -> "Form":
        kinds = tuple(self.stored_kinds().values())
        return Form(suffix, kinds[: len(kinds) - self.measures])


class Rows(NamedTuple):
    """Rows on their way to a file. A number's cell may be its plain text."""

    cells: Sequence[Sequence[Cell]]
    values: NDArray[np.float64]  # The measures, a row each.
    encoded: bytes | list[Encoded] | None = None  # What `Form.encode` made of them.


class Form(NamedTuple):
    """All that it takes to get rows ready for a file, wherever they are measured."""

    suffix: str
    stored_kinds: tuple[Kind | None, ...]  # Of the cells before the measures.

    def encode(self, rows: Rows) -> bytes | list[Encoded]:
        if self.suffix in DELIMITERS:
            return rows_text(rows, DELIMITERS[self.suffix])
        kinds = enumerate(self.stored_kinds)
        return [encode([cells[at] for cells in rows.cells], kind) for at, kind in kinds]


def header_text(layout: Layout, delimiter: str) -> bytes:
    return _line(list(map(escape, layout.kinds)), delimiter).encode() + b"\n"


def rows_text(rows: Rows, delimiter: str) -> bytes:
    """Write CSV or TSV in UTF-8. Numbers keep every digit, and NaN is an empty cell."""
    lines = []
    for cells, values in zip(rows.cells, rows.values.tolist(), strict=True):
        texts = ["" if cell is None else escape(str(cell)) for cell in cells]
        numbers = delimiter.join(["", *map(repr, values)]).replace("nan", "")
        lines.append(_line(texts, delimiter, numbers) + "\n")
    return "".join(lines).encode(errors="backslashreplace")


def _line(texts: list[str], delimiter: str, numbers: str = "") -> str:
    needs_quotes, joined = _NEEDS_QUOTES[delimiter].search, "".join(texts)
    if "\n" in joined or "\r" in joined or not (joined or numbers):
        # With every cell quoted, a line break in one cannot be taken for a stray quote.
        return delimiter.join(map(_quoted, [*texts, *numbers.split(delimiter)[1:]]))
    if needs_quotes(joined):
        texts = [_quoted(text) if needs_quotes(text) else text for text in texts]
    return delimiter.join(texts) + numbers


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def check_output(path: Path, inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work is done, a table that could not be written or is among `inputs`."""
    suffix = path.suffix.lower()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder: name a file, such as {path / 'table.csv'}")
    if suffix == ".parquet":
        parquet.require()
    elif suffix not in DELIMITERS:
        raise ValueError(f"{path} must end in .csv, .tsv or .parquet; Excel opens the first")
    check_not_input(path, inputs)


@contextmanager
def rows_writer(
    file: IO[bytes], suffix: str, layout: Layout, provenance: Provenance | None = None
) -> Iterator[Callable[[Rows], None]]:
    """Give a function that writes rows to an open file, in the format that `suffix` stands for."""
    form = layout.form(suffix)

    def write(rows: Rows) -> None:
        encoded = form.encode(rows) if rows.encoded is None else rows.encoded
        if isinstance(encoded, bytes):
            file.write(encoded)
            file.flush()
        else:
            writer.write(encoded, rows.values)

    if suffix in DELIMITERS:
        file.write(header_text(layout, DELIMITERS[suffix]))
        yield write
        return
    writer = ParquetRows(file, layout.stored_kinds(), layout.measures, provenance)
    try:
        yield write
        writer.finish()
    except BaseException:
        with suppress(OSError):
            writer.abandon()
            file.truncate(max(file.tell() - 8, 0))  # Without its ending it cannot pass for whole.
        raise


@contextmanager
def table_writer(
    path: Path, layout: Layout, provenance: Provenance | None = None
) -> Iterator[Callable[[Rows], None]]:
    """Give a function that writes rows to `<path>.partial`, which becomes `path` at the end."""
    check_output(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if provenance is not None:
        provenance = {**provenance, "fastvoice_table": FORMAT_VERSION}
    with partial_path(path).open("wb") as file:
        with rows_writer(file, path.suffix.lower(), layout, provenance) as write:
            yield write
        _sync(file)
    _publish(path, provenance)


def _publish(path: Path, provenance: Provenance | None) -> None:
    """Rename in an order that never leaves a table beside another's settings."""
    earlier, sidecar = found_side_path(path, ".json"), side_path(path, ".json")
    if provenance is not None:
        with partial_path(sidecar).open("wb") as file:
            stored = {**provenance, "sha256": file_digest(partial_path(path))}
            file.write(json.dumps(stored, indent=1).encode() + b"\n")
            _sync(file)
        path.unlink(missing_ok=True)
    with suppress(OSError):
        if b'"fastvoice_table"' in earlier.read_bytes():
            earlier.unlink()
    if provenance is not None:
        partial_path(sidecar).replace(sidecar)
    partial_path(path).replace(path)


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def write_table(
    frame: "pd.DataFrame", path: str | os.PathLike[str], provenance: Provenance | None = None
) -> None:
    """Write a DataFrame as CSV, TSV or Parquet, replacing any file there, as `to_csv` does.

    Parameters
    ----------
    frame : DataFrame
        Text that a spreadsheet would run gets an apostrophe, which `read_table` takes off again.
    path : path ending in .csv, .tsv or .parquet
    provenance : dict, optional
        Stored alongside, for `read_provenance`.

    Examples
    --------
    >>> from fastvoice.tables import write_table
    >>> write_table(pd.DataFrame({"note": ["=1+1"]}), "notes.csv")
    >>> print(open("notes.csv").read().split())
    ['note', "'=1+1"]
    """
    layout, parts = _frame_rows(frame)
    with table_writer(Path(path), layout, provenance) as write:
        for rows in parts:
            write(rows)


def print_table(frame: "pd.DataFrame", file: IO[bytes], suffix: str = ".csv") -> None:
    """Write a DataFrame to an open file, in the format that `suffix` stands for."""
    layout, parts = _frame_rows(frame)
    with rows_writer(file, suffix, layout) as write:
        for rows in parts:
            write(rows)


def _frame_rows(frame: "pd.DataFrame") -> tuple[Layout, Iterator[Rows]]:
    from fastvoice.tables.frames import kind_of, with_named_index

    frame = with_named_index(frame)
    kinds = {
        str(name): "text" if column.dtype.kind == "m" else kind_of(column)
        for name, column in frame.items()
    }

    def rows_from(first: int) -> Rows:
        part = frame.iloc[first : first + _ROWS_AT_ONCE].astype(object)
        cells = [
            [None if missing else str(cell) for cell, missing in zip(*pair, strict=True)]
            for pair in zip(part.to_numpy().tolist(), part.isna().to_numpy().tolist(), strict=True)
        ]
        return Rows(cells, np.empty((len(cells), 0)))

    return Layout(kinds), map(rows_from, range(0, len(frame), _ROWS_AT_ONCE))
