"""Text cells: one spelling for sexes and dates, and no formulas."""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime, timedelta
from string import ascii_letters, digits

_FORMULA = re.compile(r"'*[=+\-@\t\r].", re.S)
_LOOKALIKES = {
    0xA0: 0x20,
    **{code + 0xFEE0: code for code in f"{digits}{ascii_letters}.-".encode()},
}
_SEXES = {
    **dict.fromkeys(["f", "female", "woman", "w", "weiblich", "femme", "mujer", "femenino"], "F"),
    **dict.fromkeys(["m", "male", "man", "männlich", "homme", "hombre", "masculino"], "M"),
}
_CLEAR_DATES = (
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y"),
    *(f.replace("%b", month) for month in ("%b", "%B") for f in ("%d-%b-%Y", "%d-%b-%y")),
    *(f.replace("%b", month) for month in ("%b", "%B") for f in ("%d %b %Y", "%b %d, %Y")),
)
_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y")
_DAY_ZERO = datetime(1899, 12, 30)
_TIME_OF_DAY = re.compile(r"[ T](\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?$", re.I)


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def one_spelling(text: str) -> str:
    """Make equal what looks equal: no-break spaces, full-width characters, combining accents."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_LOOKALIKES)


def standard_sexes(cells: list[str | None]) -> list[str | None]:
    """Spell female and male as F and M, and leave anything else as it is."""
    spellings = {cell.casefold() for cell in cells if cell}
    sexes = _SEXES
    if "h" in spellings:  # Hombre or homme; beside the first, M is mujer.
        if {"f", "m"} <= spellings:
            return cells
        sexes = {**_SEXES, "h": "M", "m": "F"}
    return [cell and sexes.get(cell.casefold(), cell) for cell in cells]


def numbered_dates(numbers: list[float]) -> list[str | None] | None:
    """Spell numbers such as 20240131, or a spreadsheet's day count, as dates; or give None."""
    known = {number for number in numbers if number == number}
    if known and all(19000101 <= number <= 29991231 for number in known):
        dates = {number: str(int(number)) for number in known}
    elif known and all(25569 <= number < 73051 for number in known):  # 1970 to 2099.
        dates = {n: f"{_DAY_ZERO + timedelta(seconds=round(86400 * n))}" for n in known}
    else:
        return None
    return [dates.get(number) for number in numbers]


def standard_dates(cells: list[str | None], where: Callable[[int], str]) -> list[str | None]:
    """Spell dates as ISO 8601 does, and leave anything else as it is."""
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    dates = {cell: _date(cell, _CLEAR_DATES) for cell in distinct}
    readings = {
        cell: (_date(cell, _DAY_FIRST), _date(cell, _MONTH_FIRST))
        for cell in distinct
        if not dates[cell]
    }
    orders = {pair.index(None) for pair in readings.values() if pair.count(None) == 1}
    for cell, (day_first, month_first) in readings.items():
        if day_first and month_first and day_first != month_first:
            if len(orders) != 1:
                raise ValueError(
                    f"{where(cells.index(cell))}: {cell!r} could be {day_first} or {month_first}; "
                    "write dates as year-month-day"
                )
            dates[cell] = day_first if orders == {1} else month_first
        else:
            dates[cell] = day_first or month_first
    return [cell and (dates[cell] or cell) for cell in cells]


def _date(cell: str, formats: tuple[str, ...]) -> str | None:
    clock = ""
    if time := _TIME_OF_DAY.search(cell):
        cell, hour = cell[: time.start()], int(time[1])
        if time[4]:
            hour = hour % 12 + 12 * (time[4].lower() == "pm")
        clock = f" {hour:02d}:{time[2]}:{time[3] or '00'}".removesuffix(" 00:00:00")
    for pattern in ("%Y%m%d",) if len(cell) == 8 and cell.isdigit() else formats:
        try:
            return datetime.strptime(cell, pattern).date().isoformat() + clock
        except ValueError:
            continue
    return None
