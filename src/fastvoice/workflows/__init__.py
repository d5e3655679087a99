"""Studies and predictions from end to end: from recordings or tables, to files."""

from fastvoice.workflows.corpora import Corpora, load_corpora
from fastvoice.workflows.output import save_study
from fastvoice.workflows.prediction import predict

__all__ = ["Corpora", "load_corpora", "predict", "save_study"]
