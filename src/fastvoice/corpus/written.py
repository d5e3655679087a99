"""Reading back a table that `extract` wrote, part by part and cell for cell."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from fastvoice.corpus.listing import TIME_ROLES
from fastvoice.corpus.plan import row_kinds
from fastvoice.features.method import COLUMN
from fastvoice.tables import parquet
from fastvoice.tables.provenance import Provenance
from fastvoice.tables.values import Kind, unescape
from fastvoice.tables.writing import DELIMITERS, Layout, Rows

_ROWS_AT_ONCE = 1024


def layout_of(table: Path, provenance: Provenance) -> Layout:
    """Give the layout that the table was written with. Text shows no kinds, so they are deduced."""
    is_typed = parquet.is_parquet(table)
    stored = parquet.kinds_in(table) if is_typed else dict.fromkeys(next(_text_rows(table)))
    names = list(stored)
    first = max(names.index(name) for name in ("channel", COLUMN) if name in stored) + 1
    times = [name for name, role in roles_of(provenance).items() if role in TIME_ROLES]
    ours: dict[str, Kind] = {"path": "text", **own_kinds(provenance), COLUMN: "text"}
    ours |= dict.fromkeys([*times, *names[first:]], "number")
    kinds = {name: kind or ours.get(name, "text") for name, kind in stored.items()}
    as_typed = [name for name, kind in stored.items() if kind is None and name not in ours]
    return Layout(kinds, len(names) - first, as_typed)


def roles_of(provenance: Provenance) -> dict[str, str]:
    return provenance.get("keys", {"start": "start", "end": "end"})


def own_kinds(provenance: Provenance) -> dict[str, Kind]:
    options = provenance.get("rows", {})
    return row_kinds(options.get("window"), options.get("interval_tier"))


def rows_of(table: Path, layout: Layout) -> Iterator[Rows]:
    """Yield the rows, with each cell before the measures as its plain text."""
    first = len(layout.kinds) - layout.measures
    if parquet.is_parquet(table):
        for frame in parquet.frames(table, layout.kinds):
            cells = frame.iloc[:, :first].astype(object)
            texts = cells.where(cells.notna(), "").map(str).to_numpy().tolist()
            yield Rows(texts, frame.iloc[:, first:].to_numpy(float, na_value=np.nan))
        return
    rows = islice(_text_rows(table), 1, None)
    while part := list(islice(rows, _ROWS_AT_ONCE)):
        values = [[float(cell or "nan") for cell in row[first:]] for row in part]
        yield Rows([list(map(unescape, row[:first])) for row in part], np.array(values))


def _text_rows(table: Path) -> Iterator[list[str]]:
    with table.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file, delimiter=DELIMITERS[table.suffix.lower()])
        try:
            yield list(map(unescape, next(rows)))
            yield from rows
        except csv.Error as error:
            raise ValueError(f"{table} cannot be read back: {error}") from None
