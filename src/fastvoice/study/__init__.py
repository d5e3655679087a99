"""The two papers' studies on a table of features, validated on held-out speakers."""

from fastvoice.study.classification import classify
from fastvoice.study.folds import Validation
from fastvoice.study.outcome import Study
from fastvoice.study.prediction import predict_table
from fastvoice.study.regression import severity
from fastvoice.study.table import FeatureTable

__all__ = ["FeatureTable", "Study", "Validation", "classify", "predict_table", "severity"]
