"""Dates as people and spreadsheets write them, respelled as ISO 8601 does."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

_CLEAR_DATES = (
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y"),
    *(f.replace("%b", month) for month in ("%b", "%B") for f in ("%d-%b-%Y", "%d-%b-%y")),
    *(f.replace("%b", month) for month in ("%b", "%B") for f in ("%d %b %Y", "%b %d, %Y")),
)
_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y")
_TIME_OF_DAY = re.compile(r"[ T](\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?$", re.I)
_DAY_COUNT = re.compile(r"(\d{5})([.,]\d+)?")
_DAY_ZERO = datetime(1899, 12, 30)
_COUNTED_DAYS = range(25569, 73051)  # 1970 to 2099.
_DAY_LIKE = re.compile(r"(?=.*\d)[\w ,./-]{5,18}")


class Dates:
    """Learns from all of a column's cells whether the day or the month comes first."""

    def __init__(self) -> None:
        self._lines: dict[str, int] = {}  # Where each way of writing a day is first met.
        self._days: dict[str, str | None] = {}

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        for cell, line in zip(cells, lines, strict=True):
            if cell not in self._lines and _DAY_LIKE.fullmatch(day := _split(cell)[0]):
                self._lines.setdefault(day, line)

    def settle(self, place: Callable[[int], str]) -> None:
        self._days = {day: _clear_date(day) for day in self._lines}
        readings = {
            day: (_parse(day, _DAY_FIRST), _parse(day, _MONTH_FIRST))
            for day, date in self._days.items()
            if not date
        }
        orders = {pair.index(None) for pair in readings.values() if pair.count(None) == 1}
        for day, (day_first, month_first) in readings.items():
            is_doubtful = day_first and month_first and day_first != month_first
            if is_doubtful and len(orders) != 1:
                raise ValueError(
                    f"{place(self._lines[day])}: {day!r} could be {day_first} or {month_first}; "
                    "write dates as year-month-day"
                )
            self._days[day] = (
                month_first if is_doubtful and orders == {0} else day_first or month_first
            )

    @property
    def has_any(self) -> bool:
        return any(self._days.values())

    def respell(self, cells: Sequence[str]) -> list[str]:
        """Leave whatever is no date as it is."""
        spelled = {}
        for cell in set(cells):
            day, clock = _split(cell)
            spelled[cell] = date + clock if (date := self._days.get(day)) else cell
        return [spelled[cell] for cell in cells]


def _split(cell: str) -> tuple[str, str]:
    """Part a day from its time, which is given as it follows a date, and empty at midnight."""
    if count := _DAY_COUNT.fullmatch(cell):
        fraction = float((count[2] or "0").replace(",", "."))
        clock = f"{_DAY_ZERO + timedelta(seconds=min(round(86400 * fraction), 86399)): %H:%M:%S}"
        return count[1], clock.removesuffix(" 00:00:00")
    if not (time := _TIME_OF_DAY.search(cell)):
        return cell.removesuffix(".0"), ""
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
    clock = f" {hour:02d}:{time[2]}:{time[3] or '00'}"
    return cell[: time.start()], clock.removesuffix(" 00:00:00")


def _clear_date(day: str) -> str | None:
    if len(day) == 5 and day.isdecimal() and int(day) in _COUNTED_DAYS:
        return (_DAY_ZERO + timedelta(int(day))).date().isoformat()
    return _parse(day, ("%Y%m%d",) if len(day) == 8 and day.isdigit() else _CLEAR_DATES)


def _parse(day: str, formats: tuple[str, ...]) -> str | None:
    for pattern in formats:
        try:
            return datetime.strptime(day, pattern).date().isoformat()
        except ValueError:
            continue
    return None
