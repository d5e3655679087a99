"""The 2018 paper's classifier: an RBF SVM with C and gamma searched over powers of ten."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fastvoice.models.foreign import class_scores
from fastvoice.models.rows import Floats, Indices, Mask, combine, equal_shares

# The powers of ten within the paper's bounds: 1e-4 < C < 1e4 and 1e-6 < gamma < 1e3.
C_GRID = tuple(10.0**power for power in range(-3, 4))
GAMMA_GRID = tuple(10.0**power for power in range(-5, 3))
# Past this, gamma times a typical squared distance leaves the kernel near 0, and every new
# speaker with the same score. Far below it, a smaller gamma does what a smaller C does.
_NARROWEST_KERNEL, _GAMMAS_TRIED = 4.0, 3
_BLOCK = 150  # Examples of each class in one machine, whose time grows with their square.
_ROWS_AT_ONCE = 500


def stratified_speaker_folds(
    speaker: Indices, label: Indices, folds: int, seed: int
) -> list[tuple[Indices, Indices]]:
    """Split rows by speaker, spreading each class evenly. Small classes get fewer folds."""
    speaker = np.unique(speaker, return_inverse=True)[1]
    stratum = np.empty(speaker.max() + 1, int)
    for common_first in np.argsort(-np.bincount(label), kind="stable"):
        stratum[speaker[label == common_first]] = common_first  # A speaker's rarest class.
    folds = min(folds, np.unique(stratum, return_counts=True)[1].min())
    if folds < 2:
        return []
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    held_out = (np.isin(speaker, test) for _, test in splitter.split(stratum, stratum))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in held_out]


class SearchedSVM(ClassifierMixin, BaseEstimator):
    """A class-balanced RBF SVM, one-versus-all, that chooses its own C and gamma, as in [1]_.

    It takes the smallest C, and then gamma, whose balanced accuracy is within a standard error of
    the best. Each of the `groups` of `fit` counts once. Decision
    values are rescaled so that the two sides' training means lie at -1 and 1: raw values vary a
    millionfold with C, and a small C leaves the solver's threshold arbitrary.

    A class of over 150 examples is dealt into blocks of that size. The search runs on the first
    block, and the blocks' machines are averaged, so that time grows linearly.

    Parameters
    ----------
    Cs : sequence of float
        The values of C to try, in ascending order.
    gammas : sequence of float, optional
        Those of gamma. By default, the three largest powers of ten whose kernel still reaches
        from one typical example to another.
    folds : int
        The number of stratified folds of the search, which keep the `groups` of `fit` together.
    random_state : int
        The seed of those folds.

    Attributes
    ----------
    best_params_ : dict
        The chosen `C` and `gamma`.

    References
    ----------
    .. [1] Arias-Vergara, Vásquez-Correa, Orozco-Arroyave, Klumpp and Nöth (2018), Unobtrusive
       monitoring of speech impairments of Parkinson's disease patients through mobile devices.

    Examples
    --------
    >>> from fastvoice.models import SearchedSVM
    >>> X = np.linspace(-2, 2, 20)[:, None]
    >>> SearchedSVM(folds=2).fit(X, X[:, 0] > 0).predict([[-1.5], [1.5]])
    array([False,  True])
    """

    def __init__(
        self,
        Cs: Sequence[float] = C_GRID,
        gammas: Sequence[float] | None = None,
        folds: int = 5,
        random_state: int = 0,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        values, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        gammas = usable_gammas(values) if self.gammas is None else self.gammas
        if min(*self.Cs, *gammas) <= 0 or list(self.Cs) != sorted(self.Cs):
            raise ValueError("Cs and gammas must be positive, and Cs in ascending order")
        self.classes_, label = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("a classifier needs two classes or more, and y has one class")
        speaker = np.arange(len(label)) if groups is None else np.asarray(groups)
        examples = _Examples(values, label, np.unique(speaker, return_inverse=True)[1])
        blocks = examples.blocks(self.random_state)
        C, gamma = self._search(examples.take(blocks[0]), gammas)
        self.best_params_ = {"C": float(C), "gamma": float(gamma)}

        machines = len(examples.sides())
        dual, self.intercept_ = np.zeros((len(label), machines)), np.zeros(machines)
        for rows in blocks:
            block = examples.take(rows)
            kernel = np.exp(-gamma * _squared_distances(block.values, block.values))
            duals, intercepts = block.solve(kernel, [C])
            dual[rows] += duals[0].T / len(blocks)
            self.intercept_ += intercepts[0] / len(blocks)
        support = dual.any(axis=1)
        self.support_vectors_, self.dual_coef_ = values[support], dual[support]
        return self

    def _search(self, examples: "_Examples", gammas: Sequence[float]) -> tuple[float, float]:
        label = examples.label
        folds = stratified_speaker_folds(examples.speaker, label, self.folds, self.random_state)
        if not folds:  # A class of one speaker leaves nothing to validate on.
            return self.Cs[0], gammas[0]
        distances = _squared_distances(examples.values, examples.values)
        weight = examples.weights(label)
        recalls = np.zeros((len(self.Cs), len(gammas)))
        for g, gamma in enumerate(gammas):
            kernel = np.exp(-gamma * distances)
            for train, test in folds:
                duals, intercepts = examples.take(train).solve(
                    kernel[np.ix_(train, train)], self.Cs
                )
                margins = duals @ kernel[np.ix_(train, test)] + intercepts[:, :, None]
                guess = margins[:, 0] > 0 if margins.shape[1] == 1 else margins.argmax(axis=1)
                recalls[:, g] += (guess == label[test]) @ weight[test]
        recalls /= weight.sum()
        # Among few speakers the very best is mostly luck, and a smoother one does better.
        speakers = weight.sum() ** 2 / (np.bincount(examples.speaker, weight) ** 2).sum()
        error = np.sqrt(max(recalls.max() * (1 - recalls.max()), 0) / speakers)
        is_good = recalls >= recalls.max() - error - 1e-9
        best_c, best_gamma = divmod(int(is_good.argmax()), len(gammas))
        return self.Cs[best_c], gammas[best_gamma]

    def decision_function(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        margins = np.empty((len(values), len(self.intercept_)))
        for rows in gen_batches(len(values), _ROWS_AT_ONCE):
            distances = _squared_distances(values[rows], self.support_vectors_)
            kernel = np.exp(-self.best_params_["gamma"] * distances)
            margins[rows] = kernel @ self.dual_coef_ + self.intercept_
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = class_scores(self, X).argmax(axis=1)
        return self.classes_[winners]


def usable_gammas(values: Floats) -> list[float]:
    typical = 2 * values.var(axis=0).sum()
    usable = [gamma for gamma in GAMMA_GRID if gamma * typical <= _NARROWEST_KERNEL]
    return usable[-_GAMMAS_TRIED:] or [_NARROWEST_KERNEL / typical]


@dataclass(frozen=True)
class _Examples:
    values: Floats
    label: Indices
    speaker: Indices

    def take(self, rows: Indices) -> "_Examples":
        return _Examples(self.values[rows], self.label[rows], self.speaker[rows])

    def sides(self) -> Mask:
        """Mark each machine's own class. Two classes need one machine, and more need one each."""
        sides = self.label == np.arange(self.label.max() + 1)[:, None]
        return sides[1:] if len(sides) == 2 else sides

    def weights(self, classes: Indices) -> Floats:
        """Weigh classes equally, and speakers within each, to 1 for an average speaker."""
        share = equal_shares(combine(self.speaker, classes))
        totals = np.bincount(classes, share)
        return share * share.sum() / (len(totals) * totals[classes])

    def blocks(self, seed: int) -> list[Indices]:
        """Deal each class's speakers into parts. A class with fewer parts has them reused."""
        rng, parts = np.random.default_rng(seed), []
        for k in range(self.label.max() + 1):
            rows = np.flatnonzero(self.label == k)
            speakers, speaker = np.unique(self.speaker[rows], return_inverse=True)
            count = min(ceil(len(rows) / _BLOCK), len(speakers))
            part = rng.permutation(len(speakers))[speaker] % count
            parts.append([rows[part == i] for i in range(count)])
        return [
            np.sort(np.concatenate([own[i % len(own)] for own in parts]))
            for i in range(max(map(len, parts)))
        ]

    def solve(self, kernel: Floats, Cs: Sequence[float]) -> tuple[Floats, Floats]:
        """Give the rescaled dual coefficients and intercepts, by C and then by machine."""
        duals, intercepts = [], []
        for side in self.sides().astype(int):
            weight = self.weights(side)
            dual = _path(kernel, side, weight, Cs)
            margins = dual @ kernel
            above, below = (np.average(margins, 1, weight * (side == k)) for k in (1, 0))
            gain = np.divide(
                2, above - below, out=np.zeros_like(above), where=above > below + 1e-12
            )
            duals.append(dual * gain[:, None])
            intercepts.append(-gain * (above + below) / 2)
        return np.stack(duals, axis=1), np.stack(intercepts, axis=1)


def _squared_distances(a: Floats, b: Floats) -> Floats:
    return np.maximum((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T, 0)


def _path(kernel: Floats, side: Indices, weight: Floats, Cs: Sequence[float]) -> Floats:
    """Give the dual coefficients at each C, calling `SVC` only where they are not known."""
    dual, bounds = np.zeros((len(Cs), len(side))), weight * (2 * side - 1)
    margins = kernel @ bounds
    spread = margins[side == 1].max() - margins[side == 0].min()
    svc = SVC(kernel="precomputed", random_state=0)
    # The input is checked already, and at this size checks take longer than the fit.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for i, C in enumerate(Cs):
            if C * spread <= 2:  # Every example is within the margin, and so at its bound.
                dual[i] = C * bounds
                continue
            svc.C = C
            svc.fit(kernel, side, sample_weight=weight)
            dual[i, svc.support_] = svc.dual_coef_[0]
            if np.all(np.abs(dual[i]) < 0.999 * C * weight):
                dual[i:] = dual[i]  # No bound binds, so a larger C changes nothing.
                break
    return dual
