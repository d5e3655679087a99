"""What the two studies share: their cohorts and their trials, checked once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fastvoice.errors import unknown_name
from fastvoice.models.conditions import TRANSITIONS, Conditions
from fastvoice.models.file import Model
from fastvoice.models.rows import Floats, Indices
from fastvoice.models.stored import Estimator
from fastvoice.study.cohort import Cohort
from fastvoice.study.columns import Features, Names, Wanted, as_names, choose_features
from fastvoice.study.confounds import check_confounds
from fastvoice.study.folds import Trial, Validation
from fastvoice.study.outcome import ConfoundCheck
from fastvoice.study.table import FeatureTable, listing

MOST_SPEAKERS = 10_000
MOST_VISITS = 50_000


@dataclass(frozen=True)
class Design:
    """A study's data and folds.

    `within` validates on the training table. `across` tests on another, if there is one.
    `classes` is empty for a score.
    """

    target: str
    classes: tuple[str, ...]
    features: Features
    within: Trial
    across: Trial | None

    @classmethod
    def of(
        cls,
        table: FeatureTable,
        test: FeatureTable | None,
        target: str,
        read_target: Callable[[FeatureTable], Floats],
        *,
        features: Wanted | None,
        tasks: Names | None,
        validation: Validation,
        classes: tuple[str, ...] = (),
    ) -> Self:
        table.find("speaker")
        target = table.find(target)
        tasks = check_tasks(tasks, [table, test] if test else [table])
        chosen = choose_features(
            table.frame, target, features, extracted=table.extraction.revisions
        )
        if not chosen.names:
            raise ValueError(
                f"{table.name} has no voice features: make it with fastvoice extract, or name its "
                "feature columns with --features"
            )

        def cohort_of(one: FeatureTable, trained_on: Conditions | None = None) -> Cohort:
            values = one.features(chosen.names, table.extraction)
            cohort = Cohort.of(one, read_target(one), values, chosen.sets, tasks, trained_on)
            if cohort.n_speakers > MOST_SPEAKERS or len(cohort.y) > MOST_VISITS:
                raise ValueError(
                    f"{one.name} has {cohort.n_speakers} speakers and {len(cohort.y)} visits; a "
                    f"study takes at most {MOST_SPEAKERS} and {MOST_VISITS}"
                )
            return replace(cohort, y=cohort.y.astype(int)) if classes else cohort

        train, across = cohort_of(table), None
        _check_spellings(train)
        _check_target(train, target, classes, fewest=3)
        within = Trial.within(train, validation, stratify=bool(classes))
        within.check_sizes()
        for fold in within.folds if classes else ():
            tested = fold.test if len(within.folds) == 1 else fold.train
            if min(len(set(train.y[fold.train])), len(set(train.y[tested]))) < len(classes):
                raise ValueError(f"{within.description} leaves a class empty on one side")
        if test:
            other = cohort_of(test, train.conditions)
            _check_target(other, target, classes, fewest=1)
            check_separate(train.visits["speaker"], other.visits["speaker"])
            across = Trial.across(train, other, _training_visits(within), validation)
            across.check_sizes()
        return cls(target, classes, chosen, within, across)

    @property
    def cohort(self) -> Cohort:
        return self.within.train

    @property
    def training_visits(self) -> Indices:
        return _training_visits(self.within)

    def model(
        self, estimator: Estimator, verdict: str, errors: dict[str, float] | None = None
    ) -> Model:
        cohort, features = self.cohort, tuple(getattr(estimator, "feature_names_in_", ()))
        # A CNN reads only the spectrograms, and any other model only columns.
        revisions = cohort.conditions.revisions
        read = {name: n for name, n in revisions.items() if (name == TRANSITIONS) != bool(features)}
        conditions = replace(cohort.conditions, revisions=read)
        return Model(
            estimator,
            self.target,
            features,
            tuple(cohort.tasks),
            conditions.with_sets(self.features.sets.get(name, name) for name in read),
            verdict,
            self.classes,
            errors or {},
            cohort.table.simulated,
        )

    def confound_checks(self) -> list[ConfoundCheck]:
        """Check each table by cross-validation within it, whatever validates the model."""
        validation = Validation(seed=self.within.validation.seed)
        cohorts = [self.cohort, *([self.across.test] if self.across else [])]
        trials = [Trial.within(one, validation, stratify=bool(self.classes)) for one in cohorts]
        return check_confounds(trials, len(self.classes))


def _training_visits(within: Trial) -> Indices:
    """Give the saved model's visits. A single split's test speakers stay out of it."""
    return within.folds[0].train if len(within.folds) == 1 else np.arange(len(within.train.y))


def _check_target(cohort: Cohort, target: str, classes: tuple[str, ...], fewest: int) -> None:
    for k, name in enumerate(classes):
        if (count := len(set(cohort.speaker[cohort.y == k]))) < fewest:
            state = (
                f"has only {count} of the {fewest} speakers that it needs" if count else "is empty"
            )
            raise ValueError(
                f"the class {name!r} of {target} {state} in {cohort.table.name}; choose other "
                "classes with --cuts or --classes"
            )
    if not np.ptp(cohort.y):
        raise ValueError(f"{target} is {cohort.y[0]:g} in every usable row of {cohort.table.name}")


def _check_spellings(cohort: Cohort) -> None:
    """Refuse what is probably one speaker under two names, who would be tested after training."""
    names = cohort.visits["speaker"].drop_duplicates()
    if len(alike := names[names.str.casefold().duplicated(keep=False)]):
        raise ValueError(
            f"{cohort.table.name} has speakers whose names differ only in case: {listing(alike)}; "
            "spell each person one way, and different people differently"
        )


def check_tasks(tasks: Names | None, tables: list[FeatureTable]) -> list[str] | None:
    """Give the chosen tasks as a list, refusing one that no table has."""
    if tasks is None:
        return None
    chosen, known = as_names(tasks), {task for one in tables for task in one.text("task")} - {""}
    for task in set(chosen) - known:
        raise unknown_name("task", task, sorted(known))
    return chosen


def check_separate(ours: pd.Series, theirs: pd.Series) -> None:
    """Refuse test speakers who are also training speakers."""
    if shared := sorted(set(theirs[theirs.str.casefold().isin(ours.str.casefold())]) - {""}):
        raise ValueError(
            f"a test needs new speakers, but both tables have the speakers {listing(shared)}; "
            "remove them from one, or rename them if they are different people"
        )
