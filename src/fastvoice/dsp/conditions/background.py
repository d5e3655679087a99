"""What a recording holds where nobody speaks."""

from itertools import pairwise
from math import log10, nan

import numpy as np

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.conditions._quiet import highest_power, quiet_frames
from fastvoice.dsp.frames import HOP
from fastvoice.dsp.spectral.spectra import FilterBank, bin_frequencies, steep_taper

BANDS_HZ = tuple(pairwise((0, 250, 500, 1000, 2000, 4000, 8000)))
_SIZE = 512
_KEPT = 12
_NEEDED = 5
_DIGITAL = 1e-9  # So far below the loudest frame lies only what a filter or codec makes of zeros.
_HZ = bin_frequencies(_SIZE)
_BANK = FilterBank(steep_taper(_SIZE), np.array([(a <= _HZ) & (b > _HZ) for a, b in BANDS_HZ]))


class Background:
    """The typical power of the frames without speech or event, and the spectrum of the quietest."""

    def __init__(self) -> None:
        self._log_sum, self._count, self._loudest = 0.0, 0, 0.0
        self._quietest: list[tuple[float, list[float]]] = []  # A frame's power, and its bands'.

    def add(self, batch: Batch) -> None:
        rows = batch.frames.values
        self._loudest = max(self._loudest, highest_power(rows))
        if self._count and self._log_sum / self._count < log10(_DIGITAL * self._loudest):
            self._log_sum, self._count, self._quietest = 0.0, 0, []
        frames, powers = quiet_frames(rows, _DIGITAL * self._loudest)
        if not len(frames):
            return
        order = powers.argsort(kind="stable")
        self._log_sum += len(frames) * log10(powers[order[len(frames) // 2]])
        self._count += len(frames)
        if len(self._quietest) < _KEPT or powers[order[0]] < self._quietest[-1][0]:
            kept = order[:_KEPT]
            bands = _BANK(batch.audio(0, (len(rows) - 1) * HOP), frames[kept] * HOP - _SIZE // 2)
            found = zip(powers[kept].tolist(), bands.tolist(), strict=True)
            self._quietest = sorted([*self._quietest, *found])[:_KEPT]

    def power(self) -> float:
        return 10 ** (self._log_sum / self._count) if self._count >= _NEEDED else nan

    def shape(self) -> list[float]:
        """Give each band's share of the quietest frames' power, in dB."""
        if self._count < _NEEDED:
            return [nan] * len(BANDS_HZ)
        rows = (bands for _, bands in self._quietest)
        bands = [sum(band) + 1e-300 for band in zip(*rows, strict=True)]
        return [10 * log10(band / sum(bands)) for band in bands]
