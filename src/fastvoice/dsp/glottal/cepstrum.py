"""The smoothed cepstral peak prominence (CPPS) of each frame."""

from math import exp, pi

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import HOP, RATE, Frames
from fastvoice.dsp.glottal._cepstrum import CEPSTRUM_LENGTH, peak_prominences, take_logs
from fastvoice.dsp.glottal._cycles import MARGIN
from fastvoice.dsp.glottal.steady import SteadyVoice, steady_voice
from fastvoice.dsp.spectral._spectra import taper_frames
from fastvoice.dsp.spectral.spectra import emphasise

_WINDOW_LENGTH = RATE // 10
_GAUSSIAN = np.exp(-48 * np.linspace(-0.5, 0.5, _WINDOW_LENGTH + 2)[1:-1] ** 2) - exp(-12)
_WINDOW = _GAUSSIAN.astype(np.float32)
_EVENLY = np.ones_like(_WINDOW)  # A mean under the window would leave a first bin with no log.
_BINS = CEPSTRUM_LENGTH // 2 + 1  # Those up to 5 kHz.
_FRAMES_AT_ONCE = 64  # Their spectra fit in the processor's cache.
# In a band that the recording lacks, rounding errors would set the spectrum, and gain would move
# CPPS. A fixed pseudo-random noise, 90 dB below the voice, covers them.
_NOISE = np.arange(RATE) ** 2 * pi % 1 - 0.5
_DITHER = (1e-4 * _NOISE).astype(np.float32)


class CepstralPeaks:
    """Measures each frame once, when it is first asked for."""

    def __init__(self, voice: SteadyVoice) -> None:
        self._samples = emphasise(voice.samples)
        for first in range(0, len(self._samples), len(_DITHER)):
            second = self._samples[first : first + len(_DITHER)]
            second += _DITHER[: len(second)]
        self._periods = voice.periods * (CEPSTRUM_LENGTH / _WINDOW_LENGTH)
        self._heights = np.full(len(voice.periods), np.nan)

    def at(self, frames: NDArray[np.intp]) -> NDArray[np.float64]:
        """Give the prominence of `frames` in dB."""
        new = frames[np.isnan(self._heights[frames])]
        for first in range(0, len(new), _FRAMES_AT_ONCE):
            part = new[first : first + _FRAMES_AT_ONCE]
            self._heights[part] = self._measure(part)
        return self._heights[frames]

    def _measure(self, frames: NDArray[np.intp]) -> NDArray[np.float64]:
        tapered = np.empty((len(frames), _WINDOW_LENGTH), dtype=np.float32)
        starts = frames * HOP + (MARGIN - _WINDOW_LENGTH // 2)
        taper_frames(self._samples, starts, _WINDOW, tapered, _EVENLY)
        # NumPy stays in single precision only in the direction that it scales.
        spectra = np.fft.rfft(tapered, norm="forward")
        take_logs(spectra.view(np.float32))
        cepstra = np.fft.irfft(spectra[:, :_BINS])
        heights = np.empty(len(frames))
        peak_prominences(cepstra.astype(np.float32, copy=False), self._periods[frames], heights)
        return heights


def cepstral_peaks(batch: Batch) -> CepstralPeaks:
    """Prepare a batch. Call it through `Batch.shared`."""
    return CepstralPeaks(batch.shared(steady_voice))


def has_cepstrum(frames: Frames) -> NDArray[np.bool_]:
    """Mark the frames that are neither digital silence nor sound that was left out."""
    return ~frames.excluded & (frames.power > 0)


def cepstral_prominence(batch: Batch) -> NDArray[np.float64]:
    """Give the CPPS of each frame in dB."""
    track, frames = np.full(len(batch.frames), np.nan), has_cepstrum(batch.frames).nonzero()[0]
    track[frames] = batch.shared(cepstral_peaks).at(frames)
    return track
