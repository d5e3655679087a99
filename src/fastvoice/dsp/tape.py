"""The recent past of a signal, addressed by position in the recording."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.frames import FRAME_RATE

_SPARE_S = 11  # By which a tape grows past what it must hold.
_RESAMPLED_FROM = 30  # Frames before a sample that a resampler may read to make it.


class Tape:
    """Holds the samples that may still be read, in `room` for as long as that is enough."""

    def __init__(self, rate: int, room: NDArray[np.float32] | None = None) -> None:
        self.rate = rate
        self._buffer = np.empty(0, dtype=np.float32) if room is None else room
        self._origin = 0  # Position in the recording of the buffer's first sample.
        self._needed = 0
        self.length = 0

    def append(self, samples: NDArray[np.float32]) -> None:
        self.extend(len(samples))[:] = samples

    def extend(self, count: int) -> NDArray[np.float32]:
        """Give room for the next samples, which the caller fills."""
        if self.length - self._origin + count > len(self._buffer):
            kept = self._buffer[self._needed - self._origin : self.length - self._origin]
            size = len(kept) + count
            if size > len(self._buffer) - self.rate:  # A second to spare keeps moves rare.
                self._buffer = np.empty(size + _SPARE_S * self.rate, dtype=np.float32)
            self._buffer[: len(kept)] = kept
            self._origin = self._needed
        end = self.length - self._origin
        self.length += count
        return self._buffer[end : end + count]

    def release(self, position: int) -> None:
        """Promise that nothing before `position` will be read again."""
        self._needed = max(self._needed, min(position, self.length))

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        """Give samples `start:stop`, with zeros outside the recording.

        They are valid until the tape grows, and must not be written to.
        """
        first, last = max(start, 0), min(stop, self.length)
        if first >= last:
            return np.zeros(stop - start, dtype=np.float32)
        inside = self._recorded(first, last)
        if last - first == stop - start:
            return inside
        padded = np.zeros(stop - start, dtype=np.float32)
        padded[first - start : last - start] = inside
        return padded

    def _recorded(self, start: int, stop: int) -> NDArray[np.float32]:
        assert start >= self._needed, "these samples were released"
        return self._buffer[start - self._origin : stop - self._origin]


def rooms(rates: Sequence[int], seconds: int) -> list[NDArray[np.float32]]:
    """Make room for `seconds` at each rate. Pages cost nothing until they are used.

    They share one allocation, which the allocator keeps for the next recording. Several would be
    handed back to the system each time, and paging them in again takes a fifth of a measurement.
    """
    room = np.empty(seconds * sum(rates), dtype=np.float32)
    ends = zip(rates, accumulate(rates), strict=True)
    return [room[seconds * (end - rate) : seconds * end] for rate, end in ends]


class Tapes(NamedTuple):
    """The channel as it was recorded, after all filters, and then at each rate that sets read."""

    source: Tape
    filtered: Tape
    by_rate: dict[int, Tape]

    def release(self, frame: int) -> None:
        """Promise that nothing before the centre of `frame` will be read again."""
        for tape in {self.source, self.filtered, *self.by_rate.values()}:
            lead = _RESAMPLED_FROM if tape is self.filtered else 0
            tape.release((frame - lead) * tape.rate // FRAME_RATE)
