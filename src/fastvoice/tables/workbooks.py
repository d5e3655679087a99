"""xlsx workbooks as rows of text."""

import datetime
import io
import posixpath
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter, range_boundaries

from fastvoice.tables.grid import OPENING_ROWS, File, Grid, Row, find_header
from fastvoice.tables.headers import meanings

MAX_WORKBOOK_BYTES = 256 << 20  # Unzipped.
MAX_WORKBOOK_CELLS = 30_000_000  # Empty ones count, up to a row's last formatted cell.

_MERGE = re.compile(rb"mergeCell [^>]*?ref=[\"']([A-Z\d:]+)")


class _Sheet(NamedTuple):
    title: str
    rows: list[Row]
    doubts: dict[int, str]

    def header(self) -> list[str]:
        return self.rows[find_header(self.rows[:OPENING_ROWS])][1]


class _TooLarge(Exception):
    pass


def workbook_grid(path: File) -> Grid:
    """Take the visible sheet whose header has the most names that we know."""
    with path.open("rb") as file:
        content = file.read()
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            sheets = [sheet for sheet in _sheets(content) if sheet.rows]
    except _TooLarge as error:
        raise ValueError(f"{path} {error}: save it as CSV") from None
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise ValueError(
            f"{path} is not a readable xlsx workbook: save it as xlsx or CSV"
        ) from error
    if not sheets:
        raise ValueError(f"{path} is empty")
    best = max(sheets, key=lambda sheet: (len(meanings(sheet.header())), len(sheet.header())))
    for other in sheets:
        if other is not best and other.header() == best.header():
            raise ValueError(
                f"{path}: the sheets {best.title!r} and {other.title!r} have the same columns; "
                "put all the rows in one sheet, or save the one you mean as its own file"
            )
    return Grid(str(path), best.rows.__iter__, ".", doubts=best.doubts)


def _sheets(content: bytes) -> Iterator[_Sheet]:
    archive = ZipFile(io.BytesIO(content))
    if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise _TooLarge(f"unzips to over {MAX_WORKBOOK_BYTES >> 20} MiB")

    @cache
    def book(*, results: bool) -> openpyxl.Workbook:
        # Any other mode makes an object for every cell that a merge or a link covers.
        return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=results)

    files = _sheet_files(archive)
    for sheet in book(results=False).worksheets:
        if sheet.sheet_state != "visible":
            continue
        cells = {(cell.row, cell.column): cell for cell in _cells(book(results=False), sheet.title)}
        if any(cell.data_type == "f" for cell in cells.values()):
            # A formula that was never worked out stays as its text, and so is no number.
            cells |= {(c.row, c.column): c for c in _cells(book(results=True), sheet.title)}
        texts: dict[int, dict[int, str]] = {}
        doubts: dict[int, str] = {}
        for (row, column), cell in cells.items():
            if text := _text(cell):
                texts.setdefault(row, {})[column] = text
            if _may_be_minutes_and_seconds(cell):
                doubts.setdefault(column - 1, f"cell {get_column_letter(column)}{row} ({text})")
        _fill_merges(texts, archive.read(files[sheet.title]))
        rows = [
            (line, [filled.get(column, "") for column in range(1, max(filled) + 1)])
            for line, filled in sorted(texts.items())
        ]
        yield _Sheet(sheet.title, rows, doubts)


def _cells(book: openpyxl.Workbook, title: str) -> Iterator[ReadOnlyCell]:
    sheet, count = book[title], 0
    sheet.reset_dimensions()  # Writers misstate them.
    for row in sheet.iter_rows():
        if (count := count + len(row) + 1) > MAX_WORKBOOK_CELLS:
            raise _TooLarge(f"spans over {MAX_WORKBOOK_CELLS:,} cells")
        yield from (cell for cell in row if cell.value is not None or cell.data_type != "n")


def _sheet_files(archive: ZipFile) -> dict[str, str]:
    """Find each sheet's XML, by its title. Only there does a read-only workbook show merges."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.attrib["Target"]) for link in links}
    return {
        sheet.attrib["name"]: targets[value].lstrip("/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _fill_merges(texts: dict[int, dict[int, str]], sheet: bytes) -> None:
    """Repeat a cell that is merged downward: one speaker's often spans their rows."""
    lines = sorted(texts)
    for reference in set(_MERGE.findall(sheet)):
        left, top, right, bottom = range_boundaries(reference.decode())
        if top and left == right and (text := texts.get(top, {}).get(left)):
            for line in lines[bisect_left(lines, top) : bisect_right(lines, bottom)]:
                texts[line].setdefault(left, text)


def _text(cell: ReadOnlyCell) -> str:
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


def _may_be_minutes_and_seconds(cell: ReadOnlyCell) -> bool:
    """Excel stores a typed 0:05 as five minutes, shown as h:mm, and 25:30 as over a day."""
    if isinstance(cell.value, datetime.timedelta) and cell.value.days:
        return True
    is_time = isinstance(cell.value, datetime.time | datetime.timedelta)
    is_zero = cell.value in (datetime.time(), datetime.timedelta())
    return is_time and not is_zero and not re.search(r"m\]?\\?:s|\[s", cell.number_format, re.I)
