"""The permutation test of a headline."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from fastvoice.models.rows import first_rows, group_means
from fastvoice.study.cohort import Cohort
from fastvoice.study.design import Design
from fastvoice.study.folds import Fold, Trial

Fitted = TypeVar("Fitted")


def permutation_p(design: Design, statistic: Callable[[Trial], float]) -> dict[str, float] | None:
    """Rerun the headline's validation, once through, with the target shuffled by speaker.

    Across corpora the model stays as it is, and only the test speakers are shuffled.
    """
    trial = design.headline_trial
    validation, cohort = replace(trial.validation, repeats=1, jobs=1), trial.test
    if not validation.permutations:
        return None
    first_visits = first_rows(cohort.speaker)
    targets = cohort.y[first_visits] if design.classes else group_means(cohort.y, cohort.speaker)
    tested = np.isin(np.arange(len(targets)), cohort.speaker[trial.tested])
    rng, figures = np.random.default_rng(validation.seed), []
    for _ in range(validation.permutations + 1):
        shuffled = replace(cohort, y=targets[cohort.speaker])
        if len(trial.folds) == 1:
            figures.append(statistic(replace(trial, test=shuffled)))
        else:
            figures.append(
                statistic(Trial.within(shuffled, validation, stratify=bool(design.classes)))
            )
        targets[tested] = rng.permutation(targets[tested])
    p = np.mean(np.array(figures) >= figures[0] - 1e-12)
    return {"p": float(p), "permutations": validation.permutations}


def fit_once(fit: Callable[[Trial, Fold], Fitted]) -> Callable[[Trial, Fold], Fitted]:
    """Remember the last fit, for a permutation test that leaves the training side alone."""
    last: tuple[Cohort, Fold, Fitted] | None = None

    def remembering(trial: Trial, fold: Fold) -> Fitted:
        nonlocal last
        if last is None or last[0] is not trial.train or last[1] is not fold:
            last = trial.train, fold, fit(trial, fold)
        return last[2]

    return remembering
