"""A table of speakers, joined to the recordings."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fastvoice.corpus.inputs.manifests import copied
from fastvoice.corpus.inputs.row_settings import Own, RowSettings
from fastvoice.corpus.listing import Listing, Recording, examples, widest
from fastvoice.tables.numbers import MISSING
from fastvoice.tables.reader import keep_all, open_table
from fastvoice.tables.values import Cell, value_of

Cells = dict[str, str]


class Speakers:
    def __init__(self, source: str | os.PathLike[str] | pd.DataFrame) -> None:
        table = open_table(source if isinstance(source, pd.DataFrame) else Path(source), keep_all)
        if "speaker" not in table.columns:
            raise ValueError(
                f"{table.name} has no column named speaker, only "
                f"{examples(table.columns, len(table.columns))}; "
                "give that name to the speakers' codes"
            )
        self._name = table.name
        self._columns = {name: copied(column) for name, column in table.columns.items()}
        rows = (pair for part in table.parts() for pair in part.to_dict("index").items())
        self._rows: dict[int, Cells] = {line: cells for line, cells in rows if cells["speaker"]}
        self._settings = RowSettings(table, list(table.columns))
        self._own: dict[int, Own] = {}
        for part in table.parts(self._settings.roles) if self._settings.roles else ():
            self._own |= zip(part.index, self._settings.of(part), strict=True)
        for name, role in self._settings.roles.items():
            self._columns[name] = self._columns[name]._replace(role=role)
        self.codes = {cells["speaker"] for cells in self._rows.values()}

    def join(self, listing: Listing) -> Listing:
        """Add the columns of each recording's speaker, and report those without a partner.

        Where a speaker has several rows, the other columns that both sides have tell them apart.
        """
        if "speaker" not in listing.columns:
            raise ValueError(
                f"{self._name} cannot be joined: no recording has a speaker; give a manifest with "
                "that column, or a pattern such as {speaker}_{task}.wav"
            )
        columns = dict(listing.columns)
        for name, column in self._columns.items():
            columns[name] = widest(columns.get(name, column), column)
        shared = [name for name in self._columns if name in listing.columns]
        keys = ["speaker"] if len(self.codes) == len(self._rows) else shared

        def values(cells: Cells, names: Sequence[str]) -> tuple[Cell, ...]:
            return tuple(value_of(cells[name], columns[name].kind) for name in names)

        lines: dict[tuple[Cell, ...], int] = {}
        for line, cells in self._rows.items():
            first = lines.setdefault(values(cells, keys), line)
            if values(self._rows[first], list(cells)) != values(cells, list(cells)):
                raise ValueError(
                    f"{self._name}, line {line}: speaker {cells['speaker']!r} is also in line "
                    f"{first}; keep one row, or give both tables a column that tells them apart, "
                    "such as session"
                )
        wanted: dict[tuple[Cell, ...], None] = {}

        def recordings() -> Iterator[Recording]:
            for recording in listing.recordings():
                own = dict(zip(listing.columns, recording.cells, strict=True))
                wanted[key := values(own, keys)] = None
                theirs = self._rows[lines[key]] if key in lines else {}
                for name in shared if theirs else ():
                    is_known = MISSING.isdisjoint([own[name], theirs[name]])
                    if is_known and values(own, [name]) != values(theirs, [name]):
                        raise ValueError(
                            f"{self._name}, line {lines[key]}: {name} is {theirs[name]!r}, but "
                            f"{own[name]!r} for {recording.path}; correct one, or rename one of "
                            "the columns"
                        )
                cells = tuple(_known(own, theirs, name) for name in columns)
                settings = dict(self._own.get(lines.get(key, 0), ())) | dict(recording.settings)
                yield recording._replace(cells=cells, settings=tuple(settings.items()))

        if listing.count is not None:
            for _ in recordings():  # So that a disagreement stops the run at once.
                pass
            self._report(listing, [key for key in wanted if key not in lines], "have no row in")
            unheard = [key for key in lines if key not in wanted]
            self._report(listing, unheard, "have no recording, of those in")
        places = listing.own_settings | self._settings.places
        return replace(listing, recordings=recordings, columns=columns, own_settings=places)

    def _report(self, listing: Listing, lonely: list[tuple[Cell, ...]], fault: str) -> None:
        if lonely:
            names = examples(("/".join(map(str, key)) for key in lonely), len(lonely))
            listing.notices.append(f"{len(lonely)} speaker(s) {fault} {self._name}: {names}")


def _known(own: Cells, theirs: Cells, name: str) -> str:
    cell = own.get(name, "")
    return cell if cell not in MISSING else theirs.get(name) or cell
