"""The band that a recording really holds, whatever rate it is stored at."""

from functools import cache
from math import nan

import numpy as np
from numpy.typing import NDArray

from fastvoice.stages.batches import Batch
from fastvoice.stages.frames import FRAME_RATE

_WINDOWS_PER_BATCH = 10
_LOWEST_CLIFF_HZ = 2800
_CLIFF_WIDTH_HZ = 450
_CLIFF_DB = 40  # No resonance falls this far within the width.
_SHELF_DB = 20  # A smaller fall counts too, if only a flat and very low floor follows.
_EMPTY_DB = 100
_MISSING_FUNDAMENTAL_DB = 35


@cache
def _taper(size: int) -> NDArray[np.float32]:
    return (np.hanning(size) ** 2).astype(np.float32)  # Its sidelobes fall 30 dB an octave.


def power_spectra(windows: NDArray[np.float32]) -> NDArray[np.float64]:
    """Give the power spectrum of each row, without its DC."""
    size = windows.shape[1]
    centred = windows - np.add.reduce(windows, axis=1, keepdims=True) / size
    return np.square(np.abs(np.fft.rfft(centred * _taper(size))), dtype=np.float64)


class LongTermSpectrum:
    """The mean dB spectrum of a few windows per batch; in dB, one click hardly moves it."""

    def __init__(self) -> None:
        self._sum: NDArray[np.float64] | float = 0.0
        self._count, self._rate, self._highest_f0 = 0, 0, 0.0
        self._of_speech = False

    def add(self, batch: Batch) -> None:
        samples, self._rate = batch.source()
        size = 1 << int(0.045 * self._rate).bit_length() - 1
        frames = batch.frames
        if len(samples) < size:
            return
        if len(batch.voiced_runs) and not self._of_speech:
            self._sum, self._count, self._of_speech = 0.0, 0, True
        sounding = frames.values[:, 2] > 0
        chosen = (sounding & frames.speech if self._of_speech else sounding).nonzero()[0]
        chosen = chosen[len(chosen) // (2 * _WINDOWS_PER_BATCH) :][
            :: len(chosen) // _WINDOWS_PER_BATCH + 1
        ]
        last = len(samples) - size
        centres = (frame * self._rate // FRAME_RATE for frame in chosen.tolist())
        starts = [min(max(centre - size // 2, 0), last) for centre in centres]
        if not starts:
            return
        spectra = power_spectra(np.array([samples[start : start + size] for start in starts]))
        spectra += 1e-14 * spectra.max() + 1e-300
        self._sum += np.add.reduce(np.log10(spectra))
        self._count += len(starts)
        self._highest_f0 = float(np.fmax.reduce(frames.f0[chosen], initial=self._highest_f0))

    def limits(self) -> tuple[float, float, float]:
        """Give the band's low and high edge in Hz, and how far it stands above its floor in dB."""
        if not self._count:
            return nan, nan, nan
        level = np.asarray(self._sum) * (10 / self._count)
        bin_hz = self._rate / 2 / (len(level) - 1)
        level -= level.max()
        high = _upper_edge(level, bin_hz)
        # Nothing lies below a voice's fundamental, so a low cut shows only where it removes that.
        low = int((level > -_MISSING_FUNDAMENTAL_DB).argmax()) * bin_hz
        inside = np.sort(level[: high + 1])
        contrast = 10 * np.log10((10 ** (inside / 10)).sum() / len(inside)) - inside[high // 5]
        return low if low > self._highest_f0 > 0 else 0.0, high * bin_hz, float(contrast)


def _upper_edge(level: NDArray[np.float64], bin_hz: float) -> int:
    """Find the bin at which a filter cuts the spectrum off, or else the last with any signal."""
    ceiling = np.maximum.accumulate(level[::-1])[::-1]  # Bridges the gaps between harmonics.
    last = int(np.count_nonzero(ceiling > -_EMPTY_DB)) - 1
    first, width = round(_LOWEST_CLIFF_HZ / bin_hz), round(_CLIFF_WIDTH_HZ / bin_hz)
    # A cliff that ends near the top is the recording's own anti-alias filter.
    reach = ceiling[first : int(0.95 * len(level))]
    falls = reach[:-width] - reach[width:] if len(reach) > width else np.zeros(1)
    top = first + int(falls.argmax())
    if falls.max() >= _SHELF_DB and top < last:
        foot = ceiling[top + width]
        floor = level[top + width : int(0.95 * len(level)) + 1].mean()
        if falls.max() >= _CLIFF_DB or (foot - floor < 8 and foot < -70):
            return int(np.count_nonzero(ceiling > (ceiling[top] + foot) / 2)) - 1
    return last
