"""Text files and workbooks as rows of text, starting at the header."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from fastvoice.tables.headers import meanings

MAX_TEXT_BYTES = 2 << 30
MAX_WORKBOOK_BYTES = 256 << 20  # Unzipped.
_HEADER_SEARCH_ROWS = 50
_DELIMITERS = ",;\t|"

Row = tuple[int, list[str]]  # A line number and its cells.


class Grid(NamedTuple):
    rows: Iterator[Row]  # The header first; no empty ones.
    decimal_marks: str  # Those that the file is known to use.
    usual_mark: str = ""  # What its delimiter suggests, if the cells do not tell.


def text_grid(path: Path) -> Grid:
    from bs4 import UnicodeDammit

    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path} is over {MAX_TEXT_BYTES >> 30} GiB: split it, or use Parquet")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError(f"{path} is not a table that can be read: save it as CSV UTF-8 or xlsx")
    opening = text[: 1 << 20]

    def fit(delimiter: str) -> tuple[int, int]:
        rows = []
        try:
            for row in islice(_split(opening, delimiter, path, False), _HEADER_SEARCH_ROWS):
                rows.append(row)
        except ValueError:
            pass
        return _find_header(rows)[1]

    delimiter = max(_DELIMITERS, key=fit)
    rows = _from_header(_split(text, delimiter, path, True))
    return Grid(rows, "", "," if delimiter == ";" else "")


def _split(text: str, delimiter: str, path: Path, is_whole: bool) -> Iterator[Row]:
    lines = (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    line, widths = 1, (0, 0)
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    reader = csv.reader(watched(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if ended and is_whole:  # Only an open quote makes the reader look past a row's end.
                raise csv.Error("a quote is never closed")
            cells = list(map(str.strip, cells))
            if any(cells):
                yield line, cells
                widths = widths[1], len(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f'{path}, line {line}: {error}; look for a stray " there') from None
    if is_whole and 1 < widths[1] < widths[0] and not text.endswith(("\n", "\r")):
        raise ValueError(
            f"{path}, line {line - 1}: the file ends in the middle of a row, as if cut short; "
            "copy it again, or complete the row"
        )


def workbook_grid(path: Path) -> Grid:
    sheets = {}
    for title, rows in _sheets(path):
        if rows:
            position, fit = _find_header(rows[:_HEADER_SEARCH_ROWS])
            sheets[title] = fit, rows[position:]
    if not sheets:
        return Grid(iter(()), ".")
    best = max(sheets, key=lambda title: sheets[title][0])
    rows = sheets[best][1]
    for title, (_, other) in sheets.items():
        if title != best and other[0][1] == rows[0][1]:
            raise ValueError(
                f"{path}: the sheets {best!r} and {title!r} have the same columns; "
                "put all the rows in one sheet, or save the one you mean as its own file"
            )
    return Grid(iter(rows), ".")


def _sheets(path: Path) -> Iterator[tuple[str, list[Row]]]:
    book, results = _load_workbook(path, data_only=False), None
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        texts: dict[int, dict[int, str]] = {}
        # iter_rows would make a cell for every empty place that has ever been formatted.
        for (row, column), cell in sheet._cells.items():
            if cell.data_type == "f":
                results = results or _load_workbook(path, data_only=True)
                result = results[sheet.title].cell(row, column)
                if result.value is not None or result.data_type != "n":
                    cell = result
            if text := _cell_text(cell):
                texts.setdefault(row, {})[column] = text
        for merged in sheet.merged_cells.ranges:  # One speaker's cell often spans their rows.
            text = texts.get(merged.min_row, {}).get(merged.min_col, "")
            if text and merged.min_col == merged.max_col:
                for row in range(merged.min_row, merged.max_row + 1):
                    if row in texts:
                        texts[row][merged.min_col] = text
        rows = [
            (line, [cells.get(column, "") for column in range(1, max(cells) + 1)])
            for line, cells in sorted(texts.items())
        ]
        yield sheet.title, rows


def _load_workbook(path: Path, data_only: bool) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size <= MAX_WORKBOOK_BYTES:
            with warnings.catch_warnings(action="ignore"):  # They are about styles.
                return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=data_only)
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise ValueError(
            f"{path} is not a readable xlsx workbook: save it as xlsx or CSV"
        ) from error
    raise ValueError(f"{path} unzips to over {MAX_WORKBOOK_BYTES >> 20} MiB: save it as CSV")


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if type(value) in (int, float) and value % 1 == 0 and abs(value) < 1e15:
        # A format such as 000 is how Excel shows speaker 7 as 007.
        padded = re.fullmatch("0+", cell.number_format)
        return f"{int(value):0{len(padded[0]) if padded else 1}d}"
    return str(value).strip()


def _from_header(rows: Iterator[Row]) -> Iterator[Row]:
    opening = list(islice(rows, _HEADER_SEARCH_ROWS))
    return chain(opening[_find_header(opening)[0] :], rows)


def _find_header(rows: Iterable[Row]) -> tuple[int, tuple[int, int]]:
    """Give the header's position below any titles, and how well it fits: known names, width."""
    cells = [row for _, row in rows]
    widths = [len(row) - row.count("") for row in cells]
    if not cells:
        return 0, (0, 0)
    usual = sorted(widths)[len(widths) // 2]
    known = [
        len(meanings(row)) if 2 * width > usual and not row[0].startswith("# ") else 0
        for row, width in zip(cells, widths, strict=True)
    ]
    if any(known):
        position = known.index(max(known))
    else:
        position = next(
            i for i, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2))
        )
    return position, (known[position], widths[position])
