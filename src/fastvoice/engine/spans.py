"""The parts of a recording that each get a row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import NamedTuple

_SHORTEST_WINDOW_S = 0.05
_SHORTEST_HOP_S = 0.01
_MOST_OVERLAP = 1000


class Span(NamedTuple):
    """A part of a recording, in seconds."""

    start_s: float
    end_s: float
    label: str = ""


@dataclass(frozen=True)
class Sliding:
    """Windows of `window` seconds every `hop` seconds, until the recording is covered."""

    window: float
    hop: float

    def __iter__(self) -> Iterator[Span]:
        for index in count():
            yield Span(round(index * self.hop, 9), round(index * self.hop + self.window, 9))


def sliding(window: float, hop: float | None = None) -> Sliding:
    """Check a window and a hop, which by default is the window."""
    if not _SHORTEST_WINDOW_S <= window < inf:
        raise ValueError(f"window={window!r} must be at least {_SHORTEST_WINDOW_S} seconds")
    shortest = max(_SHORTEST_HOP_S, window / _MOST_OVERLAP)
    if hop is not None and not shortest <= hop < inf:
        raise ValueError(f"hop={hop!r} must be at least {shortest:g} seconds for this window")
    return Sliding(float(window), float(window if hop is None else hop))
