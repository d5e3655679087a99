"""Estimators that follow scikit-learn's conventions, and the file that stores them."""

from fastvoice.models.cnn import TransitionCNN
from fastvoice.models.ensemble import TaskEnsemble
from fastvoice.models.file import Model
from fastvoice.models.network import SmallNetwork
from fastvoice.models.speaker_svm import SpeakerSVM
from fastvoice.models.svm import SearchedSVM

__all__ = ["Model", "SearchedSVM", "SmallNetwork", "SpeakerSVM", "TaskEnsemble", "TransitionCNN"]
