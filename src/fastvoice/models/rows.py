"""What estimators do to the rows of a table before they learn from them."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Names = NDArray[np.object_]
Mask = NDArray[np.bool_]
Rows: TypeAlias = pd.DataFrame | ArrayLike  # Features; a DataFrame may also hold the `KEYS`.

KEYS = ("speaker", "visit", "task", "sex")
# One wild value, such as a jitter of 40 standard deviations, must not decide a prediction.
LARGEST_Z = 5.0
# A column that fewer speakers have than this would tell a model only who has it.
WIDELY = 2 / 3


@dataclass(frozen=True)
class Keys:
    """Who said each row, when and in which task. An unknown task or sex is an empty string."""

    speaker: Indices
    visit: Indices
    task: Names
    sex: Names

    @classmethod
    def of(cls, X: Rows, n_rows: int) -> Self:
        """Read the key columns of a DataFrame. Without them, each row is a speaker."""
        given = X if isinstance(X, pd.DataFrame) else pd.DataFrame()
        names = {
            key: given[key].astype("string").to_numpy(dtype=object, na_value="")
            if key in given
            else np.full(n_rows, "", dtype=object)
            for key in KEYS
        }
        speaker = pd.factorize(names["speaker"])[0] if "speaker" in given else np.arange(n_rows)
        return cls(speaker, combine(speaker, names["visit"]), names["task"], names["sex"])

    def take(self, rows: Mask) -> Self:
        return type(self)(self.speaker[rows], self.visit[rows], self.task[rows], self.sex[rows])


def without_keys(X: Rows) -> Rows:
    return X.drop(columns=list(KEYS), errors="ignore") if isinstance(X, pd.DataFrame) else X


def combine(first: np.ndarray, second: np.ndarray) -> Indices:
    """Number the distinct pairs of two columns from 0, in order of appearance."""
    return pd.factorize(pd.factorize(first)[0] * len(first) + pd.factorize(second)[0])[0]


def first_rows(group: Indices) -> Indices:
    """Give the first row of groups 0, 1, 2, ..."""
    return np.unique(group, return_index=True)[1]


def rows_by(names: np.ndarray) -> dict[str, Indices]:
    """Give the rows at which each distinct value stands."""
    codes, values = pd.factorize(names)
    order = np.argsort(codes, kind="stable")
    return dict(zip(values, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=False))


def group_sums(values: Floats, group: Indices) -> tuple[Floats, Floats]:
    """Give the sum and the count of the values that are not NaN, for groups 0, 1, 2, ..."""
    order = np.argsort(group, kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    ordered = values[order]
    known = ~np.isnan(ordered)
    sums, counts = np.where(known, ordered, 0.0), known.astype(float)
    if len(starts) == len(group):
        return sums, counts
    return np.add.reduceat(sums, starts), np.add.reduceat(counts, starts)


def group_means(values: Floats, group: Indices) -> Floats:
    """Average the values of groups 0, 1, 2, ..., skipping NaN."""
    sums, counts = group_sums(values, group)
    return sums / np.where(counts > 0, counts, np.nan)


def equal_shares(group: Indices) -> Floats:
    """Weigh rows so that those of each group add up to one."""
    return 1 / np.bincount(group)[group]


def widely_known(values: Floats, speaker: Indices, label: Indices | None = None) -> Mask:
    """Mark the columns that mostly have a value, in each class if any. Speakers weigh the same."""
    known = np.ones(values.shape[1], bool)
    if np.isnan(values).any():
        for rows in [np.arange(len(values))] if label is None else rows_by(label).values():
            weight = equal_shares(pd.factorize(speaker[rows])[0])
            known &= np.average(~np.isnan(values[rows]), 0, weight) >= WIDELY - 1e-9
    return known


@dataclass(frozen=True)
class Scaler:
    """Standardises columns. A missing value, like a column that never varied, becomes 0."""

    mean: Floats
    gain: Floats

    @classmethod
    def of(cls, values: Floats, used: Mask | bool = True) -> Self:
        """Learn each column's mean and SD. Those that are not `used` always give 0."""
        known = ~np.isnan(values)
        count = np.maximum(known.sum(axis=0), 1)
        mean = np.where(known, values, 0).sum(axis=0) / count
        spread = np.sqrt((np.where(known, values - mean, 0) ** 2).sum(axis=0) / count)
        varies = used & (spread > 1e-12 * np.abs(mean))
        return cls(mean, np.divide(1, spread, out=np.zeros_like(mean), where=varies))

    def scores(self, values: Floats) -> Floats:
        """Give z-scores that keep NaN where a value is missing."""
        return np.clip((values - self.mean) * self.gain, -LARGEST_Z, LARGEST_Z)

    def __call__(self, values: Floats) -> Floats:
        scores = self.scores(values)
        scores[np.isnan(scores)] = 0
        return scores
