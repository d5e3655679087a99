"""Spectrograms of voicing onsets and offsets: the input of the CNN."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import HOP, RATE
from fastvoice.dsp.spectral.spectra import FilterBank, bin_frequencies, hann
from fastvoice.dsp.speech.transitions import TransitionFinder
from fastvoice.engine.extraction import Source, measure
from fastvoice.options import takes_options
from fastvoice.settings import Options, Settings

REVISION = 1  # Of the spectrograms, as a set has one: a CNN reads only those of its own.

# Frames long enough to part the harmonics: the CNN finds roughness and breath between them.
_LENGTH, _STEP, _REACH = 512, 128, 1280  # 32 ms, 8 ms and 80 ms.
_BINS = 225  # To 7 kHz. Higher bins would show the anti-alias filter, and so the sample rate.
_FLOOR = 1e-8
_CENTRES = np.arange(-_REACH, _REACH - _LENGTH + 1, _STEP) + _LENGTH // 2
_BANK = FilterBank(hann(_LENGTH), np.eye(_BINS, _LENGTH // 2 + 1))


@dataclass(frozen=True)
class Transitions:
    """The onsets and offsets of a recording, in time order.

    Attributes
    ----------
    spectrograms : shaped (transitions, 225 frequencies, 17 lags), in dB relative to the mean power
        of that transition's frames, and never under -80
    times : of each border, in seconds
    kinds : "onset" or "offset"
    """

    spectrograms: NDArray[np.float32]
    times: NDArray[np.float64]
    kinds: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.times)

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """Of each row of a spectrogram, in Hz: 0 to 7000."""
        return bin_frequencies(_LENGTH)[:_BINS]

    @property
    def lags(self) -> NDArray[np.float64]:
        """From the border to the centre of each column, in seconds: -0.064 to 0.064."""
        return _CENTRES / RATE


@takes_options(Settings)
def transition_spectrograms(
    source: Source,
    sample_rate: int | None = None,
    *,
    start: float = 0.0,
    end: float | None = None,
    **options: Unpack[Options],
) -> Transitions:
    """Take the log STFT of the 80 ms either side of every voicing onset and offset.

    Frames are 32 ms long and 8 ms apart. A border too near an end of the recording is left out.

    Parameters
    ----------
    source : path, binary file object, or array of shape (frames,) or (frames, channels)
        As for `extract`.
    sample_rate : int, optional
        In Hz, for an array.
    start, end : float, optional
        The excerpt to read, in seconds.
    **options

    Returns
    -------
    Transitions
        Its `spectrograms` are in dB, shaped (transitions, 225 `frequencies`, 17 `lags`). Its
        `times` are in seconds, and its `kinds` are "onset" or "offset".

    References
    ----------
    The spectrograms are the input of the CNN of [1]_.

    .. [1] Arias-Vergara, Vásquez-Correa, Orozco-Arroyave, Klumpp and Nöth (2018), Unobtrusive
       monitoring of speech impairments of Parkinson's disease patients through mobile devices.

    Examples
    --------
    >>> take = simulate.vowel(1, silence=0.5, snr_db=50)
    >>> found = fv.transition_spectrograms(take.samples, take.sample_rate)
    >>> print(found.spectrograms.shape, found.kinds, found.times.round(1))
    (2, 225, 17) ['onset' 'offset'] [0.5 1.5]
    """
    settings = replace(Settings(**options), features="voicing")
    finder = TransitionFinder(_REACH)
    images = [np.empty((0, _BINS, len(_CENTRES)), dtype=np.float32)]
    positions: list[int] = []
    onsets: list[bool] = []

    def observe(batch: Batch) -> None:
        borders, are_onsets = finder.push(batch)
        if len(borders):
            first, last = batch.recorded()
            images.append(_spectrograms(batch.audio(first, last), borders - first))
            positions.extend(borders + batch.frames.start * HOP)
            onsets.extend(are_onsets)

    list(measure(source, sample_rate, settings, start=start, end=end, observer=observe))
    times = start + np.array(positions, dtype=np.float64) / RATE
    return Transitions(np.concatenate(images), times, np.where(onsets, "onset", "offset"))


def _spectrograms(samples: NDArray[np.float32], borders: NDArray[np.intp]) -> NDArray[np.float32]:
    starts = borders[:, None] + (_CENTRES - _LENGTH // 2)
    power = _BANK(samples, starts.ravel()).reshape(len(borders), len(_CENTRES), _BINS)
    level = power.sum(axis=(1, 2), keepdims=True) / len(_CENTRES)
    power /= np.where(level > 0, level, 1)
    relative = power.transpose(0, 2, 1).astype(np.float32, order="C")
    return 10 * np.log10(np.maximum(relative, _FLOOR))
