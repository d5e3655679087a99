"""Return times and fluctuations, pooled over any number of series."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.dynamics._summaries import entropy

# The parameters of Little's own driver, which are meant for 25 kHz and a peak of 1.
DIMENSION = 4
DELAY = 50
RADIUS = 0.2
MAX_PERIOD = 1000
SCALES = range(50, 200, 20)


class Recurrences:
    """`counts[T]` is the number of embedded points that first returned after `T` samples."""

    def __init__(
        self, dimension: int = DIMENSION, delay: int = DELAY, max_period: int = MAX_PERIOD
    ) -> None:
        self._dimension, self._delay = dimension, delay
        self.counts = np.zeros(max_period, dtype=np.int64)

    def add(self, series: NDArray[np.floating], radius: float) -> None:
        """Count the returns of a finite, contiguous series."""
        _kernels("recurrence").count_returns(
            series, self._dimension, self._delay, radius, self.counts
        )

    def entropy(self) -> float:
        """Give the RPDE, from 0 to 1, or NaN if no point has returned."""
        return entropy(self.counts) / math.log(len(self.counts))


class Fluctuations:
    """The fluctuation of the cumulative sum about a line, in windows of each of `scales`."""

    def __init__(self, scales: Iterable[int] = SCALES) -> None:
        self._lengths = tuple(scales)
        self.scales = np.array(self._lengths, dtype=np.int64)
        self._squares = np.zeros(len(self._lengths))
        self._covered = np.zeros(len(self._lengths), dtype=np.int64)

    def add(self, series: NDArray[np.floating], centre: float, level: float = 1.0) -> None:
        """Take in `series / level`. It is contiguous, and `centre` is a typical value of it."""
        _kernels("fluctuation").add_squared_residuals(
            series, centre, level**-2, self.scales, self._squares, self._covered
        )

    def curve(self) -> NDArray[np.float64]:
        """Give the root mean square residual per scale, NaN where no window has fitted."""
        return np.sqrt(self._squares / np.where(self._covered, self._covered, np.nan))

    def exponent(self) -> float:
        """Give the slope of the curve on log axes, or NaN if it has a gap or touches zero."""
        squares = self._squares.tolist()
        if not min(squares) > 0:
            return math.nan
        scales = zip(_slope_weights(self._lengths), squares, self._covered.tolist(), strict=True)
        return sum(weight * math.log(square / count) for weight, square, count in scales) / 2


@lru_cache(maxsize=4)
def _slope_weights(lengths: tuple[int, ...]) -> list[float]:
    logs = np.log(lengths) - np.log(lengths).mean()
    return (logs / np.square(logs).sum()).tolist()


@cache
def _kernels(name: str) -> ModuleType:
    """Import kernels when they are first called, because loading Numba is slow."""
    return import_module(f"fastvoice.dsp.dynamics._{name}")
