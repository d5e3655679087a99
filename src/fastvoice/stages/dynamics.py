"""Return times and fluctuations, pooled over any number of series.

The kernels are imported where they are first called, because loading Numba is slow.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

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
        from fastvoice.kernels.recurrence import count_returns

        count_returns(series, self._dimension, self._delay, radius, self.counts)

    def entropy(self) -> float:
        """Give the RPDE, from 0 to 1, or NaN if no point has returned."""
        seen = self.counts[self.counts > 0]
        if not len(seen):
            return math.nan
        total = seen.sum()
        return float((seen * np.log(total / seen)).sum() / (total * math.log(len(self.counts))))


class Fluctuations:
    """The fluctuation of the cumulative sum about a line, in windows of each of `scales`."""

    def __init__(self, scales: Iterable[int] = SCALES) -> None:
        self.scales = np.array(scales, dtype=np.int64)
        self._squares = np.zeros(len(self.scales))
        self._covered = np.zeros(len(self.scales), dtype=np.int64)

    def add(self, series: NDArray[np.floating], mean: float, level: float = 1.0) -> None:
        """Take in `(series - mean) / level`, for a finite, contiguous series."""
        from fastvoice.kernels.fluctuation import squared_residuals

        self._squares += squared_residuals(series, mean, self.scales) / level**2
        self._covered += len(series) - len(series) % self.scales

    def curve(self) -> NDArray[np.float64]:
        """Give the root mean square residual per scale, NaN where no window has fitted."""
        return np.sqrt(self._squares / np.where(self._covered, self._covered, np.nan))

    def exponent(self) -> float:
        """Give the slope of the curve on log axes, or NaN if it has a gap or touches zero."""
        curve = self.curve()
        if not curve.min() > 0:
            return math.nan
        log_scales = np.log(self.scales)
        log_scales -= log_scales.sum() / len(log_scales)
        return float(log_scales @ np.log(curve) / (log_scales @ log_scales))
