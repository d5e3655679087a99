"""Which columns of a table are features of the voice.

The catalogue knows our own columns. In a table from elsewhere, a numeric column is a feature
unless its name or its values show it to be something else.
"""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from fastvoice.errors import unknown_name
from fastvoice.features.base import FeatureSet
from fastvoice.features.catalogue import set_class, set_columns
from fastvoice.models.rows import KEYS
from fastvoice.settings import SETS, Feature, installed_sets
from fastvoice.tables import find_column

Names: TypeAlias = str | Iterable[str]  # A list, or a comma-separated string.
Wanted: TypeAlias = str | type[FeatureSet] | Iterable[Feature]  # Sets, columns and patterns.
Sets: TypeAlias = Mapping[str, Feature]

_NOT_VOICE_WORDS = {
    "a clinical score or record": """
        updrs mdsupdrs hoehn yahr hy mmse moca bdi pdq vhi grbas ledd levodopa dopa dose
        medication medications therapy clonazepam diagnosis disease stage severity score label
        class target status group symptoms history dbs""",
    "about the speaker or the session": """
        age sex gender birth education bmi smoker smoking id index idx unnamed subject speaker
        patient participant session visit take trial repetition fold split site centre hospital
        device microphone date year years month months week weeks day days timestamp""",
    "about the recording": "background snr",
    "a count": "num count",
}
_NOT_VOICE_NAMES = {
    "about the speaker or the session": "time test_time height weight height_cm weight_kg row",
    "about the recording": """
        duration duration_s length sample_rate sampling_rate fs channel start end start_s end_s
        window""",
}
_RATING_LEVELS = 6
# With fewer of the catalogue's names, a table is taken to come from elsewhere.
FEWEST_OWN_COLUMNS = 3


@dataclass(frozen=True)
class Features:
    """The columns that a model reads, and why each other column is left out."""

    names: tuple[str, ...]
    sets: Sets  # All whose columns are known.
    guessed: bool = False  # Neither the catalogue nor the user vouches for them.
    left_out: dict[str, list[str]] = field(default_factory=dict)
    doubtful: tuple[str, ...] = ()  # Left out, though they might be features.

    def by_set(self) -> dict[str, list[str]]:
        """Group the names by feature set, in the sets' order."""
        chosen = set(self.names)
        groups = {
            name: [column.name for column in set_columns(one) if column.name in chosen]
            for name, one in self.sets.items()
            if name != "recording"
        }
        return {name: columns for name, columns in groups.items() if columns}


def as_names(names: str | Iterable[object]) -> list[str]:
    """Take a list, or a comma-separated string."""
    listed = names.split(",") if isinstance(names, str) else names
    return [text for name in listed if (text := str(name).strip())]


def as_wanted(wanted: Wanted | None) -> list[Feature] | None:
    """Take names as `as_names` does, and a user's sets as they are."""
    if wanted is None:
        return None
    if isinstance(wanted, str):
        return [*as_names(wanted)]
    listed = [wanted] if isinstance(wanted, type) else wanted
    return [set_class(one) if isinstance(one, type) else str(one).strip() for one in listed]


def known_sets(*named: Iterable[Feature]) -> dict[str, Feature]:
    """Give our sets and, of those named, the classes and the installed ones.

    Any other name is passed over, so a table or a model never chooses what is imported.
    """
    sets: dict[str, Feature] = {name: name for name in (*SETS, "recording")}
    for one in (one for names in named for one in names):
        if not isinstance(one, str):
            sets[one.name] = one
        elif one in installed_sets():
            sets.setdefault(one, one)
    return sets


def sets_holding(wanted: Iterable[Feature]) -> list[Feature]:
    """Give the sets to extract for these sets, columns and patterns."""
    asked = list(wanted)
    patterns = [one for one in asked if isinstance(one, str)]

    def is_needed(name: str, feature: Feature) -> bool:
        if feature in asked or (name in SETS and "all" in asked):
            return True
        columns = [column.name for column in set_columns(feature)]
        return any(fnmatch.filter(columns, pattern) for pattern in patterns)

    sets = known_sets(asked)
    return [one for name, one in sets.items() if name != "recording" and is_needed(name, one)]


