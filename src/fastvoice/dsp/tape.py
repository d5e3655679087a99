"""The recent past of a signal, addressed by position in the recording."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.frames import FRAME_RATE

_USUAL_S = 22  # A batch, the stages' delay and a block. Pages cost nothing until they are written.


class Tape:
    """Holds the samples that some feature set may still read."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._buffer = np.empty(_USUAL_S * rate, dtype=np.float32)
        self._origin = 0  # Position in the recording of the buffer's first sample.
        self._needed = 0
        self.length = 0

    def append(self, samples: NDArray[np.float32]) -> None:
        if self.length - self._origin + len(samples) > len(self._buffer):
            kept = self._buffer[self._needed - self._origin : self.length - self._origin]
            size = len(kept) + len(samples)
            if size > len(self._buffer) - self.rate:  # A second to spare keeps moves rare.
                self._buffer = np.empty(size + _USUAL_S // 2 * self.rate, dtype=np.float32)
            self._buffer[: len(kept)] = kept
            self._origin = self._needed
        end = self.length - self._origin
        self._buffer[end : end + len(samples)] = samples
        self.length += len(samples)

    def release(self, position: int) -> None:
        """Promise that nothing before `position` will be read again."""
        self._needed = max(self._needed, min(position, self.length))

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        """Give samples `start:stop`, with zeros outside the recording.

        They are valid until the next `append`, and must not be written to.
        """
        first, last = max(start, 0), min(stop, self.length)
        if first >= last:
            return np.zeros(stop - start, dtype=np.float32)
        assert first >= self._needed, "these samples were released"
        inside = self._buffer[first - self._origin : last - self._origin]
        if len(inside) == stop - start:
            return inside
        padded = np.zeros(stop - start, dtype=np.float32)
        padded[first - start : last - start] = inside
        return padded


class Tapes(NamedTuple):
    """The channel as it was recorded, and after all filters at each rate that sets read."""

    source: Tape
    by_rate: dict[int, Tape]

    def release(self, frame: int) -> None:
        """Promise that nothing before the centre of `frame` will be read again."""
        for tape in (self.source, *self.by_rate.values()):
            tape.release(frame * tape.rate // FRAME_RATE)
