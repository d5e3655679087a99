"""Streaming summaries of tracks, in bounded memory: smoothing, percentiles, slopes, run lengths."""

from math import inf, nan

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._contours import smooth, swings
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.dsp.histogram import Percentiles
from fastvoice.dsp.moments import SD, Moments

HELD = 300 * FRAME_RATE  # Frames that a contour keeps before it sums them up.
_LEAST_SWING = 0.1  # Of the contour's range.


class Smoother:
    """Averages tracks over three frames. NaN stays NaN, and is left out of its neighbours."""

    def __init__(self, width: int) -> None:
        self._held = np.full((width, 1), nan)

    def push(self, tracks: NDArray[np.float64], *, last: bool) -> NDArray[np.float64]:
        """Take and give a row per track. The newest frame waits for the next, unless `last`."""
        joined = np.hstack([self._held, tracks, np.full((len(tracks), int(last)), nan)])
        self._held = joined[:, -2:].copy()
        return smooth(joined)


class Contour:
    """The percentiles of a track that is never negative, and the slopes of its rises and falls.

    A rise or a fall counts if it spans a tenth of the track's range. That is known only at the end,
    so past five minutes each five are judged by the range up to their own end. A step of more than
    `leap` between frames is a break, and belongs to neither.
    """

    def __init__(self, leap: float = inf) -> None:
        self._leap = leap
        self._held: list[NDArray[np.float64]] = []
        self._lowest, self._highest = inf, -inf
        self.percentiles, self._slopes = Percentiles(), Moments(2)

    def add(self, values: NDArray[np.float64]) -> None:
        self.percentiles.add(values)
        self._held.append(values.copy())
        if sum(map(len, self._held)) >= HELD:
            self._sum_up()

    def slopes(self) -> list[float]:
        """Give the mean and SD of the rises' steepness per second, and then of the falls'."""
        self._sum_up()
        return (FRAME_RATE * self._slopes.functionals()[: SD + 1]).T.ravel().tolist()

    def rises(self) -> float:
        self._sum_up()
        return float(self._slopes.count[0])

    def _sum_up(self) -> None:
        if not self._held:
            return
        track, self._held = np.concatenate(self._held), []
        known = track[track >= 0]
        if not len(known):
            return
        self._lowest = min(self._lowest, known.min())
        self._highest = max(self._highest, known.max())
        track[1:][np.abs(track[1:] - track[:-1]) > self._leap] = nan
        self._slopes.add(swings(track, _LEAST_SWING * (self._highest - self._lowest)))


class RunLengths:
    """The lengths in seconds of the runs of True in a mask that arrives in parts."""

    def __init__(self) -> None:
        self.seconds = Moments()
        self._open = 0  # Frames in the run that the last part ended on.

    def add(self, mask: NDArray[np.bool_], *, last: bool) -> None:
        gaps = np.concatenate([[-1 - self._open], (~mask).nonzero()[0], [len(mask)]])
        lengths = gaps[1:] - gaps[:-1] - 1
        if not last:
            lengths, self._open = lengths[:-1], int(lengths[-1])
        self.seconds.add(lengths[lengths > 0] / FRAME_RATE)
