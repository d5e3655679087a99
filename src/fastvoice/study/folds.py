"""Who is trained on and who is tested. No speaker is ever on both sides."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np
from sklearn.model_selection import KFold, train_test_split
from sklearn.utils.parallel import Parallel, delayed

from fastvoice.models.rows import Floats, Indices, first_rows
from fastvoice.models.svm import stratified_speaker_folds
from fastvoice.study import intervals
from fastvoice.study.cohort import Cohort
from fastvoice.study.metrics import Sample
from fastvoice.study.table import listing

T = TypeVar("T")
Progress = Callable[[int, int], None]

_WORTH_SHARING_S = 10
FEWEST_TRAINING_SPEAKERS, FEWEST_TEST_SPEAKERS = 4, 6
FEWEST_IN_A_CLASS = 3
_TRAINING_WORDS = ("train", "training")
_TEST_WORDS = ("test", "testing", "dev", "devel", "development", "val", "valid", "validation")


@dataclass(frozen=True)
class Validation:
    """How speakers are held out.

    Parameters
    ----------
    folds, repeats : int
        Cross-validation over speakers, which is stratified for classes.
    split : float or str, optional
        One split instead: the share of speakers to test, such as the 0.3 of [1]_, or a column
        whose cells say "train" or "test" ("dev" will do).
    leave_one_out : bool
        Hold out one speaker at a time instead, as [2]_ does.
    permutations : int
        The number of shuffles in a permutation test of the headline; 0 skips it.
    seed : int
        The seed of the folds and the shuffles.
    jobs : int
        The number of processes that share the folds of a long study.

    References
    ----------
    .. [1] Sztahó, Orozco-Arroyave and Vicsi (2017), Mono- and multilingual estimation of
       Parkinson's disease severity using voiced ratio and nonlinear parameters.
    .. [2] Arias-Vergara, Vásquez-Correa, Orozco-Arroyave, Klumpp and Nöth (2018), Unobtrusive
       monitoring of speech impairments of Parkinson's disease patients through mobile devices.

    Examples
    --------
    >>> from fastvoice.study import Validation, severity
    >>> table = pd.DataFrame({"speaker": range(40), "rpde": np.linspace(0.3, 0.7, 40)})
    >>> study = severity(table.assign(updrs=range(40)), "updrs", validation=Validation(split=0.3))
    >>> study.results["headline"]["validation"]
    'one split, 28 speakers to 12'
    """

    folds: int = 5
    repeats: int = 5
    split: float | str | None = None
    leave_one_out: bool = False
    permutations: int = 0
    seed: int = 0
    jobs: int = 1

    def __post_init__(self) -> None:
        limits = {
            "folds": (2, 1000),
            "repeats": (1, 1000),
            "permutations": (0, 100_000),
            "seed": (0, 2**31),
            "jobs": (1, 1024),
        }
        for name, (low, high) in limits.items():
            if not low <= getattr(self, name) <= high:
                raise ValueError(f"{name}={getattr(self, name)} must be from {low} to {high}")
        if self.split is not None and self.leave_one_out:
            raise ValueError("choose either a split or leave-one-out, not both")
        if not isinstance(self.split, str | None) and not 0 < self.split < 1:
            raise ValueError(f"split={self.split} must be the share to test, such as 0.3")


class Fold(NamedTuple):
    repeat: int
    train: Indices  # Visits, in ascending order.
    test: Indices


@dataclass(frozen=True)
class Trial:
    """Folds that train on visits of one cohort and test visits of it, or of another."""

    train: Cohort
    test: Cohort
    folds: list[Fold]
    description: str
    validation: Validation
    pools_folds: bool = False  # A fold of one speaker has no AUC of its own.

    @classmethod
    def within(cls, cohort: Cohort, validation: Validation, *, stratify: bool) -> Self:
        speaker, repeats = cohort.speaker, 1
        if validation.leave_one_out:
            held_out = [(0, speaker == one) for one in range(cohort.n_speakers)]
            description = "leave-one-speaker-out, the 2018 paper's protocol"
        elif validation.split is not None:
            held_out = [(0, _split(cohort, validation, stratify))]
            tested = len(set(speaker[held_out[0][1]]))
            description = f"one split, {cohort.n_speakers - tested} speakers to {tested}"
        else:
            repeats = validation.repeats
            held_out = [
                (repeat, test)
                for repeat in range(repeats)
                for test in _k_fold(cohort, validation.folds, validation.seed + repeat, stratify)
            ]
            kind = "stratified cross-validation" if stratify else "cross-validation"
            description = f"{len(held_out) // repeats}-fold {kind} over speakers"
            if repeats > 1:
                description += f", repeated {repeats} times"
        folds = [Fold(r, np.flatnonzero(~test), np.flatnonzero(test)) for r, test in held_out]
        return cls(cohort, cohort, folds, description, validation, validation.leave_one_out)

    @classmethod
    def across(cls, train: Cohort, test: Cohort, visits: Indices, validation: Validation) -> Self:
        """Train on some visits of one cohort, and test all of another."""
        fold = Fold(0, visits, np.arange(len(test.y)))
        description = f"trained on {train.table.name} and tested on {test.table.name}"
        return cls(train, test, [fold], description, validation)

    def shortfall(self, classes: tuple[str, ...]) -> str | None:
        """Say why there are too few speakers to train on or to test, if there are."""
        trained = min((len(set(self.train.speaker[f.train])) for f in self.folds), default=0)
        tested = len(set(self.test.speaker[self.tested])) if self.folds else 0
        if trained < FEWEST_TRAINING_SPEAKERS or tested < FEWEST_TEST_SPEAKERS:
            return (
                f"{self.description} leaves {trained} to train on and {tested} to test, and a "
                f"study needs {FEWEST_TRAINING_SPEAKERS} and {FEWEST_TEST_SPEAKERS}"
            )
        for k, name in enumerate(classes):
            if any(k not in self.train.y[fold.train] for fold in self.folds):
                return f"{self.description} leaves none of the class {name!r} to train on"
            count = len(set(self.test.speaker[self.tested][self.truth == k]))
            if count < FEWEST_IN_A_CLASS:
                return (
                    f"{self.description} leaves {count} of the class {name!r} to test, and a study "
                    f"needs {FEWEST_IN_A_CLASS}"
                )
        return None

    def with_features(self, names: Sequence[str]) -> Self:
        train = self.train.with_features(names)
        test = train if self.test is self.train else self.test.with_features(names)
        return replace(self, train=train, test=test)

    def run(self, work: Callable[[Fold], T], progress: Progress | None = None) -> list[T]:
        results = []
        for result in self._results(work):
            results.append(result)
            if progress:
                progress(len(results), len(self.folds))
        return results

    def _results(self, work: Callable[[Fold], T]) -> Iterator[T]:
        """Run the first fold here, and share the rest if that repays starting processes."""
        first, *rest = self.folds
        began = time.process_time()
        yield work(first)
        is_long = (time.process_time() - began) * len(rest) > _WORTH_SHARING_S
        jobs = min(self.validation.jobs, len(rest)) if is_long else 1
        parallel = Parallel(jobs, return_as="generator", max_nbytes=None)
        yield from parallel(delayed(work)(fold) for fold in rest)

    @cached_property
    def tested(self) -> Indices:
        """The visits that each repeat tests, once each."""
        return np.unique(np.concatenate([fold.test for fold in self.folds]))

    @property
    def truth(self) -> np.ndarray:
        return self.test.y[self.tested]

    def gather(self, values: list[Floats], *, per_row: bool = False) -> Floats:
        """Arrange each fold's values as (repeats, tested visits or their rows, ...)."""
        place = self.test.rows if per_row else np.asarray
        order = place(self.tested)
        gathered = np.empty((self.folds[-1].repeat + 1, len(order), *values[0].shape[1:]))
        for fold, value in zip(self.folds, values, strict=True):
            gathered[fold.repeat, np.searchsorted(order, place(fold.test))] = value
        return gathered

    def sample(self, inputs: int) -> Sample:
        """Describe the tested visits, for a model that learns from so many columns."""
        comparable = [(fold.repeat, np.searchsorted(self.tested, fold.test)) for fold in self.folds]
        if self.pools_folds:
            comparable = [(0, np.arange(len(self.tested)))]
        speaker = np.unique(self.test.speaker[self.tested], return_inverse=True)[1]
        reach = intervals.cross_validated(inputs) if len(self.folds) > 1 else intervals.Reach()
        return Sample(self.truth, speaker, self.test.weight[self.tested], comparable, reach)


