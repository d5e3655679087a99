"""F1 to F3 by linear prediction over a chosen band (Makhoul's selective linear prediction).

The autocorrelation comes from the power spectrum below the ceiling, so nothing is resampled. The
window, the pre-emphasis and the choice of poles are those that Praat's manual gives for Burg.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import RATE, median
from fastvoice.dsp.spectral._lpc import lowest_formants
from fastvoice.dsp.spectral.spectra import (
    TELEPHONE_HZ,
    FilterBank,
    bin_frequencies,
    emphasis,
    emphasis_factor,
    widest_within,
)

LENGTH = 512  # The Gaussian window is under 1% of its peak outside these 32 ms.
VALUES = 6  # F1 to F3, then their bandwidths.
_SIGMA = 0.05 * RATE / np.sqrt(96)
_MARGIN_HZ = 50.0
_POLES = 10  # Five formants.
_LOW_EDGE_HZ, _HIGH_EDGE_HZ = 150.0, 300.0  # A band is continued from this much of each end.
# A narrow model ends this far along its poles' share of the ceiling. Higher merges the F1 and F2
# of a noisy /u/, and lower leaves a pole to spare, which is read as a formant.
_NARROW_SHARE = 0.935
# A higher voice comes from a shorter tract: the ceiling for a man, a woman and a child.
_PITCHES_HZ, _CEILINGS_HZ = (100.0, 120.0, 210.0, 260.0), (5000.0, 5150.0, 5950.0, 6300.0)
# A close back vowel's F1 and F2 lie together under mostly noise, and a lower ceiling parts them. A
# front vowel has fewer formants below the ceiling, and a higher one leaves no pole to spare.
_BACK_SHARE, _FRONT_SHARE = 0.84, 1.07
_SHARES = np.array([[1.0], [_BACK_SHARE], [_FRONT_SHARE]])
_BANDS_HZ = ((200.0, 550.0), (550.0, 1050.0), (1150.0, 3500.0), (1000.0, 1600.0), (1600.0, 3500.0))
_WEAK = 0.4  # One band's power over another's.


@dataclass(frozen=True)
class _Model:
    """An all-pole model of the spectrum up to `ceiling_hz`, read from `low_hz` to `high_hz`."""

    low_hz: float
    high_hz: float
    ceiling_hz: float
    poles: int

    def weights(self) -> NDArray[np.float64]:
        """Give the rows that turn a power spectrum into autocorrelations."""
        hz, rate = bin_frequencies(LENGTH), 2 * self.ceiling_hz
        # The samples were emphasised at 16 kHz, which is not quite the same as at the model's rate.
        gain = emphasis(hz, emphasis_factor(rate), rate) / emphasis(hz, emphasis_factor(RATE), RATE)
        gain *= np.clip((self.ceiling_hz - hz) / hz[1] + 0.5, 0, 1)
        gain[0] /= 2
        weights = gain * np.cos(2 * np.pi * np.outer(np.arange(self.poles + 1), hz) / rate)
        # Left empty, the bins outside the band would draw poles to its edges. So they borrow the
        # power just inside it: level above, and below falling as an emphasised spectrum does.
        below, above = hz < self.low_hz, hz > self.high_hz + hz[1] / 2
        weights[:, below] *= (hz[below] / self.low_hz) ** 2
        for outside, edge in (
            (below, ~below & (hz < self.low_hz + _LOW_EDGE_HZ)),
            (above, ~above & (hz > self.high_hz - _HIGH_EDGE_HZ)),
        ):
            weights[:, edge] += weights[:, outside].sum(axis=1, keepdims=True) / edge.sum()
            weights[:, outside] = 0
        return weights


class FormantAnalyser:
    """Fits each frame with a model. If it `adapts`, the model's ceiling follows the vowel."""

    def __init__(self, model: _Model, adapts: bool) -> None:
        offsets = np.arange(LENGTH) - (LENGTH - 1) / 2
        window = np.exp(-0.5 * (offsets / _SIGMA) ** 2) - np.exp(-0.5 * (LENGTH / 2 / _SIGMA) ** 2)
        weights = [model.weights()]
        if adapts:
            hz = bin_frequencies(LENGTH)
            tops = _BACK_SHARE * model.ceiling_hz, _FRONT_SHARE * model.ceiling_hz
            weights += [_Model(0.0, top, top, _POLES).weights() for top in tops]
            weights += [np.array([(low <= hz) & (hz < high) for low, high in _BANDS_HZ])]
        self._model, self._adapts = model, adapts
        self.is_narrow = model.high_hz <= TELEPHONE_HZ[1]
        self._bank = FilterBank(window, np.vstack(weights))

    def __call__(
        self, emphasised: NDArray[np.float32], starts: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Give the `VALUES` in Hz of the frame at each start."""
        lags = self._bank(emphasised, starts)
        lags, shares = _follow_the_vowel(lags) if self._adapts else (lags, 1.0)
        found, model = np.empty((len(starts), VALUES)), self._model
        lowest_formants(lags, model.ceiling_hz, _MARGIN_HZ, found)
        found *= shares
        return found


def _follow_the_vowel(sums: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the lags that suit each frame, and their share of the ceiling, as a column."""
    low, middle, high, gap, top = sums[:, -len(_BANDS_HZ) :].T.copy()
    weak = _WEAK * middle
    choice = ((high < weak) & (low > weak)).astype(np.intp)
    choice[(np.maximum(gap, middle) < _WEAK * top) & (low > middle)] = 2
    lags = sums[:, : -len(_BANDS_HZ)].reshape(len(sums), len(_SHARES), _POLES + 1)
    return lags[np.arange(len(sums)), choice], _SHARES[choice]


_analyser = lru_cache(maxsize=64)(FormantAnalyser)


def formant_analyser(
    ceiling_hz: float, band: tuple[float, float] = (0.0, RATE / 2), adapts: bool = False
) -> FormantAnalyser | None:
    """Choose a model for wideband, 8 kHz or telephone-band audio, if the band holds one.

    A model that spans an empty band spends poles on its edge, and reports them as formants.
    """
    spacing = ceiling_hz / _POLES
    fewer = min(_POLES, math.ceil(TELEPHONE_HZ[1] / spacing))
    narrow_hz = _NARROW_SHARE * fewer * spacing
    high_hz = min(narrow_hz, TELEPHONE_HZ[1])
    widest_hz = _FRONT_SHARE * ceiling_hz if adapts else ceiling_hz
    ranges_hz = (0.0, widest_hz), (0.0, high_hz), (TELEPHONE_HZ[0], high_hz)
    index = widest_within(ranges_hz, *band)
    if index is None:
        return None
    if index == 0:
        return _analyser(_Model(0.0, ceiling_hz, ceiling_hz, _POLES), adapts)
    return _analyser(_Model(*ranges_hz[index], narrow_hz, fewer), False)


def analyser_for(batch: Batch) -> FormantAnalyser | None:
    """Choose for a batch that has voiced frames. Unless a ceiling is set, its pitch gives one."""
    if (ceiling_hz := batch.settings.formant_ceiling) is not None:
        return formant_analyser(ceiling_hz, batch.band())
    fitting_hz = np.interp(median(batch.frames.f0), _PITCHES_HZ, _CEILINGS_HZ)
    return formant_analyser(round(float(fitting_hz), -2), batch.band(), adapts=True)
