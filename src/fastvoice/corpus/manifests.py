"""Tables that list recordings, and tables of speakers to join to them."""

import os
import re
from typing import TYPE_CHECKING

import numpy as np

from fastvoice.audio.formats import AUDIO_SUFFIXES
from fastvoice.corpus.folders import suffix_of
from fastvoice.corpus.listing import STDIN, Listing, examples, series_of
from fastvoice.tables.provenance import recordings_root
from fastvoice.tables.reading import load_table
from fastvoice.tables.table import Cell, Series, Table

if TYPE_CHECKING:
    import pandas as pd

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?) ?s?")


def list_manifest(source: "str | pd.DataFrame") -> Listing:
    table = _load(source)
    paths = _paths(table)
    if not paths:
        raise ValueError(f"{table.name} lists no recordings")
    _check_times(table)
    return Listing(paths, table.columns, recordings_root(source).as_posix())


def _load(source: "str | os.PathLike[str] | pd.DataFrame") -> Table:
    table = load_table(source)
    for name, (kind, values) in table.columns.items():
        if kind == "number":  # pandas writes an age as 63.0 once another age is missing.
            known = values[~np.isnan(values)]
            if len(known) and (np.abs(known) < 2**53).all() and not (known % 1).any():
                table.columns[name] = Series("integer", values)
    return table


def _paths(table: Table) -> list[str]:
    names = list(table.columns)
    if len(names) == 1 and suffix_of(names[0]) in AUDIO_SUFFIXES:  # A bare list, with no header.
        cells = [names[0], *table.columns.pop(names[0]).values] if len(table) else names
        table.columns.clear()
    elif "path" in names:
        cells = table.columns.pop("path").values
    else:
        raise ValueError(
            f"{table.name} has no column named path, only {examples(names, len(names))}; "
            "give that name to the column of audio files"
        )
    return ["./-" if cell == STDIN else (cell or "").replace("\\", "/") for cell in cells]


def _check_times(table: Table) -> None:
    """Turn `start` and `end` into seconds, and refuse spans that cannot be."""
    for name in ("start", "end"):
        series = table.columns.get(name)
        if series and series.kind == "text":
            seconds = [_seconds(table, name, row) for row in range(len(table))]
            table.columns[name] = Series("number", np.array(seconds))
    unset = Series("number", np.full(len(table), np.nan))
    starts, ends = (table.columns.get(name, unset).values for name in ("start", "end"))
    starts = np.where(np.isnan(starts), 0, starts)
    for row in np.flatnonzero((starts < 0) | np.isinf(starts) | (ends <= starts))[:1]:
        raise ValueError(
            f"{table.where(row)}: start is {starts[row]:g} and end is {ends[row]:g}; give seconds "
            "from the file's beginning, with end after start, or leave them empty"
        )


def _seconds(table: Table, name: str, row: int) -> float:
    cell = table.columns[name].values[row]
    if cell is None:
        return np.nan
    if not (clock := _CLOCK.fullmatch(cell)):
        raise ValueError(
            f"{table.where(row)}: {name} is {cell!r}; give seconds (75.5) or a time (1:15.5), or "
            "rename the column if it does not mark the part of the recording to measure"
        )
    return 3600 * int(clock[1] or 0) + 60 * int(clock[2] or 0) + float(clock[3].replace(",", "."))


def load_speakers(source: "str | os.PathLike[str] | pd.DataFrame") -> Table:
    table = _load(source)
    if "speaker" not in table.columns:
        raise ValueError(
            f"{table.name} has no column named speaker, only "
            f"{examples(table.columns, len(table.columns))}; give that name to the speakers' codes"
        )
    return table


def join_speakers(listing: Listing, table: Table) -> None:
    """Add the columns of each recording's speaker, and report those without a partner.

    Where a speaker has several rows, the other columns that both sides have tell them apart.
    """
    if "speaker" not in listing.columns:
        raise ValueError(
            f"{table.name} cannot be joined: no recording has a speaker; give a manifest with that "
            "column, or a pattern such as {speaker}_{task}.wav"
        )
    named = [speaker for speaker in table.columns["speaker"].values if speaker]
    shared = [name for name in table.columns if name in listing.columns]
    keys = ["speaker"] if len(set(named)) == len(named) else shared
    index = _index(table, keys)
    wanted = [_key(listing.columns, keys, row) for row in range(len(listing.paths))]
    partners = [index.get(key) for key in wanted]
    for name, series in table.columns.items():
        if name in keys:
            continue
        cells = [None if row is None else series.cell(row) for row in partners]
        if name in shared:
            cells = [_agreed(listing, table, name, *pair) for pair in enumerate(partners)]
        listing.columns[name] = series_of(cells)
    strangers = [key for key in dict.fromkeys(wanted) if key not in index]
    used = set(wanted)
    unheard = [key for key in index if key not in used]
    for lonely, fault in (
        (strangers, "have no row in"),
        (unheard, "have no recording, of those in"),
    ):
        if lonely:
            names = examples(("/".join(map(str, key)) for key in lonely), len(lonely))
            listing.notices.append(f"{len(lonely)} speaker(s) {fault} {table.name}: {names}")


def _key(columns: dict[str, Series], names: list[str], row: int) -> tuple[Cell, ...]:
    return tuple(columns[name].cell(row) for name in names)


def _index(table: Table, keys: list[str]) -> dict[tuple[Cell, ...], int]:
    index: dict[tuple[Cell, ...], int] = {}
    names = list(table.columns)
    for row, speaker in enumerate(table.columns["speaker"].values):
        if not speaker:
            continue
        first = index.setdefault(_key(table.columns, keys, row), row)
        if _key(table.columns, names, first) != _key(table.columns, names, row):
            raise ValueError(
                f"{table.where(row)}: speaker {speaker!r} is also in line {table.lines[first]}; "
                "keep one row, or give both tables a column that tells them apart, such as session"
            )
    return index


def _agreed(listing: Listing, table: Table, name: str, row: int, partner: int | None) -> Cell:
    own = listing.columns[name].cell(row)
    other = None if partner is None else table.columns[name].cell(partner)
    if partner is not None and None not in (own, other) and own != other:
        raise ValueError(
            f"{table.where(partner)}: {name} is {other!r}, but {own!r} for {listing.paths[row]}; "
            "correct one, or rename one of the columns"
        )
    return other if own is None else own
