"""Ranks of a stream of values, in bounded memory."""

from collections.abc import Sequence
from math import ceil, floor, nan

import numpy as np
from numpy.typing import NDArray

_MOST_HELD = 30_000
_DROPPED_BITS = 12  # Of a float's 23, which leaves bins at most 0.05% wide.


class Histogram:
    """Counts whole numbers. A short recording's are only held, and sorted at the end."""

    def __init__(self) -> None:
        self.count = self._counted = 0
        self._held: list[NDArray[np.int32]] = []
        # Of each number in the first part that is held, once some have been counted.
        self._counts: NDArray[np.number] = np.empty(0)

    def add(self, bins: NDArray[np.int32]) -> None:
        self._held.append(bins)
        self.count += len(bins)
        if self.count - self._counted >= _MOST_HELD:
            self._count_up()

    def at(self, ranks: Sequence[int]) -> NDArray[np.int32]:
        """Give the numbers that would lie at `ranks`, counted from 0, if all were sorted."""
        if not self._counted:
            bins = np.concatenate(self._held)
            bins.sort()
            return bins.take(ranks)
        self._count_up()
        return self._held[0][self._counts.cumsum().searchsorted(ranks, side="right")]

    def _count_up(self) -> None:
        weights = np.concatenate([self._counts, np.ones(self.count - self._counted)])
        bins, places = np.unique(np.concatenate(self._held), return_inverse=True)
        self._held, self._counts, self._counted = [bins], np.bincount(places, weights), self.count


class Percentiles:
    """Those of values that are never negative, at any scale. NaN is missing."""

    def __init__(self) -> None:
        self._histogram = Histogram()

    def add(self, values: NDArray[np.float64]) -> None:
        # The leading bits of a positive float are a nearly logarithmic bin.
        bits = values[values >= 0].astype(np.float32).view(np.int32)
        self._histogram.add(bits + (1 << _DROPPED_BITS - 1) & -1 << _DROPPED_BITS)

    def at(self, shares: Sequence[float]) -> list[float]:
        """Interpolate between the values on either side of each share, from 0 to 1."""
        if not self._histogram.count:
            return [nan] * len(shares)
        ranks = [(self._histogram.count - 1) * share for share in shares]
        found = self._histogram.at([side(rank) for rank in ranks for side in (floor, ceil)])
        sides = zip(ranks, found.view(np.float32).reshape(-1, 2).tolist(), strict=True)
        return [lower + rank % 1 * (upper - lower) for rank, (lower, upper) in sides]
