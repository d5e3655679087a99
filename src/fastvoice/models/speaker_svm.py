"""Classifying speakers, each from all of their rows at once."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from fastvoice.models.rows import (
    Floats,
    Indices,
    Keys,
    Scaler,
    combine,
    first_rows,
    group_means,
    group_sums,
    rows_by,
    without_keys,
)
from fastvoice.models.svm import SearchedSVM, class_scores


class SpeakerSVM(ClassifierMixin, BaseEstimator):
    """Classify speakers from all their rows at once.

    `X` is a DataFrame of features that may also hold the columns `speaker`, `visit`, `task` and
    `sex`, or else a plain array. Features are standardised within each task and averaged per
    speaker, first over takes and then over tasks. What is missing counts as the training mean,
    and an unseen task is standardised by all training rows. Each row gets its visit's result.

    Parameters
    ----------
    svm : the `SearchedSVM` that classifies those averages; None takes its defaults
    """

    def __init__(self, svm: SearchedSVM | None = None) -> None:
        self.svm = svm

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        values, y = validate_data(
            self, without_keys(X), y, dtype=float, ensure_all_finite="allow-nan"
        )
        keys = Keys.of(X, len(y))
        self.task_scalers_ = {
            task: Scaler.of(values[rows]) for task, rows in rows_by(keys.task).items()
        } | {"": Scaler.of(values)}
        visit_of_take = keys.visit[first_rows(combine(keys.visit, keys.task))]
        self.usual_tasks_ = float(np.median(np.bincount(visit_of_take)))
        case = combine(keys.speaker, y)
        profiles, first = self._profiles(values, keys.task, case), first_rows(case)
        self.scaler_ = Scaler.of(profiles)
        self.svm_ = SearchedSVM() if self.svm is None else clone(self.svm)
        self.svm_.fit(self.scaler_(profiles), y[first], keys.speaker[first])
        self.classes_, self.best_params_ = self.svm_.classes_, self.svm_.best_params_
        return self

    def _profiles(self, values: Floats, task: Any, case: Indices) -> Floats:
        scores = np.empty_like(values)
        for name, rows in rows_by(task).items():
            scores[rows] = self.task_scalers_.get(name, self.task_scalers_[""]).scores(values[rows])
        takes = combine(case, task)
        case = case[first_rows(takes)]
        sums, _ = group_sums(group_means(scores, takes), case)
        # An average over fewer tasks is noisier, and would lie far from every support vector.
        return sums / np.maximum(np.bincount(case), self.usual_tasks_)[:, None]

    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        values = validate_data(
            self, without_keys(X), dtype=float, reset=False, ensure_all_finite="allow-nan"
        )
        keys = Keys.of(X, len(values))
        profiles = self.scaler_(self._profiles(values, keys.task, keys.visit))
        return self.svm_.decision_function(profiles)[keys.visit]

    def predict(self, X: Any) -> Any:
        winners = class_scores(self.decision_function(X)).argmax(axis=1)
        return self.classes_[winners]
