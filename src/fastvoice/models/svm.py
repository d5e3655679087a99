"""The 2018 paper's classifier: an RBF SVM with C and gamma searched over powers of ten."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fastvoice.models.foreign import class_scores
from fastvoice.models.rows import Floats, Indices, Mask

# The powers of ten within the paper's bounds: 1e-4 < C < 1e4 and 1e-6 < gamma < 1e3.
C_GRID = tuple(10.0**power for power in range(-3, 4))
GAMMA_GRID = tuple(10.0**power for power in range(-5, 3))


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

    It chooses as `GridSearchCV(SVC(class_weight="balanced"), scoring="balanced_accuracy")`
    does, on the same solver, but computes distances once and skips fits whose result is known.
    Decision values are rescaled so that the two sides' training means lie at -1 and 1. Raw
    values vary a millionfold with C, and a small C leaves the solver's threshold arbitrary.

    Parameters
    ----------
    Cs, gammas : sequence of float
        The values to try, in ascending order. Ties go to the smallest.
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
        gammas: Sequence[float] = GAMMA_GRID,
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
        if min(*self.Cs, *self.gammas) <= 0 or list(self.Cs) != sorted(self.Cs):
            raise ValueError("Cs and gammas must be positive, and Cs in ascending order")
        self.classes_, label = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("a classifier needs two classes or more, and y has one class")
        # Two classes need one machine, for the second class; more need one each.
        sides = label == np.arange(len(self.classes_))[:, None]
        sides = sides[1:] if len(sides) == 2 else sides
        distances = _squared_distances(values, values)
        speaker = np.arange(len(label)) if groups is None else np.asarray(groups)
        folds = stratified_speaker_folds(speaker, label, self.folds, self.random_state)
        C, gamma = self._search(distances, label, sides, folds)
        kernel = np.exp(-gamma * distances)
        dual = np.column_stack([_solve(kernel, side, [C])[0][0] for side in sides])
        self.best_params_ = {"C": float(C), "gamma": float(gamma)}

        margins = (kernel @ dual).T
        above = np.array([m[side].mean() for m, side in zip(margins, sides, strict=True)])
        below = np.array([m[~side].mean() for m, side in zip(margins, sides, strict=True)])
        gain = np.divide(2, above - below, out=np.zeros_like(above), where=above > below)
        support = dual.any(axis=1)
        self.support_vectors_, self.dual_coef_ = values[support], dual[support] * gain
        self.intercept_ = -gain * (above + below) / 2
        return self

    def _search(
        self, distances: Floats, label: Indices, sides: Mask, folds: list[tuple[Indices, Indices]]
    ) -> tuple[float, float]:
        if not folds:  # A class of one speaker leaves nothing to validate on.
            return 1.0, 1 / self.n_features_in_
        recalls = np.zeros((len(self.Cs), len(self.gammas), len(folds)))
        for g, gamma in enumerate(self.gammas):
            kernel = np.exp(-gamma * distances)
            for f, (train, test) in enumerate(folds):
                within, across = kernel[np.ix_(train, train)], kernel[np.ix_(train, test)]
                paths = (_solve(within, side[train], self.Cs) for side in sides)
                margins = np.stack([dual @ across + bias[:, None] for dual, bias in paths])
                guess = margins[0] >= 0 if len(sides) == 1 else margins.argmax(axis=0)
                truth = label[test]
                hits = [(guess[:, truth == k] == k).mean(axis=1) for k in np.unique(truth)]
                recalls[:, g, f] = np.mean(hits, axis=0)
        best = np.unravel_index(recalls.mean(axis=2).argmax(), recalls.shape[:2])
        return self.Cs[best[0]], self.gammas[best[1]]

    def decision_function(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        distances = _squared_distances(values, self.support_vectors_)
        kernel = np.exp(-self.best_params_["gamma"] * distances)
        margins = kernel @ self.dual_coef_ + self.intercept_
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = class_scores(self, X).argmax(axis=1)
        return self.classes_[winners]


def _squared_distances(a: Floats, b: Floats) -> Floats:
    return np.maximum((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T, 0)


def _solve(kernel: Floats, side: Mask, Cs: Sequence[float]) -> tuple[Floats, Floats]:
    """Give the dual coefficients and the intercept at each C."""
    dual, bias = np.zeros((len(Cs), len(side))), np.zeros(len(Cs))
    y = side.astype(int)
    weight = (len(y) / (2 * np.bincount(y, minlength=2)))[y]
    svc = SVC(kernel="precomputed", random_state=0)
    # The input is checked already, and at this size checks take longer than the fit.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for i, C in enumerate(Cs):
            svc.C = C
            svc.fit(kernel, y, sample_weight=weight)
            dual[i, svc.support_], bias[i] = svc.dual_coef_[0], svc.intercept_[0]
            if np.all(np.abs(dual[i]) < 0.999 * C * weight):
                dual[i:], bias[i:] = dual[i], bias[i]  # No bound binds, so no larger C matters.
                break
    return dual, bias
