"""Fast, streaming voice measurements. Every name here loads its module on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from fastvoice.corpus import extract_corpus as extract_corpus
    from fastvoice.corpus import iter_corpus as iter_corpus
    from fastvoice.corpus.transformer import VoiceFeatures as VoiceFeatures
    from fastvoice.extraction import extract as extract
    from fastvoice.extraction import extract_windows as extract_windows
    from fastvoice.extraction import pitch as pitch
    from fastvoice.features.catalogue import catalogue as catalogue
    from fastvoice.result import Result as Result
    from fastvoice.series import dfa as dfa
    from fastvoice.series import fluctuation_curve as fluctuation_curve
    from fastvoice.series import recurrence_histogram as recurrence_histogram
    from fastvoice.series import rpde as rpde
    from fastvoice.settings import Settings as Settings
    from fastvoice.stream import Stream as Stream
    from fastvoice.transitions import transition_spectrograms as transition_spectrograms

_HOMES = {
    "Result": "result",
    "Settings": "settings",
    "Stream": "stream",
    "VoiceFeatures": "corpus.transformer",
    "catalogue": "features.catalogue",
    "dfa": "series",
    "enhance": "enhancement",
    "extract": "extraction",
    "extract_corpus": "corpus",
    "extract_windows": "extraction",
    "fluctuation_curve": "series",
    "iter_corpus": "corpus",
    "pitch": "extraction",
    "recurrence_histogram": "series",
    "rpde": "series",
    "transition_spectrograms": "transitions",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastvoice' has no attribute {name!r}")
    return getattr(import_module(f"fastvoice.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
