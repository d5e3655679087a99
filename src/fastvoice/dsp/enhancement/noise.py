"""Find a sample of the background noise in a few seconds of short-time spectra."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.spectral.spectra import hann

Floats = NDArray[np.float32]

FIRST_FRAMES = 7  # They span the paper's 120 ms.
# In bins, which are about 31 Hz apart at every rate.
BAND_STARTS = (0, 4, 9, 16, 26, 38, 54, 76, 104, 140, 190, 256, 384, 512, 768)
VOICE_BANDS = slice(1, 11)
SMOOTHING = 5  # Frames over which a band's power is averaged.
QUIET_SHARE = 0.05
BAND_MARGIN = 3.0  # Power within this ratio of the quietest counts too, or noise would read low.
LEVEL_MARGIN_DB = 2.0
HUSH_DB = 15.0
LEAST_STEADY_FRAMES = 25
PROBES = 12
_TINY = 1e-37


@dataclass
class Stretch:
    """Frames that overlap by half: their samples, their spectra, and which hold any signal."""

    samples: Floats
    spectra: NDArray[np.complexfloating]
    live: NDArray[np.bool_]

    @cached_property
    def power(self) -> Floats:
        return np.square(np.abs(self.spectra))

    @cached_property
    def bands(self) -> Floats:
        return _bands(self.power)


def first_noise(stretches: Sequence[Stretch]) -> Floats:
    """Give the mean power of the first frames, whatever they hold."""
    return np.concatenate([s.power[s.live] for s in stretches])[:FIRST_FRAMES].mean(axis=0)


def quietest_noise(stretches: Sequence[Stretch]) -> Floats | None:
    """Give the mean power of the quietest frames, or None if they are a voice."""
    live = np.flatnonzero(np.concatenate([s.live for s in stretches]))
    bands = np.concatenate([s.bands for s in stretches])[live]
    power = np.concatenate([s.power for s in stretches])[live]
    hushed = _hushed_opening(bands)
    for start in (hushed, 0) if hushed else (0,):
        noise = _quietest_per_band(power[start:], bands[start:])
        if not _is_voice(noise, stretches, live[start:], bands[start:]):
            return noise
    return None


def _hushed_opening(bands: Floats) -> int:
    """Count the first frames if, like dithered zeros, they lie far below a steady floor."""
    levels_db = 10 * np.log10(bands[:, VOICE_BANDS] + _TINY).mean(axis=1)
    hushed = np.flatnonzero(levels_db < _floor(levels_db) + HUSH_DB)
    rest = levels_db[len(hushed) + 2 :]
    if hushed[-1] >= len(hushed) or len(rest) < LEAST_STEADY_FRAMES:
        return 0
    steady = np.count_nonzero(rest <= _floor(rest) + LEVEL_MARGIN_DB)
    return len(hushed) + 2 if steady >= LEAST_STEADY_FRAMES else 0


def _quietest_per_band(power: Floats, bands: Floats) -> Floats:
    """Fluent speech may never pause, but each band does, so each picks its own frames."""
    around = np.arange(len(bands)) + np.arange(SMOOTHING)[:, None] - SMOOTHING // 2
    smooth = bands.take(around, axis=0, mode="clip").sum(axis=0)
    picked = smooth <= BAND_MARGIN * _floor(smooth)
    widths = np.diff(_band_edges(power.shape[1]))
    weights = (picked / picked.sum(axis=0)).astype(np.float32).repeat(widths, axis=1)
    return np.einsum("fb,fb->b", power, weights)


def _is_voice(
    noise: Floats, stretches: Sequence[Stretch], frames: NDArray[np.intp], bands: Floats
) -> bool:
    """Whether the frames that would be removed, if this were the `noise`, are too periodic."""
    totals = bands[:, VOICE_BANDS].sum(axis=1)
    level = float(_bands(noise)[VOICE_BANDS].sum()) + _TINY
    loudest = float(np.sort(totals)[3 * len(totals) // 4 :].mean()) + _TINY
    # The further the loudest frames stand above them, the likelier they are other voices or hum.
    allowed = 0.16 + 0.015 * 10 * math.log10(loudest / level)
    removed = frames[totals <= max(2 * level, totals.min())]
    return allowed < 0.9 and _periodicity(stretches, removed) > allowed


def _floor(values: Floats) -> Floats:
    return np.sort(values, axis=0)[int(QUIET_SHARE * len(values))]


def _periodicity(stretches: Sequence[Stretch], frames: NDArray[np.intp]) -> float:
    """Measure how voiced some of `frames` are: about 0.1 for noise and 0.7 for a vowel.

    It is the median height of a peak at 60 to 500 Hz in the autocorrelation of 64 ms. Taking that
    from magnitudes below 2 kHz, not from powers, stops a resonance from passing for a pitch.
    """
    count, hop = len(stretches[0].live), stretches[0].spectra.shape[1] - 1
    probes = np.empty((PROBES, 4 * hop), dtype=np.float32)
    for row, frame in enumerate(frames[np.arange(PROBES) * len(frames) // PROBES].tolist()):
        start = min(max(frame % count - 1, 0), count - 3) * hop
        probes[row] = stretches[frame // count].samples[start : start + 4 * hop]
    probes -= probes.mean(axis=1, keepdims=True)
    probes *= sine_window(4 * hop)
    magnitudes = np.abs(np.fft.rfft(probes, norm="forward")[:, :129])
    magnitudes[:, :4] = 0
    correlation = np.fft.irfft(magnitudes, 512)  # Lags are in steps of 1/8 ms.
    peaks = correlation[:, 16:134].max(axis=1) / (correlation[:, 0] + _TINY)
    return float(np.sort(peaks)[PROBES // 2])


@cache
def sine_window(length: int) -> Floats:
    return np.sqrt(hann(length)).astype(np.float32)


def _bands(power: Floats) -> Floats:
    return np.add.reduceat(power, _band_edges(power.shape[-1])[:-1], axis=-1)


@cache
def _band_edges(bins: int) -> NDArray[np.intp]:
    return np.array([*(start for start in BAND_STARTS if start < 0.9 * bins), bins])
