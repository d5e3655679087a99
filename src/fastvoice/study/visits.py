"""Columns that may tell a speaker's visits apart, though nobody has said so."""

import pandas as pd

from fastvoice.features.catalogue import ROW_FIELDS
from fastvoice.models.rows import KEYS
from fastvoice.study.cohort import Cohort
from fastvoice.study.columns import measure_columns, words_of
from fastvoice.study.methods import method_columns

_TIME_WORDS = {"visit", "session", "time", "timepoint", "date", "day", "week", "month", "year"}
_TAKE_WORDS = {"take", "trial", "rep", "repeat", "repetition", "attempt", "token", "file"}
_ABOUT_A_RECORDING = ("codec", "date", "start", "end", "stop", "offset", "duration", "simulated")


def doubtful_column(cohort: Cohort, target: str) -> tuple[str, str] | None:
    """Name a column in which rows that are averaged as one visit differ, and their speaker.

    It may number takes or visits, and only the user knows which.
    """
    table, frame = cohort.table, cohort.table.frame
    if table.visit is not None or len(cohort.y) == len(frame):
        return None
    known = {*KEYS, *ROW_FIELDS, *_ABOUT_A_RECORDING, *cohort.X, *method_columns(frame), target}
    known = known.union(measure_columns(frame)) - {"visit"}
    for name in frame.columns.difference(list(known), sort=False):
        words = {word.removesuffix("s") for word in words_of(name)}
        is_time = bool(words & _TIME_WORDS) and not words & {"start", "end"}
        if not is_time and (words & _TAKE_WORDS or _is_measure_or_name(frame[name], cohort)):
            continue
        # What differs between tasks, such as their text, need not be a time.
        groups = cohort.visit if is_time else [cohort.visit, cohort.X["task"]]
        differs = frame[name].groupby(groups).transform("nunique") > 1
        if differs.any():
            return name, cohort.X["speaker"][differs].iloc[0]
    return None


def _is_measure_or_name(cells: pd.Series, cohort: Cohort) -> bool:
    if pd.api.types.is_float_dtype(cells) and (cells.dropna() % 1).any():
        return True
    return cohort.n_speakers > 2 and cells.is_unique
