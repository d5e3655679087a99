"""Reading tables as people save them."""

import os
import re
from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastvoice.tables import grids, parquet
from fastvoice.tables.headers import find_column, meanings, standard_names
from fastvoice.tables.numbers import MISSING, NumberColumn, plain_numbers
from fastvoice.tables.provenance import is_parquet, partial_path
from fastvoice.tables.table import Series, Table, frame_columns, to_frame
from fastvoice.tables.values import (
    numbered_dates,
    one_spelling,
    standard_dates,
    standard_sexes,
    unescape,
)

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = frozenset([".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".parquet"])
UNREAD_SUFFIXES = frozenset([".xls", ".ods", ".numbers"])
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
# Never numbers, and "NA" in them is a name.
_IDENTIFIERS = frozenset(["path", "speaker", "task", "interval", "message", "flags"])
_RECORD_NAMES = frozenset(["path", "speaker"])
_EMPTY_IS_TEXT = ("message", "flags")
_UNIT = re.compile(r"[-%]?|\(.*\)|\[.*\]|s|ms|hz|db|years?|yrs|points", re.I)
_SUMMARY = re.compile(r"(?:grand )?total:?|mean|average", re.I)
_CELLS_AT_ONCE = 1 << 16


def read_table(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """Read a CSV, TSV, xlsx or Parquet table.

    Titles, units, totals and empty rows are skipped. Columns of numbers become numbers, with
    either decimal mark; `path`, `speaker`, `task` and zero-padded codes stay text. The headers
    path, speaker, sex, age, task, date, start and end are respelled so, sexes become F and M, and
    dates ISO 8601 text. A cell with two possible meanings is an error that names its line.
    """
    table = load_table(path)
    frame = to_frame(table.columns)
    frame.attrs["not_numbers"] = table.not_numbers
    return frame


def numeric_column(frame: "pd.DataFrame", name: str) -> NDArray[np.float64]:
    """Give a column as floats, or name the line and cell that keep it from being numbers."""
    name = find_column(frame.columns, name)
    try:
        return frame[name].to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        cause = frame.attrs.get("not_numbers", {}).get(name, f"column {name!r}: {error}")
        raise ValueError(f"{cause}; write a number there, or leave the cell empty") from None


def load_table(source: "str | os.PathLike[str] | pd.DataFrame") -> Table:
    """Read a file as `read_table` does, without pandas; or standardise a DataFrame."""
    if not isinstance(source, str | os.PathLike):
        return _standardise(_typed_table("the DataFrame", frame_columns(source), len(source)))
    path = Path(source)
    if path.suffix == ".partial" or partial_path(path).exists():
        raise ValueError(
            f"{path} is unfinished: run the command that was writing it again, to resume"
        )
    if path.suffix.lower() in UNREAD_SUFFIXES:
        raise ValueError(f"{path}: {path.suffix} files are not read; save it as xlsx or CSV")
    if is_parquet(path):
        columns = parquet.read_columns(path, MAX_CELLS)
        table = _typed_table(str(path), columns, len(columns[0][1].values) if columns else 0)
    else:
        with path.open("rb") as file:
            is_workbook = file.read(4) == b"PK\3\4"
        table = _parse(str(path), (grids.workbook_grid if is_workbook else grids.text_grid)(path))
    return _standardise(table)


def parse_rows(name: str, header: list[str], rows: Iterable[list[str]]) -> Table:
    """Make a table from cells of text, as if they came from a file."""
    return _standardise(_parse(name, grids.Grid(enumerate(chain([header], rows), 1), ".")))


def _typed_table(name: str, columns: list[tuple[str, Series]], rows: int) -> Table:
    names = standard_names([name.strip() for name, _ in columns], name)
    table = Table(name, {}, range(1, rows + 1))
    for column, (_, series) in zip(names, columns, strict=True):
        if column in _IDENTIFIERS and series.kind != "text":
            values = series.values.tolist()
            series = Series(
                "text", [None if v != v else repr(v).removesuffix(".0") for v in values]
            )
        table.columns[column] = series
    return table


def _parse(name: str, grid: grids.Grid) -> Table:
    line, header = next(grid.rows, (0, []))
    if not header:
        raise ValueError(f"{name} is empty")
    if len(header) > MAX_COLUMNS:
        raise ValueError(f"{name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}")
    names = standard_names([unescape(cell) for cell in header], f"{name}, line {line}")
    lines = array("q")
    # Each column is held as a few long strings: a string per cell would take 8 times the memory.
    pieces: list[list[str]] = [[] for _ in names]
    rows = _data_rows(name, header, grid.rows, lines)
    while chunk := list(islice(rows, _CELLS_AT_ONCE // len(names))):
        if len(lines) * len(names) > MAX_CELLS:
            raise ValueError(f"{name} has over {MAX_CELLS:,} cells: split it")
        for piece, cells in zip(pieces, zip(*chunk, strict=True), strict=True):
            piece.append("\0".join(cells))
    table = Table(name, {}, lines)
    packed = {}
    for position, column in enumerate(names):
        text = "\0".join(pieces[position])
        pieces[position] = []
        if column or not _is_filler(text, len(lines)):
            packed[column or f"unnamed_{position + 1}"] = text
    _type_columns(table, packed, grid)
    return table


def _data_rows(
    name: str, header: list[str], rows: Iterator[grids.Row], lines: "array[int]"
) -> Iterator[list[str]]:
    width = len(header)
    for line, cells in rows:
        if _is_annotation(cells, header, is_first=not lines):
            continue
        if len(cells) != width:
            if any(cells[width:]):
                raise ValueError(
                    f"{name}, line {line}: {next(filter(None, cells[width:]))!r} lies beyond the "
                    f"header's {width} columns; name its column, or put quotes around the cell "
                    "that holds a delimiter"
                )
            cells = cells[:width] + [""] * (width - len(cells))
        lines.append(line)
        yield cells


def _is_annotation(cells: list[str], header: list[str], is_first: bool) -> bool:
    """Tell a row that is no record: a comment, units, a sum, or the header of a joined table."""
    if cells == header or (cells[0].startswith(("# ", "```")) and not any(cells[1:])):
        return True
    if is_first and len(header) > 1 and all(map(_UNIT.fullmatch, cells)):
        return not any(character.isdigit() for cell in cells for character in cell)
    return bool(_SUMMARY.fullmatch(cells[0])) and not _RECORD_NAMES.isdisjoint(meanings(header[:1]))


def _is_filler(packed: str, rows: int) -> bool:
    """Tell whether a nameless column is empty, or the row numbers that pandas and R write."""
    counts = ("\0".join(map(str, range(first, first + rows))) for first in (0, 1))
    return not packed.strip("\0") or packed in counts


def _type_columns(table: Table, packed: dict[str, str], grid: grids.Grid) -> None:
    marks, undecided = set(grid.decimal_marks), {}
    for name in list(packed):
        text = packed.pop(name) if name == "path" else one_spelling(packed.pop(name))
        is_text = name in _IDENTIFIERS or not len(table)
        if not is_text and (plain := plain_numbers(text)):
            table.columns[name] = plain[0]
            marks.update(plain[1])
            continue
        cells = text.split("\0") if len(table) else []
        table.columns[name] = _text(cells, {""} if is_text else MISSING)
        # A failed formula must not pass for an empty time, which means the whole recording.
        if is_text or (name in ("start", "end") and "#" in text.replace("#N/A", "")):
            continue
        column = NumberColumn(cells)
        if column.stray is None:
            undecided[name] = column
            marks |= column.marks
        else:
            place = _place(table, name, column.stray)
            table.not_numbers[name] = f"{place}: {cells[column.stray]!r} is not a number"
    for name, column in undecided.items():
        table.columns[name] = column.series(
            marks or set(grid.usual_mark), partial(_place, table, name)
        )


def _text(cells: list[str], missing: frozenset[str] | set[str]) -> Series:
    values = {cell: None if cell in missing else unescape(cell) for cell in set(cells)}
    return Series("text", [values[cell] for cell in cells])


def _place(table: Table, column: str, row: int) -> str:
    return f"{table.where(row)}, column {column!r}"


def _standardise(table: Table) -> Table:
    for name, series in table.columns.items():
        values = series.values
        if name == "date" and series.kind != "text" and (dates := numbered_dates(values.tolist())):
            values = dates
        elif series.kind != "text":
            continue
        if name == "date":
            values = standard_dates(values, partial(_place, table, name))
        elif name == "sex":
            values = standard_sexes(values)
        elif name in _EMPTY_IS_TEXT:
            values = [value or "" for value in values]
        table.columns[name] = Series("text", values)
    return table
