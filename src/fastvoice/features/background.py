"""What a recording holds where nobody speaks."""

from math import nan

import numpy as np

from fastvoice.features.bandwidth import power_spectra
from fastvoice.stages.batches import Batch
from fastvoice.stages.frames import HOP, RATE

EDGES_HZ = (0, 250, 500, 1000, 2000, 4000, 8000)
_SIZE = 512
_KEPT = 12
_NEEDED = 5
_CLEARANCE = 3  # Frames kept clear of speech, digital silence and the ends of a batch.
_FIRST_BINS = np.array(EDGES_HZ[:-1]) * _SIZE // RATE


class Background:
    """The typical power of the frames outside speech, and the spectrum of the quietest."""

    def __init__(self) -> None:
        self._log_sum, self._count = 0.0, 0
        self._quietest: list[tuple[float, np.ndarray]] = []

    def add(self, batch: Batch) -> None:
        power = batch.frames.power
        usable = ~batch.frames.speech & (power > 0)
        if np.count_nonzero(usable) <= 2 * _CLEARANCE:
            return
        clear = np.convolve(usable, np.ones(2 * _CLEARANCE + 1), "same") > 2 * _CLEARANCE
        frames = clear.nonzero()[0]
        if not len(frames):
            return
        frames = frames[power[frames].argsort(kind="stable")]
        self._log_sum += len(frames) * np.log10(power[frames[len(frames) // 2]])
        self._count += len(frames)
        limit = self._quietest[-1][0] if len(self._quietest) == _KEPT else np.inf
        for frame in frames[:_KEPT].tolist():
            if power[frame] < limit:
                window = batch.audio(frame * HOP - _SIZE // 2, frame * HOP + _SIZE // 2)
                self._quietest.append((power[frame], window.copy()))
        self._quietest.sort(key=lambda kept: kept[0])
        del self._quietest[_KEPT:]

    def power(self) -> float:
        return float(10 ** (self._log_sum / self._count)) if self._count >= _NEEDED else nan

    def shape(self) -> list[float]:
        """Give each band's share of the quietest frames' power, in dB."""
        if self._count < _NEEDED:
            return [nan] * len(_FIRST_BINS)
        spectrum = np.add.reduce(power_spectra(np.array([kept[1] for kept in self._quietest])))
        bands = np.add.reduceat(spectrum, _FIRST_BINS) + 1e-300
        return (10 * np.log10(bands / bands.sum())).tolist()