def _k_fold(cohort: Cohort, folds: int, seed: int, stratify: bool) -> list[np.ndarray]:
    speaker, visits = cohort.speaker, np.arange(len(cohort.y))
    if stratify:
        splits = stratified_speaker_folds(speaker, cohort.y, folds, seed)
        return [np.isin(visits, test) for _, test in splits]
    if cohort.n_speakers < 2:
        return []
    splitter = KFold(min(folds, cohort.n_speakers), shuffle=True, random_state=seed)
    return [np.isin(speaker, test) for _, test in splitter.split(range(cohort.n_speakers))]


def _split(cohort: Cohort, validation: Validation, stratify: bool) -> np.ndarray:
    """Mark the visits that a single split tests."""
    if not isinstance(validation.split, str):
        first_visits = first_rows(cohort.speaker)
        _, test = train_test_split(
            np.arange(cohort.n_speakers),
            test_size=validation.split,
            random_state=validation.seed,
            stratify=cohort.y[first_visits] if stratify else None,
        )
        return np.isin(cohort.speaker, test)

    side = cohort.table.text(cohort.table.find(validation.split)).str.lower()
    if unknown := sorted(set(side) - {*_TRAINING_WORDS, *_TEST_WORDS}):
        raise ValueError(
            f"the column {validation.split} must say train or test in every row, "
            f"not {listing(map(repr, unknown))}"
        )
    is_test, names = side.isin(_TEST_WORDS), cohort.X["speaker"]
    if both := sorted(set(names[is_test]) & set(names[~is_test])):
        raise ValueError(
            f"the column {validation.split} puts speakers on both sides: {listing(both)}"
        )
    return cohort.visits["speaker"].isin(names[is_test]).to_numpy()
