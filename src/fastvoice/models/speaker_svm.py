"""Classifying speakers, each from all of their rows at once."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fastvoice.models.foreign import class_scores, fit_weighted
from fastvoice.models.rows import (
    Floats,
    Indices,
    Keys,
    Names,
    Rows,
    Scaler,
    combine,
    equal_shares,
    first_rows,
    group_means,
    group_sums,
    rows_by,
    without_keys,
)
from fastvoice.models.svm import SearchedSVM


class SpeakerSVM(ClassifierMixin, BaseEstimator):
    """Classify speakers from all their rows at once.

    `X` is a DataFrame of features that may also hold the columns `speaker`, `visit`, `task` and
    `sex`, or else a plain array. Features are standardised within each task and averaged per
    speaker, first over takes and then over tasks. What is missing counts as the training mean,
    and an unseen task is standardised by all training rows. Each row gets its visit's result.

    Parameters
    ----------
    svm : scikit-learn classifier, optional
        What classifies those averages; by default, `SearchedSVM`, as in [1]_. Any other gets
        weights by which each speaker counts once, if it takes `sample_weight`.

    References
    ----------
    .. [1] Arias-Vergara, Vásquez-Correa, Orozco-Arroyave, Klumpp and Nöth (2018), Unobtrusive
       monitoring of speech impairments of Parkinson's disease patients through mobile devices.

    Examples
    --------
    >>> from fastvoice.models import SpeakerSVM
    >>> X = pd.DataFrame({"speaker": np.arange(24) // 2, "rpde": np.linspace(0.2, 0.8, 24)})
    >>> svm = SpeakerSVM().fit(X, np.where(X["speaker"] < 6, "HC", "PD"))
    >>> print(svm.predict(pd.DataFrame({"speaker": "new", "rpde": [0.45, 0.8]})))
    ['PD' 'PD']
    """

    def __init__(self, svm: BaseEstimator | None = None) -> None:
        self.svm = svm

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Rows, y: ArrayLike) -> Self:
        values, labels = validate_data(
            self, without_keys(X), y, dtype=float, ensure_all_finite="allow-nan"
        )
        keys = Keys.of(X, len(labels))
        self.task_scalers_ = {
            task: Scaler.of(values[rows]) for task, rows in rows_by(keys.task).items()
        } | {"": Scaler.of(values)}
        visit_of_take = keys.visit[first_rows(combine(keys.visit, keys.task))]
        self.usual_tasks_ = float(np.median(np.bincount(visit_of_take)))
        case = combine(keys.speaker, labels)
        profiles, first = self._profiles(values, keys.task, case), first_rows(case)
        self.scaler_ = Scaler.of(profiles)
        inputs, speaker = self.scaler_(profiles), keys.speaker[first]
        svm = SearchedSVM() if self.svm is None else self.svm
        if isinstance(svm, SearchedSVM):
            self.svm_ = clone(svm).fit(inputs, labels[first], speaker)
            self.best_params_ = self.svm_.best_params_
        else:
            self.svm_ = fit_weighted(svm, inputs, labels[first], equal_shares(speaker))
        self.classes_ = self.svm_.classes_
        return self

    def _profiles(self, values: Floats, task: Names, case: Indices) -> Floats:
        scores = np.empty_like(values)
        for name, rows in rows_by(task).items():
            scores[rows] = self.task_scalers_.get(name, self.task_scalers_[""]).scores(values[rows])
        takes = combine(case, task)
        case = case[first_rows(takes)]
        sums, _ = group_sums(group_means(scores, takes), case)
        # An average over fewer tasks is noisier, and would lie far from every support vector.
        return sums / np.maximum(np.bincount(case), self.usual_tasks_)[:, None]

    def class_scores(self, X: Rows) -> Floats:
        """Give a column per class: the SVM's margin, or another classifier's probability."""
        check_is_fitted(self)
        values = validate_data(
            self, without_keys(X), dtype=float, reset=False, ensure_all_finite="allow-nan"
        )
        keys = Keys.of(X, len(values))
        profiles = self.scaler_(self._profiles(values, keys.task, keys.visit))
        return class_scores(self.svm_, profiles)[keys.visit]

    def decision_function(self, X: Rows) -> Floats:
        scores = self.class_scores(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores

    def predict(self, X: Rows) -> np.ndarray:
        winners = self.class_scores(X).argmax(axis=1)
        return self.classes_[winners]
