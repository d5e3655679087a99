"""Fitting and asking an estimator of the user's, whatever it offers."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fastvoice.models.rows import Floats

_COMMITTEES = (StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor)


def fit_weighted(
    estimator: BaseEstimator, X: Floats, y: ArrayLike, weight: Floats
) -> BaseEstimator:
    """Fit a copy, with the rows' weights if it takes them."""
    keyword = _weight_keyword(estimator)
    with config_context(enable_metadata_routing=False):  # With it, weights need a request first.
        return clone(estimator).fit(X, y, **{keyword: weight} if keyword else {})


def _weight_keyword(estimator: BaseEstimator) -> str | None:
    """Name the keyword of `fit` by which weights reach the estimator that learns, if any does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        keyword = _weight_keyword(last)
        return keyword and f"{name}__{keyword}"
    if isinstance(estimator, GridSearchCV | RandomizedSearchCV):
        return _weight_keyword(estimator.estimator)
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        return _weight_keyword(estimator.regressor)
    learners = [estimator]
    if isinstance(estimator, _COMMITTEES):
        learners = [member for _, member in estimator.estimators if member != "drop"]
    takes_them = all(has_fit_parameter(learner, "sample_weight") for learner in learners)
    return "sample_weight" if takes_them else None


def class_scores(classifier: BaseEstimator, X: ArrayLike) -> Floats:
    """Give a column per class: its probability, or else its margin, or else 1 for the winner."""
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(X)
    if hasattr(classifier, "decision_function"):
        margins = classifier.decision_function(X)
        return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    return (classifier.predict(X)[:, None] == classifier.classes_).astype(float)
