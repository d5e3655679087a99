"""One table, read in two passes so that it is never held whole."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd

from fastvoice.tables import parquet
from fastvoice.tables.columns import ColumnReader
from fastvoice.tables.delimited import text_grid
from fastvoice.tables.frames import kind_of, texts_of, with_named_index
from fastvoice.tables.grid import File, Grid, header_of, records
from fastvoice.tables.headers import standard_names
from fastvoice.tables.provenance import check_readable
from fastvoice.tables.values import Kind, unescape

MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
_CELLS_AT_ONCE = 1 << 16
_KEPT_CHARACTERS = 1 << 23  # A smaller table is not read twice.

Keep = Callable[[str], bool]
Part = tuple[Sequence[int], Sequence[Sequence[str]]]  # Some rows' lines, and their columns.


class TableReader:
    """Learns what each column holds when it is made. `parts` then gives the rows.

    The columns whose names `keep` accepts stay in memory in between, as all do if they are small.
    """

    def __init__(
        self,
        name: str,
        header: Sequence[str],
        read: Callable[[], Iterator[Part]],
        keep: Keep,
        *,
        grid: Grid | None = None,
        declared: Sequence[Kind | None] | None = None,
    ) -> None:
        if len(header) > MAX_COLUMNS:
            raise ValueError(f"{name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}")
        self.name, self.length, self._read = name, 0, read
        names = standard_names(header, name)
        readers = [
            ColumnReader(name, column or f"unnamed_{i + 1}", declared[i] if declared else None)
            for i, column in enumerate(names)
        ]
        # A column is kept as a few long strings: one for each cell would take 8 times the memory.
        self._lines: list[Sequence[int]] = []
        self._digests: list[int] = []
        self._kept: dict[int, list[str]] = {i: [] for i in range(len(names))}
        needed = {i for i, column in enumerate(names) if keep(column)}
        fillers = self._survey(readers, [i for i, column in enumerate(names) if not column], needed)
        self._positions = {r.name: i for i, r in enumerate(readers) if i not in fillers}
        self.columns = {name: readers[position] for name, position in self._positions.items()}
        doubts = grid.doubts if grid else {}
        self.doubts = {name: doubts[i] for name, i in self._positions.items() if i in doubts}
        marks = set(grid.decimal_mark if grid else ".")
        marks.update(*(r.numbers.marks for r in readers if r.numbers and not r.numbers.stray))
        for reader in self.columns.values():
            reader.settle(marks or set(grid.usual_mark if grid else ""))

    def parts(self, names: Iterable[str] | None = None) -> Iterator[pd.DataFrame]:
        """Yield the rows, some thousands at a time, as plain text indexed by line number."""
        names = list(self.columns if names is None else names)
        for lines, columns in self._respelled(names):
            cells = dict(zip(names, columns, strict=True))
            yield pd.DataFrame(cells, index=pd.Index(lines), dtype=object)

    def column(self, name: str) -> list[str]:
        """Give one whole column as plain text."""
        return [cell for _, (cells,) in self._respelled([name]) for cell in cells]

    def _respelled(self, names: Sequence[str]) -> Iterator[Part]:
        positions = [self._positions[name] for name in names]
        if self._kept.keys() >= set(positions):
            parts: Iterator[Part] = (
                (lines, [self._kept[i][part].split("\0") for i in positions])
                for part, lines in enumerate(self._lines)
            )
        else:
            parts = ((lines, [columns[i] for i in positions]) for lines, columns in self._reread())
        for lines, columns in parts:
            pairs = zip(names, columns, strict=True)
            yield lines, [self.columns[name].respell(cells) for name, cells in pairs]

    def _reread(self) -> Iterator[Part]:
        for (lines, columns), digest in zip_longest(
            self._read(), self._digests, fillvalue=((), ())
        ):
            if _digest(map("\0".join, columns)) != digest:
                raise ValueError(f"{self.name} changed while it was being read: run this again")
            yield lines, columns

    def _survey(
        self, readers: list[ColumnReader], nameless: list[int], needed: set[int]
    ) -> set[int]:
        """Show every cell to its reader. Give the columns that only fill space or number rows."""
        forms = {(position, first) for position in nameless for first in (None, 0, 1)}
        size = 0
        for lines, columns in self._read():
            if (self.length + len(lines)) * len(readers) > MAX_CELLS:
                raise ValueError(f"{self.name} has over {MAX_CELLS:,} cells: split it")
            for reader, cells in zip(readers, columns, strict=True):
                reader.add(cells, lines)
            forms = {(i, first) for i, first in forms if _is_filler(columns[i], self.length, first)}
            self.length += len(lines)
            packed = list(map("\0".join, columns))
            self._lines.append(array("i", lines))
            self._digests.append(_digest(packed))
            if (size := size + sum(map(len, packed))) > _KEPT_CHARACTERS:
                self._kept = {position: self._kept[position] for position in needed}
            for position, parts in self._kept.items():
                parts.append(packed[position])
        return {position for position, _ in forms}


def _digest(packed: Iterable[str]) -> int:
    return hash(tuple(packed))


def keep_none(name: str) -> bool:
    return False


def keep_all(name: str) -> bool:
    return True


def open_table(source: File | pd.DataFrame, keep: Keep = keep_none) -> TableReader:
    """Open a CSV, TSV, xlsx or Parquet file, or a DataFrame."""
    if isinstance(source, pd.DataFrame):
        frame, name = with_named_index(source), "the DataFrame"
        header = standard_names([str(column).strip() for column in frame.columns], name)
        kinds = dict(zip(header, (kind_of(column) for _, column in frame.items()), strict=True))
        step = max(16, _CELLS_AT_ONCE // max(1, len(header)))
        firsts = range(0, len(frame), step)
        return frames_reader(name, kinds, lambda: (frame.iloc[i : i + step] for i in firsts), keep)
    if isinstance(source, Path):
        check_readable(source)
    with source.open("rb") as file:
        signature = file.read(4)
    if signature == parquet.SIGNATURE:
        stored = parquet.kinds_in(source)
        return frames_reader(str(source), stored, lambda: parquet.frames(source, stored), keep)
    if signature == b"PK\3\4":
        from fastvoice.tables.workbooks import workbook_grid

        grid = workbook_grid(source)
    else:
        grid = text_grid(source)
    top = header_of(grid)
    names = [unescape(cell) for cell in top[1]]
    return rows_reader(grid._replace(rows=lambda: records(grid, top)), names, keep)


def rows_reader(
    grid: Grid,
    header: Sequence[str],
    keep: Keep = keep_none,
    declared: Sequence[Kind | None] | None = None,
) -> TableReader:
    """Read a grid whose rows are all records, each with a cell for every name in `header`."""

    def read() -> Iterator[Part]:
        rows = grid.rows()
        while part := list(islice(rows, max(16, _CELLS_AT_ONCE // len(header)))):
            lines, cells = zip(*part, strict=True)
            yield lines, list(zip(*cells, strict=True))

    return TableReader(grid.name, header, read, keep, grid=grid, declared=declared)


def frames_reader(
    name: str,
    kinds: Mapping[str, Kind | None],
    frames: Callable[[], Iterable[pd.DataFrame]],
    keep: Keep = keep_none,
) -> TableReader:
    """Read typed columns. Those whose kind is None hold text that may be numbers."""

    def read() -> Iterator[Part]:
        line = 1
        for frame in frames():
            yield range(line, line + len(frame)), [texts_of(column) for _, column in frame.items()]
            line += len(frame)

    return TableReader(name, list(kinds), read, keep, declared=list(kinds.values()))


def _is_filler(cells: Sequence[str], rows_before: int, first_number: int | None) -> bool:
    """Tell whether cells are empty, or the row numbers that pandas and R write."""
    if first_number is None:
        return not any(cells)
    return all(cell == str(n) for n, cell in enumerate(cells, rows_before + first_number))
