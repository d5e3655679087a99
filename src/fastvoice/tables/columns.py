"""What the cells of one column mean, learned from all of them before any is read."""

import re
from collections.abc import Sequence

from fastvoice.tables.dates import Dates
from fastvoice.tables.numbers import MISSING, Numbers
from fastvoice.tables.values import Kind, one_spelling, standard_sexes, unescape

# Never numbers, and "NA" in them is a name.
IDENTIFIERS = frozenset(
    ["path", "speaker", "task", "interval", "message", "flags", "codec", "measured_with"]
)
_NAMES = ("speaker", "task", "sex", "date")
_SHORT_DECIMAL = re.compile(r"\0(\d\d?\.\d\d?\d?)(?=\0)")


class ColumnReader:
    """Call `add` with every cell, then `settle`; `kind` and `respell` then hold.

    `declared` is the kind that a typed source, such as a DataFrame, gives the column.
    """

    def __init__(self, table: str, name: str, declared: Kind | None = None) -> None:
        self.name, self.declared, self._table = name, declared, table
        self.kind: Kind = "text" if name in IDENTIFIERS else declared or "text"
        self.numbers = None if declared or name in IDENTIFIERS else Numbers()
        self.failed_formula: tuple[str, int] | None = None  # Such as #REF!, and its line.
        self._dates = Dates() if name == "date" else None
        self._distinct: set[str] = set()  # Of sexes, or of short decimals.
        self._sexes: dict[str, str] = {}
        self._is_all_missing = True

    def place(self, line: int) -> str:
        return f"{self._table}, line {line}, column {self.name!r}"

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        self._is_all_missing = self._is_all_missing and MISSING.issuperset(cells)
        is_numeric = self.numbers is not None and not self.numbers.stray
        if is_numeric or self.name in _NAMES:
            packed = one_spelling("\0".join(["", *cells, ""]))
            cells = _unescaped(packed[1:-1].split("\0") if not "".join(cells).isascii() else cells)
        if self.numbers and is_numeric:
            self.numbers.add(cells, lines)
            self._distinct.update(_SHORT_DECIMAL.findall(packed))
            if not self.failed_formula and "\0#" in packed.replace("#N/A", ""):
                pairs = zip(cells, lines, strict=True)
                self.failed_formula = next(p for p in pairs if p[0][:1] == "#" and p[0] != "#N/A")
        if self._dates:
            self._dates.add(cells, lines)
        elif self.name == "sex":
            self._distinct.update(cells)

    def settle(self, table_marks: set[str]) -> None:
        if self._dates:
            self._dates.settle(self.place)
        if self._dates and self._dates.has_any:
            self.kind, self.declared = "text", None
        elif self.numbers and not self.numbers.stray and self.numbers.has_any:
            self.numbers.settle(table_marks, self.place)
            self.kind = "integer" if self.numbers.is_whole else "number"
        elif self.name == "sex":
            self._sexes = standard_sexes(self._distinct)

    @property
    def is_blank(self) -> bool:
        """Whether a column that could have held numbers holds nothing."""
        return self.numbers is not None and self._is_all_missing

    @property
    def holds_labels(self) -> bool:
        """Whether reading the cells as numbers would make two of them one, as 1.1 and 1.10."""
        values = [float(cell) for cell in self._distinct if _SHORT_DECIMAL.match(f"\0{cell}\0")]
        return self.kind == "number" and len(set(values)) < len(values)

    def respell(self, cells: Sequence[str]) -> Sequence[str]:
        """Give the cells as typed, but numbers, dates, sexes and names in their one spelling."""
        if (self.kind != "text" or self.name in _NAMES) and not "".join(cells).isascii():
            cells = list(map(one_spelling, cells))
        if not self.declared:
            cells = _unescaped(cells)
        if self._dates and self._dates.has_any:
            return self._dates.respell(cells)
        if self.numbers and self.kind != "text":
            return self.numbers.respell(cells)
        return [self._sexes.get(cell, cell) for cell in cells] if self._sexes else cells


def _unescaped(cells: Sequence[str]) -> Sequence[str]:
    return list(map(unescape, cells)) if "'" in "".join(cells) else cells
