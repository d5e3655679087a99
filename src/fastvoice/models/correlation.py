"""Rank correlations between features and a score, with speakers as the independent samples."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr
from scipy.stats import rankdata

from fastvoice.models.rows import Floats, Indices, Keys, group_means, rows_by

SIGNIFICANCE = 0.05
FEWEST_PAIRS = 5


class Correlations(NamedTuple):
    """Per feature: Spearman's rho, its two-sided p-value, and the number of speakers."""

    rho: Floats
    p: Floats
    speakers: Indices


def speaker_correlations(values: Floats, score: Floats, speaker: Indices) -> Correlations:
    """Correlate each column with the score, after averaging each speaker's takes."""
    means = group_means(np.column_stack([score, values]), pd.factorize(speaker)[0])
    score, values = means[:, :1], means[:, 1:]
    known = ~np.isnan(values)
    count = known.sum(axis=0)

    def centred_ranks(columns: Floats) -> Floats:
        if not known.all():
            columns = np.where(known, columns, np.inf)
        return np.where(known, rankdata(columns, axis=0) - (count + 1) / 2, 0)

    a, b = centred_ranks(values), centred_ranks(score)
    with np.errstate(divide="ignore", invalid="ignore"):
        rho = (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))
        rho = np.where(count >= FEWEST_PAIRS, rho.clip(-1, 1), np.nan)
        t = np.abs(rho) * np.sqrt((count - 2) / (1 - rho**2))
    return Correlations(rho, 2 * stdtr(count - 2, -t), count)


def significant_tasks(values: Floats, score: Floats, keys: Keys) -> list[str]:
    """Name the tasks in which some feature correlates with the score.

    Simes's test joins a task's features, or else any task would pass given enough of them.
    """
    tasks = []
    for task, rows in rows_by(keys.task).items():
        p = speaker_correlations(values[rows], score[rows], keys.speaker[rows]).p
        p = np.sort(p[~np.isnan(p)])
        if np.any(p * len(p) < SIGNIFICANCE * np.arange(1, len(p) + 1)):
            tasks.append(task)
    return sorted(tasks)
