"""How far a prediction moves between two takes of one day, when nothing has changed."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fastvoice.models.rows import Floats, Indices
from fastvoice.study.cohort import Cohort
from fastvoice.study.outcome import Retest
from fastvoice.study.visits import doubtful_column

FEWEST_SPEAKERS = 5


class Retakes:
    """The first and the second take of each task, as two visits of the speaker."""

    def __init__(self, cohort: Cohort, target: str) -> None:
        rows = cohort.X[["visit", "task"]].assign(day=cohort.table.dates())
        path = cohort.table.text("path")
        # Windows and channels of one file are no second take.
        rows = rows[(path == "") | ~rows.assign(path=path).duplicated()]
        takes = rows.groupby(["visit", "task", "day"], dropna=False)
        number = takes.cumcount()
        number = number[(number < 2) & (takes["visit"].transform("size") > 1)]
        if len(number) and doubtful_column(cohort, target):
            number = number[:0]
        self._X, self._is_second = cohort.X.loc[number.index], number.to_numpy() == 1

    def changes(self, predict: Callable[[pd.DataFrame], Floats], visits: Indices) -> pd.Series:
        """Give the squared change of those held-out visits that have retakes, by speaker.

        `predict` gives each visit's values, in the order in which the visits appear.
        """
        held_out = self._X["visit"].astype(int).isin(visits).to_numpy()
        if not held_out.any():
            return pd.Series(dtype=float)
        first, second = (
            self._X[held_out & (self._is_second == side)].sort_values("visit", kind="stable")
            for side in (False, True)
        )
        squares = np.column_stack([predict(second) - predict(first)]) ** 2
        return pd.Series(squares.mean(axis=1), first.drop_duplicates("visit")["speaker"])


def retest_limit(changes: list[pd.Series]) -> Retest | None:
    """Give the change that 95% of pairs of takes stay within."""
    measured = [one.dropna() for one in changes if one.count()]
    squares = pd.concat(measured).groupby(level=0).mean() if measured else pd.Series()
    if len(squares) < FEWEST_SPEAKERS or not squares.any():
        return None
    change = stdtrit(len(squares), 0.975) * np.sqrt(squares.mean())
    return {"change": float(change), "speakers": len(squares)}
