"""Column names, and the ways in which people spell the ones that have a meaning."""

import re
from collections.abc import Iterable, Sequence

from fastvoice.errors import unknown_name

# Each name with a meaning, then what may stand for it in a table that lacks it.
_SYNONYMS = {
    "path": (
        *("filepath", "audiofilepath", "audiopath", "audiofile", "wavpath", "filename"),
        *("file", "audio", "wav"),
    ),
    "speaker": ("speakerid", "subject", "subjectid", "participant", "participantid", "patientid"),
    "sex": ("gender",),
    "age": ("ageyears",),
    "task": (),
    "date": (),
    "start": (),
    "end": (),
}
COUNTERS = ("take", "session", "visit", "trial")  # Columns that number a speaker's recordings.


def header_key(name: str) -> str:
    """Reduce a name to what matters: not its case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def meanings(names: Sequence[str]) -> dict[str, int]:
    """Find the position of each column that has a meaning."""
    keys = [header_key(name) for name in names]
    found = {}
    for meaning, synonyms in _SYNONYMS.items():
        if meaning in names:
            found[meaning] = names.index(meaning)
        elif spelling := next((key for key in (meaning, *synonyms) if key in keys), None):
            found[meaning] = keys.index(spelling)
    return found


def standard_names(names: Sequence[str], where: str) -> list[str]:
    """Respell the names that have a meaning, and refuse a name that comes twice."""
    standard = list(names)
    for meaning, position in meanings(names).items():
        standard[position] = meaning
    seen = set()
    for name in filter(None, standard):
        if name in seen:
            raise ValueError(f"{where}: two columns are named {name!r}; rename or delete one")
        seen.add(name)
    return standard


def find_column(columns: Iterable[str], name: str) -> str:
    """Give the column that a user means by `name`, whatever its case, spaces and underscores.

    Examples
    --------
    >>> from fastvoice.tables import find_column
    >>> find_column(["speaker", "UPDRS III"], "updrs_iii")
    'UPDRS III'
    """
    names = [str(column) for column in columns]
    if name in names:
        return name
    key = header_key(name)
    matches = [column for column in names if header_key(column) == key]
    matches = matches or [m for m, synonyms in _SYNONYMS.items() if key in synonyms and m in names]
    if len(matches) != 1:
        raise unknown_name("column", name, names)
    return matches[0]
