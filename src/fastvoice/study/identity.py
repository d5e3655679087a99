"""One person, or one recording, under two names would be tested after training on it."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from fastvoice.models.rows import Floats, Indices
from fastvoice.study.cohort import Cohort
from fastvoice.study.columns import measure_columns
from fastvoice.study.table import listing

_BY_CHANCE = 1e-3  # Equal rows are refused if chance gives them in fewer tables than this.
_NEAR_COLUMNS, _NEAR_SD, _NEIGHBOURS = 18, 0.05, 4


def name_key(name: str) -> tuple[str, ...]:
    """Reduce a name to its letters and numbers, so that PD07, pd_7 and PD-7.0 are one."""
    bare = unicodedata.normalize("NFKD", re.sub(r"(?<=\d)\.0+$", "", name)).casefold()
    # Accents go, but not the marks that are vowels in other scripts.
    bare = re.sub("[\u0300-\u036f]", "", bare)
    parts = (
        part.lstrip("0") or "0"
        if part.isdigit()
        else re.sub(r"[\s_.,:;/\\#'()\-\u2010-\u2015]", "", part)
        for part in re.split(r"(\d+)", bare)
    )
    return tuple(filter(None, parts))


def check_spellings(names: pd.Series, table: str) -> None:
    names = names[names != ""].drop_duplicates()
    groups = [list(same) for _, same in names.groupby(_keys(names), sort=False) if len(same) > 1]
    if groups:
        raise ValueError(
            f"{table} has speakers whose names differ only in case, punctuation or leading zeros: "
            f"{listing((' and '.join(same) for same in groups), 3)}. Spell each person one way, "
            "and different people differently"
        )


def check_separate(ours: pd.Series, theirs: pd.Series) -> None:
    """Refuse test speakers who are also training speakers."""
    ours, theirs = (names[names != ""].drop_duplicates() for names in (ours, theirs))
    spelled = dict(zip(_keys(ours), ours, strict=True))
    shared = [
        name if spelled[key] == name else f"{name} (as {spelled[key]})"
        for key, name in zip(_keys(theirs), theirs, strict=True)
        if key in spelled
    ]
    if shared:
        raise ValueError(
            f"a test needs new speakers, but both tables have the speakers {listing(shared)}; "
            "remove them from one, or rename them if they are different people"
        )


def _keys(names: pd.Series) -> pd.Series:
    return names.map(lambda name: " ".join(name_key(name)))


def check_recordings(cohorts: Sequence[Cohort], features: Sequence[str]) -> None:
    """Refuse rows of two speakers whose values only one recording could give."""
    speaker = pd.concat([cohort.X["speaker"] for cohort in cohorts], ignore_index=True)
    codes = pd.factorize(speaker)[0]
    voice = np.vstack([cohort.X[list(features)].to_numpy(float) for cohort in cohorts])
    # Few features, or rounded ones, can agree by chance. The row's other measures then decide.
    others = [one.table.frame[measure_columns(one.table.frame, features)] for one in cohorts]
    rest = pd.concat(others, join="inner").to_numpy(float, na_value=np.nan)
    pair = _equal_rows(voice, codes) or _equal_rows(np.hstack([voice, rest]), codes)
    if not (pair := pair or _near_rows(voice, codes)):
        return
    places = [(one.table, row) for one in cohorts for row in one.table.frame.index]
    first, second = (table.where(row) for table, row in (places[i] for i in pair))
    raise ValueError(
        f"the same recording is filed under two speakers: {first} has the values of {second}. "
        "Remove one, or give both one speaker"
    )


def _equal_rows(values: Floats, speaker: Indices) -> tuple[int, int] | None:
    frame = pd.DataFrame(values)
    rows = pd.DataFrame({"kind": pd.util.hash_pandas_object(frame, index=False), "who": speaker})
    rows = rows.drop_duplicates()
    repeated = rows[rows["kind"].duplicated(keep=False)]
    if repeated.empty:
        return None
    # The chance that two rows agree in a column: by its rounding, or by a value that is common.
    shares = frame.apply(lambda column: column.map(column.value_counts()) - 2) / len(frame)
    chances = np.fmax(shares.to_numpy(), (_steps(frame) / frame.std()).to_numpy())
    chances = np.where(np.isnan(values), 1, np.nan_to_num(chances, nan=1).clip(max=1))
    for _, same in repeated.groupby("kind", sort=False):
        if len(frame) ** 2 / 2 * chances[same.index[0]].prod() < _BY_CHANCE:
            return same.index[0], same.index[1]
    return None


def _near_rows(values: Floats, speaker: Indices) -> tuple[int, int] | None:
    """Find a copy at another gain, rate or format: a row far nearer than its other neighbours."""
    frame = pd.DataFrame(values)
    counts = frame.loc[:, frame.nunique() > len(frame) / 4].count()
    usable = counts.index[counts >= 0.9 * counts.max()]
    rows = frame[usable[:: 1 + len(usable) // (_NEAR_COLUMNS + 1)]].dropna().drop_duplicates()
    count, width = rows.shape
    if width < 2 or count < _NEIGHBOURS:
        return None
    rows /= rows.std()
    tree = KDTree(rows)
    nearest = tree.query(rows, 2, distance_upper_bound=_NEAR_SD * width**0.5)[0][:, 1]
    suspected = np.flatnonzero(np.isfinite(nearest))
    distances, neighbours = tree.query(rows.iloc[suspected], _NEIGHBOURS)
    # In k dimensions, chance puts the nearest t times as far as the others in about t^k of rows.
    dimensions = min(width, 2 + width / 6)
    ratio = (_BY_CHANCE / 10 / count) ** (1 / dimensions)
    is_copy = np.maximum(distances[:, 1], np.linalg.norm(_steps(rows))) < ratio * distances[:, -1]
    pairs = rows.index.to_numpy()[np.sort(neighbours[is_copy, :2])]
    pairs = pairs[speaker[pairs[:, 0]] != speaker[pairs[:, 1]]]
    return min(map(tuple, pairs.tolist()), default=None)


def _steps(frame: pd.DataFrame) -> pd.Series:
    """Give each column's least difference, which shows how it was rounded."""
    return frame.apply(lambda column: column.drop_duplicates().sort_values().diff().min())


def check_one_class_each(cohort: Cohort, target: str, classes: Sequence[str]) -> None:
    """Refuse a speaker in two classes, unless visits tell them apart."""
    visits = cohort.visits.assign(name=np.take(classes, cohort.y))
    mixed = visits[visits.duplicated(["speaker", "visit"], keep=False)]
    if len(mixed):
        found = [
            f"{speaker} ({' and '.join(dict.fromkeys(rows['name']))})"
            for speaker, rows in mixed.groupby("speaker", sort=False)
        ]
        raise ValueError(
            f"{cohort.table.name} has speakers in two classes of {target} at once: "
            f"{listing(found, 3)}. Give different people different names, or name the column that "
            "tells one person's visits apart with --visit"
        )
