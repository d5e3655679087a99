"""The columns of a manifest that give a row settings of its own."""

from functools import lru_cache

import pandas as pd

from fastvoice.tables.headers import header_key
from fastvoice.tables.numbers import MISSING
from fastvoice.tables.reader import TableReader

Own = tuple[tuple[str, float], ...]

_SETTINGS = {header_key(name): name for name in ("channel", "f0_min", "f0_max", "formant_ceiling")}
_SIDES = {"l": "1", "left": "1", "r": "2", "right": "2"}


def setting_of(name: str) -> str | None:
    return _SETTINGS.get(header_key(name).removesuffix("hz"))


class RowSettings:
    """Finds the columns; `roles` then has the setting that each gives."""

    def __init__(self, table: TableReader, names: list[str]) -> None:
        self._table = table
        self.roles = {n: role for n in names if (role := setting_of(n)) and self._acts(n)}
        self.places: dict[Own, str] = {}  # Where each combination is first met.
        self._read = lru_cache(maxsize=1024)(self._settings)

    def of(self, part: pd.DataFrame) -> list[Own]:
        if not self.roles:
            return [()] * len(part)
        rows, found = zip(*(part[name].tolist() for name in self.roles), strict=True), []
        for line, cells in zip(part.index, rows, strict=True):
            try:
                found.append(own := self._read(cells))
            except ValueError as error:
                raise ValueError(f"{self._table.name}, line {line}: {error}") from None
            if own not in self.places and len(self.places) < 10_000:
                self.places[own] = f"{self._table.name}, line {line}"
        return found

    def _acts(self, name: str) -> bool:
        """A `channel` of words such as "telephone" describes the recording, and picks nothing."""
        if setting_of(name) != "channel" or self._table.columns[name].kind != "text":
            return True
        cells = set(self._table.column(name)) - MISSING
        return any(cell.lower() in _SIDES or cell.isdigit() or len(cell) == 1 for cell in cells)

    def _settings(self, cells: tuple[str, ...]) -> Own:
        own = []
        for (name, role), cell in zip(self.roles.items(), cells, strict=True):
            if cell in MISSING:
                continue
            try:
                value = float(_SIDES.get(cell.lower(), cell) if role == "channel" else cell)
            except ValueError:
                raise ValueError(
                    f"{name} is {cell!r}; give a number, or rename the column if it is no setting"
                ) from None
            own.append((role, int(value) if role == "channel" and value.is_integer() else value))
        return tuple(own)
