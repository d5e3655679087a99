"""Tapes that follow another at a new rate. Any chunking gives the same, aligned samples."""

from abc import ABC, abstractmethod
from functools import lru_cache
from math import ceil, gcd
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from fastvoice.dsp._dense import PANEL_WIDTH, aligned
from fastvoice.dsp._resample import filter_rows
from fastvoice.dsp.frames import RATE
from fastvoice.dsp.tape import Tape

Samples = NDArray[np.float32]

# A Kaiser-windowed sinc, nearly 80 dB down in its stopband. Its cutoff, which is soxr's, is a share
# of the lower rate, and its reach is in samples at that rate.
_CUTOFF, _KAISER_BETA = 0.4785, 8
_SHARP_REACH = 72  # Flat to 0.46, and stopped from 0.5.
_GENTLE_REACH = 32  # Flat to 0.44, and stopped from 0.52: enough for RPDE and DFA at 25 kHz.
# The filter's table grows with both sides of a row. One for 44,101 Hz would be vast.
_MOST_MADE, _MOST_TAKEN = 1000, 4000  # Enough for 11,025 Hz, and for 384 kHz.
_ROW = 128  # About as many outputs as a row should have.
_LEAST_MADE = 2500  # At once, for a set that reads frame by frame.
_NOTHING = np.empty(0, dtype=np.float32)


class _Design(NamedTuple):
    """The filter as a banded matrix, in the terms of `filter_rows`."""

    taken: int
    made: int
    weights: Samples
    firsts: NDArray[np.intp]
    places: NDArray[np.intp]


class Follower(Tape, ABC):
    @abstractmethod
    def catch_up(self, *, last: bool) -> None:
        """Reach as far as the source allows, which is to its end if it has had its `last`."""


class Polyphase(Follower):
    """Makes samples when they are read, and keeps only the latest: a set may read few of them.

    It is several times as fast as soxr, which also designs its filter again for every recording.
    """

    def __init__(self, source: Tape, rate: int) -> None:
        super().__init__(rate, _NOTHING)
        self._source = source
        self._design, self._before, self._span = _design(source.rate, rate)
        self._made_start, self._made = 0, _NOTHING

    def catch_up(self, *, last: bool) -> None:
        taken, made = self._design[:2]
        rows = (self._source.length + self._before - self._span) // taken + 1
        self.length = int(self._source.length * made / taken + 0.5) if last else max(rows, 0) * made

    def _recorded(self, start: int, stop: int) -> Samples:
        if not self._made_start <= start <= stop <= self._made_start + len(self._made):
            taken, made = self._design[:2]
            row = start // made
            ahead = min(start + _LEAST_MADE, self.length)
            rows, first = (max(stop, ahead) - 1) // made + 1 - row, row * taken - self._before
            samples = self._source.read(first, first + (rows - 1) * taken + self._span)
            self._made_start, self._made = row * made, filter_rows(samples, rows, *self._design)
        return self._made[start - self._made_start : stop - self._made_start]


class Kept(Follower):
    """Keeps all that another makes, for those who read it many times."""

    def __init__(self, maker: Polyphase, room: Samples) -> None:
        super().__init__(maker.rate, room)
        self._maker = maker

    def catch_up(self, *, last: bool) -> None:
        self._maker.catch_up(last=last)
        self.append(self._maker.read(self.length, self._maker.length))


class Soxr(Follower):
    def __init__(self, source: Tape, rate: int, room: Samples | None) -> None:
        super().__init__(rate, room)
        self._source, self._taken = source, 0
        self._stream = soxr.ResampleStream(source.rate, rate, 1)

    def catch_up(self, *, last: bool) -> None:
        start, self._taken = self._taken, self._source.length
        self.append(self._stream.resample_chunk(self._source.read(start, self._taken), last))


def follower(source: Tape, rate: int, room: Samples | None = None) -> Follower:
    """Follow `source` at another rate. Given `room`, all the samples are made once, and kept."""
    taken, made = _row_size(source.rate, rate)
    if made > _MOST_MADE or taken > _MOST_TAKEN:
        return Soxr(source, rate, room)
    return Polyphase(source, rate) if room is None else Kept(Polyphase(source, rate), room)


def _row_size(rate_in: int, rate_out: int) -> tuple[int, int]:
    """Give the samples that a row takes and makes, after which the filter's phases repeat."""
    phases = rate_out // gcd(rate_in, rate_out)
    made = phases * max(_ROW // phases, 1)
    return made * rate_in // rate_out, made


@lru_cache(maxsize=16)
def _design(rate_in: int, rate_out: int) -> tuple[_Design, int, int]:
    """Give the filter, the samples that a row reads before its own, and all that it reads."""
    taken, made = _row_size(rate_in, rate_out)
    stretch = max(rate_in / rate_out, 1)
    lower_reach = _SHARP_REACH if rate_out <= RATE else _GENTLE_REACH
    reach = ceil(lower_reach * stretch)
    # The last panel overlaps the one before it.
    places = np.minimum(np.arange(0, made, PANEL_WIDTH), made - PANEL_WIDTH)
    firsts = places * taken // made
    taps = 2 * reach + ceil(PANEL_WIDTH * taken / made)
    times = (places[:, None, None] + np.arange(PANEL_WIDTH)) * taken / made
    offsets = (firsts[:, None, None] + np.arange(1, taps + 1)[:, None] - reach - times) / stretch
    inside = np.maximum(1 - (offsets / lower_reach) ** 2, 0)
    weights = np.sinc(2 * _CUTOFF * offsets) * (np.i0(_KAISER_BETA * np.sqrt(inside)) - 1)
    weights /= weights.sum(axis=1, keepdims=True)  # So that a constant stays one.
    with_biases = aligned([np.pad(weights, [(0, 0), (0, 1), (0, 0)]).ravel()])
    design = _Design(taken, made, with_biases.reshape(len(places), -1), firsts, places)
    return design, reach - 1, int(firsts[-1]) + taps
