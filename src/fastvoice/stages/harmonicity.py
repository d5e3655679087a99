"""How periodic each frame of voice is: harmonics-to-noise ratio and cepstral peak prominence."""

from math import exp, pi

import numpy as np
from numpy.typing import NDArray

from fastvoice.kernels import cepstrum
from fastvoice.kernels.cycles import MARGIN, periodicity
from fastvoice.stages.frames import HOP, RATE
from fastvoice.stages.steady import SteadyVoice

HNR_LIMIT_DB = 60.0  # Past it, the correlation is too close to 1 for single precision.
_HNR_WINDOW = RATE // 60
_WINDOW_LENGTH = RATE // 10
_WINDOW = np.exp(-48 * np.linspace(-0.5, 0.5, _WINDOW_LENGTH + 2)[1:-1] ** 2) - exp(-12)
_WINDOW = _WINDOW.astype(np.float32)
_EMPHASIS = exp(-2 * pi * 50 / RATE)
_BINS = cepstrum.CEPSTRUM_LENGTH // 2 + 1  # Those up to 5 kHz.
_FRAMES_AT_ONCE = 32  # Their spectra fit in the processor's cache.


def harmonics_to_noise(voice: SteadyVoice, frames: NDArray[np.intp]) -> NDArray[np.float64]:
    """Give the HNR of `frames` in dB, NaN for one that does not repeat at the tracker's period."""
    r = periodicity(voice.samples, voice.periods, frames, HOP, _HNR_WINDOW)
    r[r <= 0] = np.nan
    return 10 * np.log10(r / np.maximum(1 - r, r * 10 ** (-HNR_LIMIT_DB / 10)))


def cepstral_prominence(voice: SteadyVoice, frames: NDArray[np.intp]) -> NDArray[np.float64]:
    """Give the smoothed cepstral peak prominence of `frames` in dB."""
    prominences = np.empty(len(frames))
    starts = frames * HOP + (MARGIN - _WINDOW_LENGTH // 2)
    buffer = np.empty((min(len(frames), _FRAMES_AT_ONCE), _WINDOW_LENGTH), dtype=np.float32)
    for first in range(0, len(frames), _FRAMES_AT_ONCE):
        part = slice(first, first + _FRAMES_AT_ONCE)
        tapered = buffer[: len(starts[part])]
        cepstrum.cut_frames(voice.samples, starts[part], _WINDOW, _EMPHASIS, tapered)
        # NumPy stays in single precision only in the direction that it scales.
        levels = np.abs(np.fft.rfft(tapered, norm="forward")[:, :_BINS])
        levels += np.float32(1e-12)
        cepstra = np.fft.irfft(np.log(levels, out=levels).astype(np.complex64))
        cepstrum.peak_prominences(cepstra, prominences[part])
    return prominences
