"""Numbers as spreadsheets write them, with either decimal mark."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from fastvoice.tables.table import Series

# How R, pandas, Excel and databases write "no value"; then how people do, among numbers only.
MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"])
_NO_NUMBER = re.compile(
    r"[-\u2013\u2014.?]*|n[./]?[ad]\.?|nan|none|null|<na>|missing|unknown|#[a-z/0]+[!?]?", re.I
)
_SPACING = "[ \u00a0\u202f\u2009'\u2019]"


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"0|[1-9]\d*|[1-9]\d{{0,2}}(?:(?:[{grouping}]|{_SPACING})\d{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+\u2212]?(?:(?:{digits})(?:e[-+]?\d+)?|inf)", re.I | re.A)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_NOISE = re.compile(_SPACING)
_NOT_PLAIN = re.compile(r"[^-+.\deE\0]", re.A)
_ZERO_PADDED = re.compile(r"\x000\d")
_SURE_POINT = re.compile(r"\.(?!\d{3}(?:\0|$))|0(?<=[\0-]0)\.|\d{4}\.")
_MAX_EXACT = 1e15


def plain_numbers(packed: str) -> tuple[Series, str] | None:
    """Read a column of cells joined by NULs quickly, if it is all bare numbers that are certain.

    Also gives the decimal mark, if the column shows one.
    """
    padded = "\0" + packed
    has_point = "." in packed
    if _NOT_PLAIN.search(packed) or _ZERO_PADDED.search(padded):
        return None
    if has_point and not _SURE_POINT.search(padded):
        return None
    try:
        values = np.array([float(cell) if cell else np.nan for cell in packed.split("\0")])
    except ValueError:
        return None
    if has_point or "e" in packed or "E" in packed:
        return (Series("number", values), ".") if has_point else None
    if (np.abs(values) >= _MAX_EXACT).any():
        return None
    return Series("number" if np.isnan(values).all() else "integer", values), ""


class NumberColumn:
    """A column whose cells may be numbers. `stray` is the first row that holds something else."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.stray: int | None = None
        self.marks: set[str] = set()  # Those that some cell leaves no doubt about.
        self._cells = cells
        self._readings: dict[str, str] = {}  # The decimal marks under which each cell is a number.
        for cell in dict.fromkeys(cells):
            marks = "".join(mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell))
            is_code = re.fullmatch(r"\d{16,}|\d+[eE]\d+|\+\d{9,}", cell)
            if is_code or not (marks or _NO_NUMBER.fullmatch(cell)):
                self.stray = cells.index(cell)
                return
            self._readings[cell] = marks
            if len(marks) == 1:
                self.marks.add(marks)
        if not any(self._readings.values()) and not MISSING.issuperset(self._readings):
            self.stray = next(i for i, cell in enumerate(cells) if cell not in MISSING)

    def series(self, table_marks: set[str], where: Callable[[int], str]) -> Series:
        """Convert, settling cells like 1,234 by the column's other cells.

        The rest of the table can show such a cell to be a fraction, but never to be thousands.
        """
        values, is_whole = {}, True
        for cell, marks in self._readings.items():
            if not marks:
                values[cell] = np.nan
                continue
            mark = marks[0]
            written = "," if "," in cell else "." if "." in cell else ""
            if len(marks) == 2 and len(self.marks) == 1:
                (mark,) = self.marks
            elif len(marks) == 2 and not self.marks and (table_marks or {"."}) == {written}:
                mark = written
            elif len(marks) == 2 and written:
                raise ValueError(
                    f"{where(self._cells.index(cell))}: {cell!r} could mean "
                    f"{re.sub('[.,]', '', cell)} or a fraction; write numbers without thousands "
                    "separators, and with a decimal point throughout"
                )
            bare = _NOISE.sub("", cell).replace(",."[mark == ","], "").replace("\u2212", "-")
            is_whole &= bare.lstrip("+-").isdigit()
            values[cell] = float(bare.replace(",", "."))
        numbers = np.array([values[cell] for cell in self._cells], np.float64)
        return Series("integer" if is_whole and any(self._readings.values()) else "number", numbers)
