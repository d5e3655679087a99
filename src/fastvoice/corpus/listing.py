"""The recordings of a corpus, with what is known about each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from fastvoice.tables.table import Cell, Kind, Series

STDIN = "-"


@dataclass
class Listing:
    """`paths` are as the table shows them, relative to `root`; "" where a row names no file."""

    paths: list[str]
    columns: dict[str, Series] = field(default_factory=dict)
    root: str = ""
    notices: list[str] = field(default_factory=list)  # What the user may not expect.
    skipped: list[str] = field(default_factory=list)  # Files left out as not audio, in words.


def join_listings(parts: Sequence[Listing]) -> Listing:
    """Put listings of one root end to end; a column that some lack is empty there."""
    if len(parts) == 1:
        return parts[0]
    joined = Listing(
        [path for part in parts for path in part.paths],
        notices=[notice for part in parts for notice in part.notices],
        skipped=[skipped for part in parts for skipped in part.skipped],
    )
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        cells: list[Cell] = []
        for part in parts:
            series, rows = part.columns.get(name), range(len(part.paths))
            cells += map(series.cell, rows) if series else [None] * len(rows)
        joined.columns[name] = series_of(cells)
    return joined


def series_of(cells: Sequence[Cell]) -> Series:
    """Make a column of the narrowest kind that holds every cell."""
    types = set(map(type, cells))
    if str in types:
        return Series("text", [None if cell is None else str(cell) for cell in cells])
    kind: Kind = "integer" if int in types and float not in types else "number"
    return Series(kind, np.array(cells, np.float64))


def examples(names: Iterable[str], count: int) -> str:
    """Name the first few of `count` things."""
    shown = list(islice(names, 5))
    return ", ".join(shown) + (f" and {count - len(shown)} more" if count > len(shown) else "")
