"""Errors that name their cause and its fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

# What other libraries call our options, where the spelling gives no hint.
_OUR_WORD = dict.fromkeys(["sr", "fs", "rate", "samplerate", "sampling_rate"], "sample_rate")


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> ValueError:
    """Make the error for a name that is not among `valid`, pointing to the nearest that is."""
    choices = list(valid)
    nearest = get_close_matches(_OUR_WORD.get(str(name), str(name)), choices, n=1, cutoff=0)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else "."
    listing = f" Choose from: {', '.join(choices)}." if 1 < len(choices) <= 12 else ""
    return ValueError(f"unknown {kind} {name!r}{hint}{listing}")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or fail with the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f'{purpose} needs the {extra} extra: pip install "fastvoice[{extra}]" '
            f'(from a clone: pip install ".[{extra}]")'
        ) from error
