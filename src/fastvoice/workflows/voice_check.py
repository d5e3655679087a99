"""Whether a pitched sound is a voice at all, which a model's own features cannot tell.

A fan's rumble has the jitter and the HNR of a hoarse vowel. But a voice passes through a vocal
tract, and no larynx holds a frequency as a string, an oscillator or the mains does.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.signal import find_peaks

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import HOP
from fastvoice.dsp.spectral.spectra import bin_frequencies, hann, steep_taper, transform
from fastvoice.features.base import Column, FeatureSet, Totals
from fastvoice.settings import Settings

# Over 500 real recordings, many of severe dysphonia, give at least 5.5 dB and 2.5 cents.
LEAST_RESONANCE_DB, LEAST_WANDER_CENTS = 3.0, 0.8

_STRETCH = 30  # Voiced frames that are judged together.
_SHORT, _LONG, _LATER = 512, 2048, 640  # Windows of 32 and 128 ms, and a step of 40 ms.
_HIGHEST_HZ, _NARROWEST_HZ = 5000, 250
_PARTIALS = 5


class VoiceCheck(FeatureSet):
    columns = (
        Column("resonance_db", "Height of the chief resonance above F0", "dB", role="amount"),
        Column("wander_cents", "Change of the strongest partials in 40 ms", "cents", role="amount"),
    )

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._stretches: list[tuple[float, float]] = []

    def add(self, batch: Batch) -> None:
        voiced, reach = np.flatnonzero(batch.frames.voiced), (_LONG + _LATER) // 2
        if not len(voiced):
            return
        samples = batch.audio(-reach, len(batch.frames) * HOP + reach)
        # A filter's edge would pass for a resonance.
        edge_hz = min(
            batch.source()[1] / 2, self.settings.band[1] if self.settings.band else np.inf
        )
        top_hz = min(0.85 * edge_hz, _HIGHEST_HZ)
        for frames in np.array_split(voiced, max(len(voiced) // _STRETCH, 1)):
            starts, f0 = frames * HOP, float(np.median(batch.frames.f0[frames]))
            resonance = _resonance_db(samples, starts + reach - _SHORT // 2, f0, top_hz)
            self._stretches.append((resonance, _wander_cents(samples, starts[::4])))

    def values(self, totals: Totals) -> list[float]:
        return list(np.median(self._stretches, axis=0)) if self._stretches else [np.nan, np.nan]


def without_other_sounds(table: pd.DataFrame) -> pd.DataFrame:
    """Fail the rows that `VoiceCheck` shows to hold no voice, and drop its columns."""
    table = table.copy()
    causes = {
        "not a voice: it has no resonance of a vocal tract, as with noise or hum": (
            table.pop("resonance_db") < LEAST_RESONANCE_DB
        ),
        "not a voice: its tones are perfectly steady, as in music or hum": (
            table.pop("wander_cents") < LEAST_WANDER_CENTS
        ),
    }
    for cause, rows in causes.items():
        table.loc[rows, ["status", "message"]] = "failed", cause
    return table


def _resonance_db(
    samples: NDArray[np.float32], starts: NDArray[np.intp], f0: float, top_hz: float
) -> float:
    """Give the prominence of the highest peak of the spectrum's envelope, other than F0's own."""
    hz = bin_frequencies(_SHORT)
    power = (np.abs(transform(samples, starts, hann(_SHORT).astype(np.float32))) ** 2).mean(axis=0)
    width = round(max(1.1 * f0, _NARROWEST_HZ) / hz[1])  # Wide enough to bridge the harmonics.
    envelope = uniform_filter1d(maximum_filter1d(10 * np.log10(power + 1e-20), width), width)
    envelope += 20 * np.log10(hz + hz[1])  # Undoes the tilt of a voice's source.
    peaks, found = find_peaks(envelope[hz < top_hz], prominence=0)
    return float(found["prominences"][hz[peaks] > f0 + width * hz[1] / 2].max(initial=0))


def _wander_cents(samples: NDArray[np.float32], starts: NDArray[np.intp]) -> float:
    """Give the median change in frequency of the strongest partials."""
    now, later = (
        np.log(np.abs(transform(samples, starts + step, steep_taper(_LONG))) + 1e-12)
        for step in (0, _LATER)
    )
    is_peak = (now[:, 1:-1] > now[:, :-2]) & (now[:, 1:-1] > now[:, 2:])
    bins = 1 + np.argsort(np.where(is_peak, now[:, 1:-1], -np.inf))[:, -_PARTIALS:]

    def frequency(levels: NDArray[np.float32]) -> NDArray[np.float64]:
        below, at, above = (np.take_along_axis(levels, bins + k, axis=1) for k in (-1, 0, 1))
        bend = np.minimum(below - 2 * at + above, -1e-6)
        return bins + ((below - above) / (2 * bend)).clip(-0.9, 0.9)

    return float(np.median(np.abs(1200 * np.log2(frequency(later) / frequency(now)))))
