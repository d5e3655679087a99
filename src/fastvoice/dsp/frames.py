"""The 10 ms grid that every track shares: frame `i` is centred at `i * 10 ms`."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, inf
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import CONFIDENCE, F0, KIND, POWER, SILENCE

RATE = 16_000
FRAME_RATE = 100
HOP = RATE // FRAME_RATE
FIELDS = F0, CONFIDENCE, POWER, KIND


@dataclass(frozen=True, slots=True)
class Frames:
    """Consecutive final frames, the first of which is frame `start` of the recording."""

    start: int
    values: NDArray[np.float32]  # A row per frame, and a column for each of `FIELDS`.

    @classmethod
    def empty(cls, start: int) -> Self:
        return cls(start, np.empty((0, len(FIELDS)), dtype=np.float32))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Concatenate consecutive parts, of which there is at least one."""
        if len(parts) == 1:
            return parts[0]
        return cls(parts[0].start, np.concatenate([part.values for part in parts]))

    def __len__(self) -> int:
        return len(self.values)

    def between(self, start: int, stop: int) -> Self:
        """Keep the frames whose index in the recording is in `range(start, stop)`."""
        first = min(max(start - self.start, 0), len(self))
        return type(self)(self.start + first, self.values[first : max(stop - self.start, 0)])

    @property
    def stop(self) -> int:
        return self.start + len(self.values)

    @property
    def times(self) -> NDArray[np.float64]:
        """Centre of each frame, in seconds."""
        return np.arange(self.start, self.stop) / FRAME_RATE

    @property
    def f0(self) -> NDArray[np.float64]:
        """Fundamental frequency in Hz, NaN where unvoiced."""
        return self.values[:, F0].astype(np.float64)

    @property
    def confidence(self) -> NDArray[np.float64]:
        """Probability of voicing, from 0 to 1."""
        return self.values[:, CONFIDENCE].astype(np.float64)

    @property
    def power(self) -> NDArray[np.float64]:
        """Variance of the 20 ms around each centre, with full scale at 1."""
        return self.values[:, POWER].astype(np.float64)

    @property
    def voiced(self) -> NDArray[np.bool_]:
        return self.values[:, F0] > 0

    @property
    def speech(self) -> NDArray[np.bool_]:
        """Whether each frame is speech, voiced or not."""
        return self.values[:, KIND] > SILENCE

    @property
    def excluded(self) -> NDArray[np.bool_]:
        """Whether each frame holds sound that was left out, as not the main talker's."""
        return self.values[:, KIND] < SILENCE


def frame_at(seconds: float) -> int:
    """Find the first frame that is centred at or after a time."""
    return max(ceil(seconds * FRAME_RATE - 1e-6), 0) if seconds < inf else sys.maxsize


def median(values: NDArray[np.floating]) -> float:
    """Give the upper median of those that are not NaN, ten times as fast as `np.nanmedian`."""
    return float(np.sort(values)[np.count_nonzero(values == values) // 2])
