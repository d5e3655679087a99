"""The columns of a manifest that say where an excerpt lies."""

import re
from math import isnan, nan

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fastvoice.tables.headers import header_key
from fastvoice.tables.numbers import MISSING
from fastvoice.tables.reader import TableReader

Seconds = NDArray[np.float64]

_ROLES = {
    **dict.fromkeys(["start", "begin", "beg", "onset", "offset", "tmin", "xmin"], "start"),
    **dict.fromkeys(["end", "stop", "tmax", "xmax"], "end"),
    **dict.fromkeys(["duration", "dur", "length"], "duration"),
}
_SECONDS_IN = {
    **dict.fromkeys(
        ["", "s", "sec", "secs", "seconds", "ssmsec", "mmss", "hhmmss", "hhmmssms"], 1.0
    ),
    **dict.fromkeys(["ms", "msec", "milliseconds"], 1e-3),
    **dict.fromkeys(["min", "mins", "minutes"], 60.0),
    **dict.fromkeys(["sample", "samples", "frame", "frames"], nan),
}
_NAME = re.compile(
    rf"(?:seg(?:ment)?|t|time)?({'|'.join(_ROLES)})(?:time)?({'|'.join(_SECONDS_IN)})"
)
_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?) ?(?:s|secs?|seconds?)?")
_LIKE_A_TIME = re.compile(r"(?!\d+[-/.]\d+[-/.]\d|\d+[- ][a-z]{3,}[- ]\d)\d", re.I)  # But no date.
_AGREEMENT_S = 0.011


def is_time_name(name: str) -> bool:
    return _NAME.fullmatch(header_key(name)) is not None


class Excerpts:
    """Finds the columns; `roles` then has "start", "end" or "duration" for each."""

    def __init__(self, table: TableReader, names: list[str]) -> None:
        self._table = table
        matches = {name: _NAME.fullmatch(header_key(name)) for name in names}
        found = {name: (m[1], m[2]) for name, m in matches.items() if m and self._holds_times(name)}
        if {"start_s", "end_s", "status"} <= set(names):  # Our own windows come first.
            found = {
                name: ("start" if name == "start_s" else "end", "s")
                for name in ("start_s", "end_s")
            }
        self._scales = {name: _SECONDS_IN[unit] for name, (_, unit) in found.items()}
        words = {word for word, _ in found.values()}
        roles = {name: _ROLES[word] for name, (word, _) in found.items()}
        for name, (word, unit) in found.items():
            if word == "offset" and "onset" in words:
                roles[name] = "end"
            elif word == "onset" and not unit and words.isdisjoint(["offset", "end", "stop"]):
                del roles[name]  # Alone, it is the age at which a disease began.
                if "duration" in roles.values() and "start" not in roles.values():
                    raise ValueError(
                        f"{table.name}: {name} and a duration could place an excerpt or describe a "
                        "disease; rename the column to start, or to something like onset_age"
                    )
        for name, role in list(roles.items()):
            if isnan(self._scales[name]):  # Without each file's rate, a count is no time.
                del roles[name]
                if role != "duration" and all(
                    isnan(self._scales[n]) or r != role for n, r in roles.items()
                ):
                    raise ValueError(
                        f"{table.name}: give {name} in seconds, or rename it if it is no excerpt"
                    )
        self.roles = {name: role for name, role in roles.items() if role != "duration"}
        if "start" in self.roles.values():  # Else a duration is that of the file or of a disease.
            self.roles |= {
                name: "duration"
                for name in roles
                if name not in self.roles and self._fits_the_ends(name)
            }
        for name in self.roles:
            self._check_column(name)

    def seconds(self, part: pd.DataFrame) -> tuple[Seconds, Seconds]:
        """Give each row's start and end, which is NaN for the file's own. Clocks become seconds."""
        times = dict.fromkeys(("start", "end", "duration"), np.full(len(part), np.nan))
        first: dict[str, str] = {}
        for name, role in self.roles.items():
            values = self._values(part, name)
            differs = np.abs(values - times[role]) > _AGREEMENT_S
            self._refuse(
                part,
                differs,
                name,
                f"which is not what {first.setdefault(role, name)} says; keep one",
            )
            times[role] = np.where(np.isnan(times[role]), values, times[role])
        starts = np.where(np.isnan(times["start"]), 0, times["start"])
        ends = np.where(np.isnan(times["end"]), (starts + times["duration"]).round(9), times["end"])
        for row in np.flatnonzero((starts < 0) | np.isinf(starts) | (ends <= starts))[:1]:
            raise ValueError(
                f"{self._table.name}, line {part.index[row]}: start is {starts[row]:g} and end is "
                f"{ends[row]:g}; give seconds from the file's beginning, with end after start, or "
                "leave them empty"
            )
        return starts, ends

    def _holds_times(self, name: str) -> bool:
        """A column `stop` of consonants, or `start_time` of dates, says nothing of an excerpt."""
        column = self._table.columns[name]
        if name in ("start", "end") or column.kind != "text":
            return True
        return any(map(_LIKE_A_TIME.match, self._table.column(name)))

    def _fits_the_ends(self, name: str) -> bool:
        """Beside ends, a duration is the excerpt's only if they never disagree."""
        if "end" not in self.roles.values():
            return True
        if self._table.columns[name].kind == "text":
            return False
        for part in self._table.parts([*self.roles, name]):
            starts, ends = self.seconds(part)
            if (np.abs(ends - starts - self._values(part, name)) > 2 * _AGREEMENT_S).any():
                return False
        return True

    def _check_column(self, name: str) -> None:
        table = self._table
        if doubt := table.doubts.get(name):
            raise ValueError(
                f"{table.name}: {name} in {doubt} could be hours and minutes, as Excel has stored "
                "it, or minutes and seconds; type seconds (75.5), or hours too (0:01:15.5)"
            )
        # A failed formula must not pass for an empty time, which means the whole recording.
        if failed := table.columns[name].failed_formula:
            raise ValueError(f"{table.name}, line {failed[1]}: {name} is {failed[0]!r}; mend it")

    def _values(self, part: pd.DataFrame, name: str) -> Seconds:
        cells, column = part[name].tolist(), self._table.columns[name]
        if column.kind != "text":
            return np.array([float(cell or "nan") for cell in cells]) * self._scales[name]
        clocks = [_CLOCK.fullmatch(cell) for cell in cells]
        strays = [
            not clock and cell not in MISSING for clock, cell in zip(clocks, cells, strict=True)
        ]
        self._refuse(
            part,
            np.array(strays),
            name,
            "but must be seconds (75.5) or a time (1:15.5); rename the column if it does not mark "
            "the part of the recording to measure",
        )
        values = [_clock_seconds(clock) if clock else np.nan for clock in clocks]
        part[name] = pd.Series(
            [repr(v).removesuffix(".0") if v == v else "" for v in values], part.index, object
        )
        scales = [1 if clock and clock[2] else self._scales[name] for clock in clocks]
        return np.array(values) * scales

    def _refuse(self, part: pd.DataFrame, rows: NDArray[np.bool_], name: str, why: str) -> None:
        for row in np.flatnonzero(rows)[:1]:
            place = f"{self._table.name}, line {part.index[row]}"
            raise ValueError(f"{place}: {name} is {part[name].iloc[row]!r}, {why}")


def _clock_seconds(clock: re.Match[str]) -> float:
    seconds = (
        3600 * int(clock[1] or 0) + 60 * int(clock[2] or 0) + float(clock[3].replace(",", "."))
    )
    return round(seconds, 9)
