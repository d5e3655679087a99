"""Short-time spectra of chosen frames, and weighted sums of their power."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.frames import RATE
from fastvoice.dsp.spectral._spectra import difference, taper_frames, weigh_power

TELEPHONE_HZ = (300.0, 3400.0)

# An analysis may reach this far past the measured band, where a filter is still rolling off.
_SLACK_LOW_HZ, _SLACK_HIGH = 200.0, 0.88
_EMPHASIS_HZ = 50.0
BLOCK = 128  # Frames transformed at a time, so that they stay in the processor's cache.


def hann(length: int) -> NDArray[np.float64]:
    return np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2


def bin_frequencies(length: int) -> NDArray[np.float64]:
    """Give the frequency in Hz of each bin of a frame of `length` samples."""
    return np.linspace(0, RATE / 2, length // 2 + 1)


def emphasise(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Raise the spectrum by 6 dB an octave from 50 Hz."""
    return difference(samples, emphasis_factor(RATE))


def emphasis_factor(rate: float) -> float:
    """Give the factor with which `emphasis` rises from 50 Hz."""
    return math.exp(-2 * math.pi * _EMPHASIS_HZ / rate)


def emphasis(frequencies: NDArray[np.float64], factor: float, rate: float) -> NDArray[np.float64]:
    """Give the power gain of the filter `x[n] - factor * x[n - 1]`."""
    return 1 + factor**2 - 2 * factor * np.cos(2 * np.pi * frequencies / rate)


def widest_within(
    ranges_hz: Sequence[tuple[float, float]], low_hz: float, high_hz: float
) -> int | None:
    """Give the index of the first of `ranges_hz` that a measured band holds, if any."""
    for index, (low, high) in enumerate(ranges_hz):
        if low_hz <= low + _SLACK_LOW_HZ and high_hz >= _SLACK_HIGH * high:
            return index
    return None


def transform(
    samples: NDArray[np.float32], starts: NDArray[np.intp], window: NDArray[np.float32]
) -> NDArray[np.complexfloating]:
    """Give the spectrum of the frame at each of `starts`, without its DC, over its length."""
    frames = np.empty((len(starts), len(window)), dtype=np.float32)
    taper_frames(samples, starts, window, frames)
    # Unscaled, NumPy would transform in double precision, at half the speed.
    return np.fft.rfft(frames, norm="forward")


@cache
def steep_taper(length: int) -> NDArray[np.float32]:
    """Give a window whose sidelobes fall 30 dB an octave, to show a spectrum's empty parts."""
    return (hann(length) ** 2).astype(np.float32)


class FilterBank:
    """Sums the power spectrum of a frame with each row of `weights`, one weight per bin.

    The frame loses its DC offset first. Its bins are scaled to add up to its mean power.
    """

    def __init__(self, window: NDArray[np.floating], weights: NDArray[np.float64]) -> None:
        self._window = window.astype(np.float32)
        used = weights != 0
        starts, stops = used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)
        self._reach = np.column_stack([starts, stops])  # The bins that each row uses.
        self._weights = weights[:, : stops.max()] * (2 / np.mean(window**2, dtype=np.float64))

    def __call__(
        self, samples: NDArray[np.float32], starts: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Give one row of sums for the frame that begins at each of `starts`."""
        sums = np.empty((len(starts), len(self._weights)))
        for first in range(0, len(starts), BLOCK):
            spectra = transform(samples, starts[first : first + BLOCK], self._window).view("f4")
            weigh_power(spectra, self._weights, self._reach, sums[first : first + BLOCK])
        return sums
