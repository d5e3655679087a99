"""The band that a recording really holds, whatever rate it is stored at."""

from functools import cache
from math import nan

import numpy as np
from numpy.typing import NDArray

from fastvoice.stages.batches import Batch
from fastvoice.stages.frames import FRAME_RATE

_WINDOWS_PER_BATCH = 10
# A cliff is judged by the mean level below it, a gap for the filter's slope, and the mean above.
_LOWEST_HZ, _BELOW_HZ, _GAP_HZ, _ABOVE_HZ = 2400, 800, 1000, 1500
_CLIFF_DB = 30
# Where a telephone's band ends, a smaller fall counts if it lands on a floor with little ripple.
_STEP_DB, _FLAT_DB = 18, 2.6
_TELEPHONE_HZ, _TELEPHONE_SLOPE_HZ = 4000, 4500
_FOOT_DB = -62  # The mean above a cliff is at least this low,
_IMAGES_DB = -55  # and a plain resampler's images stay under this.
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
        spectra += 1e-18 * spectra.max() + 1e-300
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
    last = int((level > -_EMPTY_DB).nonzero()[0][-1])
    first, below, gap, above = (
        round(hz / bin_hz) for hz in (_LOWEST_HZ, _BELOW_HZ, _GAP_HZ, _ABOVE_HZ)
    )
    # What falls near the top is the recording's own anti-alias filter.
    sums = level[first : int(0.95 * len(level))].cumsum()
    places = len(sums) - below - gap - above
    if places <= 0:
        return last
    shelf = (sums[below : below + places] - sums[:places]) / below
    foot = (sums[-places:] - sums[below + gap : below + gap + places]) / above
    place = int((shelf - foot).argmax())
    top = first + place + below
    fall = shelf[place] - foot[place]
    beyond = level[top + gap :]
    if fall < _STEP_DB or foot[place] > _FOOT_DB or beyond.max() > _IMAGES_DB:
        return last
    edge = int((level[: top + gap] > shelf[place] - fall / 3).nonzero()[0][-1])
    if edge * bin_hz > _TELEPHONE_SLOPE_HZ:
        return min(edge, last) if fall >= _CLIFF_DB else last
    if fall < _CLIFF_DB and beyond[:above].std() > _FLAT_DB:
        return last
    return min(edge, last, int(_TELEPHONE_HZ / bin_hz))
