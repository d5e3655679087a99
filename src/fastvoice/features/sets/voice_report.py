"""The measures of Praat's voice report, and CPPS."""

from math import ceil, inf, log2, nan

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.dsp.glottal.cycles import glottal_cycles
from fastvoice.dsp.glottal.harmonicity import harmonics_to_noise
from fastvoice.dsp.glottal.perturbation import Perturbation, needs_cycles
from fastvoice.dsp.glottal.prominence import Prominence
from fastvoice.dsp.glottal.steady import steady_voice
from fastvoice.dsp.histogram import Histogram
from fastvoice.dsp.moments import MEAN, Moments
from fastvoice.dsp.speech.phonation import LongestPhonation
from fastvoice.features.base import Column, FeatureSet, Totals
from fastvoice.settings import Settings

_VOICED, _STEADY = "a voiced frame", "50 ms of unbroken voicing"


def _percent(name: str, meaning: str, cycles: int) -> Column:
    return Column(name, meaning, "%", needs_cycles(cycles))


COLUMNS = (
    _percent("jitter_local_pct", "Mean |T[i+1] - T[i]| / mean T, T being a glottal period", 3),
    Column("jitter_absolute_us", "Mean |T[i+1] - T[i]|", "microseconds", needs_cycles(3)),
    _percent("jitter_rap_pct", "Mean |T[i] - mean of T[i-1..i+1]| / mean T", 4),
    _percent("jitter_ppq5_pct", "Mean |T[i] - mean of T[i-2..i+2]| / mean T", 6),
    _percent("jitter_ddp_pct", "Mean |T[i+1] - 2 T[i] + T[i-1]| / mean T", 4),
    _percent("shimmer_local_pct", "Mean |A[i+1] - A[i]| / mean A, A being a cycle's amplitude", 2),
    Column("shimmer_db", "Mean |20 log10(A[i+1] / A[i])|", "dB", needs_cycles(2)),
    _percent("shimmer_apq3_pct", "Mean |A[i] - mean of A[i-1..i+1]| / mean A", 3),
    _percent("shimmer_apq5_pct", "Mean |A[i] - mean of A[i-2..i+2]| / mean A", 5),
    _percent("shimmer_apq11_pct", "Mean |A[i] - mean of A[i-5..i+5]| / mean A", 11),
    _percent("shimmer_dda_pct", "Mean |A[i+1] - 2 A[i] + A[i-1]| / mean A", 3),
    Column(
        "hnr_db",
        "Mean 10 log10(r / (1 - r)), r being the correlation of 17 ms with those a period later",
        "dB",
        _STEADY,
    ),
    Column(
        "cpps_db",
        "Mean height of the smoothed power cepstrum's peak above its straight trend",
        "dB",
        f"{_STEADY}, and the setting cpps left on",
    ),
    Column(
        "cpps_all_db",
        "The same over all frames from the first speech to the last, as published cut-offs are",
        "dB",
        "some speech, and the setting cpps left on",
    ),
    Column(
        "unmeasured_pct",
        "Share of the voice, rough stretches included, in which no cycle matches the next",
        "%",
        _STEADY,
    ),
    Column("pitch_median_hz", "Median F0 of the voiced frames", "Hz", _VOICED),
    Column("pitch_mean_hz", "Mean F0 of the voiced frames", "Hz", _VOICED),
    Column("pitch_sd_hz", "Standard deviation of F0", "Hz", "two voiced frames"),
    Column("pitch_min_hz", "Lowest F0", "Hz", _VOICED),
    Column("pitch_max_hz", "Highest F0", "Hz", _VOICED),
    Column("pitch_range_st", "12 log2(95th / 5th percentile of F0)", "semitones", _VOICED),
    Column(
        "voice_breaks",
        "Gaps in voicing that part two cycles by more than 1.25 / max(f0_min, 60 Hz)",
        "",
        _VOICED,
        "amount",
    ),
    Column("voice_breaks_pct", "Their length / the time from first to last voicing", "%", _VOICED),
    Column(
        "longest_phonation_s",
        "Longest voice with no gap as long as a pause: the maximum phonation time of a held vowel",
        "s",
        _VOICED,
        "amount",
    ),
)