def choose_features(
    table: pd.DataFrame,
    target: str,
    wanted: Wanted | None = None,
    *,
    extracted: Iterable[str] = (),
) -> Features:
    """Pick the features: `wanted` sets, columns and patterns, or else the voice columns.

    `extracted` names the sets that the table says it holds.
    """
    asked, extracted = as_wanted(wanted), list(extracted)
    sets = known_sets(extracted, asked or ())
    default = _voice_columns(table, target, sets, bool(extracted))
    if asked is None:
        return default
    available = [name for name in table.columns if name not in (target, *KEYS)]
    names: list[str] = []
    for one in asked:
        name = one if isinstance(one, str) else one.name
        if name == target or name in KEYS:
            raise ValueError(f"{name!r} cannot be a feature: it is the target, or it groups rows")
        if one in available:
            found = [name]
        elif name == "all":
            found = list(default.names)
        elif name in sets:
            voice = (column.name for column in set_columns(sets[name]) if column.role == "voice")
            found = [column for column in voice if column in available]
            if not found:
                raise ValueError(
                    f"the table has no {name} columns; extract it with --features {name}"
                )
        elif name in extracted:
            raise ValueError(
                f"the set {name!r} is not installed, so its columns are unknown: name them, or "
                "give its class in features=[...]"
            )
        elif not (found := [column for column in available if fnmatch.fnmatchcase(column, name)]):
            try:
                found = [find_column(available, name)]
            except ValueError:
                valid = (*sets, "all", *available)
                raise unknown_name("feature set or column", name, valid) from None
        names += found
    return Features(tuple(dict.fromkeys(names)), sets)


def _voice_columns(table: pd.DataFrame, target: str, sets: Sets, extracted: bool) -> Features:
    roles = {column.name: column.role for one in sets.values() for column in set_columns(one)}
    columns = [name for name in table.columns if name not in (target, *KEYS)]
    ours = [name for name in columns if roles.get(name) == "voice"]
    extracted = bool(ours) and (extracted or {"path", "status", "flags"} <= set(columns))
    reasons = {
        name: None if name in ours else "not a voice column of the catalogue"
        if extracted or name in roles
        else _objection(table, name, target)
        for name in columns
    }  # fmt: skip
    others = [name for name in columns if not reasons[name] and name not in ours]
    # Beside the catalogue's columns, the rest is metadata, unless most features are foreign.
    is_ours = len(ours) >= FEWEST_OWN_COLUMNS and len(others) <= 2 * len(ours)
    are_metadata = is_ours or not others
    if are_metadata:
        reasons |= dict.fromkeys(others, "not a voice column of the catalogue")
    left_out = defaultdict(list)
    for name, reason in reasons.items():
        if reason:
            left_out[reason].append(name)
    names = tuple(name for name in columns if not reasons[name])
    doubtful = tuple(others) if are_metadata else ()
    return Features(names, sets, not are_metadata, dict(left_out), doubtful)


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _objection(table: pd.DataFrame, name: str, target: str) -> str | None:
    """Say why a column from elsewhere is no feature of the voice, if it is not."""
    words = _words(name)
    for reason, listed in _NOT_VOICE_WORDS.items():
        # The index in "voice_turbulence_index" is no row number.
        if set(words[:1] if words[1:] and words[-1] == "index" else words) & set(listed.split()):
            return reason
    for reason, listed in _NOT_VOICE_NAMES.items():
        if "_".join(words) in listed.split():
            return reason
    own, targets = (re.sub(r"[\W_]+", "_", text).casefold() for text in (name, target))
    if len(target) > 2 and (own.startswith(f"{targets}_") or own.endswith(f"_{targets}")):
        return "named after the target"
    cells = table[name]
    if cells.dtype.kind not in "fi":  # A stray cell makes text of a column, and is an error later.
        cells = cells.astype("string").str.replace(",", ".")
    values = pd.to_numeric(cells, errors="coerce").astype(float).dropna()
    if 2 * len(values) <= cells.count():
        return "not numeric"

    if (values == values.round()).all():
        if values.nunique() <= _RATING_LEVELS:
            return "a rating or a code"
        if values.is_unique and values.max() - values.min() == len(values) - 1:
            return "a row number"
    if _is_function_of(values, table["speaker"]):
        return "the same in all of a speaker's rows"
    if _restates(values, table[target]):
        return "a restatement of the target"
    return None


def _is_function_of(values: pd.Series, key: pd.Series) -> bool:
    groups = values.groupby(key[values.index])
    repeats = groups.size().sum() - groups.ngroups
    return bool(repeats >= len(values) / 4 and (groups.nunique() <= 1).all())


def _restates(values: pd.Series, target: pd.Series) -> bool:
    scores = pd.to_numeric(target[values.index], errors="coerce").astype(float).dropna()
    if len(scores) >= 10 and np.ptp(scores):
        order, score_order = values[scores.index].rank(), scores.rank()
        if order.equals(score_order) or order.equals(len(scores) + 1 - score_order):
            return True
    return _is_function_of(values, target)
