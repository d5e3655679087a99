"""Fast, streaming voice measurements. Every name here loads its module on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from fastvoice.settings import Settings as Settings

_HOMES = {
    "Result": "result",
    "Settings": "settings",
    "Stream": "stream",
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