class _Pitch:
    """Statistics of F0. Quantiles come from a histogram, and are right to half a cent."""

    BINS_PER_OCTAVE = 1200

    def __init__(self) -> None:
        self._moments, self._lowest, self._highest = Moments(), inf, 0.0
        self._cents = Histogram()  # Above 1 Hz.

    def add(self, f0: NDArray[np.float64]) -> None:
        self._moments.add(f0)
        self._lowest, self._highest = min(self._lowest, f0.min()), max(self._highest, f0.max())
        self._cents.add(np.rint(self.BINS_PER_OCTAVE * np.log2(f0)).astype(np.int32))

    def values(self) -> list[float]:
        if not self._highest:
            return [nan] * 6
        found = self._cents.at([ceil(self._cents.count * share) - 1 for share in (0.05, 0.5, 0.95)])
        lowest, highest = float(self._lowest), float(self._highest)
        low, median, high = (
            min(max(2 ** (cents / self.BINS_PER_OCTAVE), lowest), highest)
            for cents in found.tolist()
        )
        mean, sd = self._moments.mean_and_sd()
        return [median, mean, sd, lowest, highest, 12 * log2(high / low)]


class _Breaks:
    """Gaps between voiced runs, measured from the last cycle before to the first one after."""

    def __init__(self, f0_min: float) -> None:
        self._longest_period = 1.25 / max(f0_min, 60)
        self._count, self._seconds = 0, 0.0
        self._first = self._stop = nan  # The frames at which voicing began, and last ended.
        self._last_period = nan

    def add(self, batch: Batch) -> None:
        offset, runs = batch.frames.start, batch.voiced_runs
        last_f0 = batch.frames.f0[runs[:, 1] - 1].tolist()
        for (start, stop), f0 in zip((runs + offset).tolist(), last_f0, strict=True):
            gap = (start - self._stop) / FRAME_RATE + self._last_period
            if gap > self._longest_period and start > self._stop:
                self._count, self._seconds = self._count + 1, self._seconds + gap
            self._first = min(start, self._first)
            self._stop, self._last_period = stop, 1 / f0

    def values(self) -> list[float]:
        voicing = (self._stop - self._first) / FRAME_RATE
        return [float(self._count), 100 * self._seconds / voicing] if voicing > 0 else [nan, nan]


class VoiceReport(FeatureSet):
    revision = 2
    columns = COLUMNS

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._perturbation, self._hnr, self._cpps = Perturbation(), Moments(), Prominence()
        self._tried_s = self._unmeasured_s = 0.0
        self._pitch, self._breaks = _Pitch(), _Breaks(settings.f0_min)
        self._phonation = LongestPhonation(settings.min_pause)

    def add(self, batch: Batch) -> None:
        if self.settings.cpps:
            self._cpps.add(batch)
        if batch.tally.speech:
            self._add_unmeasured(batch)
            self._phonation.add(batch)
        if not len(batch.voiced_runs):
            return
        self._perturbation.add(batch)
        self._pitch.add(batch.frames.f0[batch.frames.voiced])
        self._breaks.add(batch)
        self._hnr.add(batch.shared(harmonics_to_noise))

    def _add_unmeasured(self, batch: Batch) -> None:
        voice, cycles = batch.shared(steady_voice), batch.shared(glottal_cycles)
        noise_s = np.count_nonzero(voice.usable & ~voice.pulsed) / FRAME_RATE
        spacing = cycles.times[1:] - cycles.times[:-1]
        chained = spacing > 0
        self._tried_s += noise_s + spacing[chained].sum()
        self._unmeasured_s += noise_s + spacing[chained & np.isnan(cycles.periods[:-1])].sum()

    def values(self, totals: Totals) -> list[float]:
        mean = {name: row[MEAN] for name, row in self._perturbation.functionals().items()}
        return [
            mean["jitter"],
            mean["jitter"] / 100 * mean["period"] * 1e6,
            mean["rap"],
            mean["ppq5"],
            3 * mean["rap"],
            mean["shimmer"],
            mean["shimmer_db"],
            mean["apq3"],
            mean["apq5"],
            mean["apq11"],
            3 * mean["apq3"],
            self._hnr.mean_and_sd()[MEAN],
            *self._cpps.values(),
            100 * self._unmeasured_s / self._tried_s if self._tried_s else nan,
            *self._pitch.values(),
            *self._breaks.values(),
            self._phonation.seconds(),
        ]
