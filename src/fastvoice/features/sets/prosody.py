"""The 13 prosodic measures of Arias-Vergara et al. (2018): pitch, energy and durations."""

from math import log10, nan

import numpy as np

from fastvoice.dsp._frames import runs
from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.dsp.moments import SD, Moments
from fastvoice.dsp.speech.held import HeldVowel
from fastvoice.features.base import Column, FeatureSet, Totals
from fastvoice.settings import Settings

_FRAME_MS = 1000 / FRAME_RATE
_RELATIVE = "dB re the mean voiced power"
_ONE, _TWO = "a voiced frame", "two voiced frames"
_SEGMENTS = "two voiced segments, not a held vowel"

COLUMNS = (
    Column("f0_mean_hz", "Mean F0 of the voiced frames", "Hz", _ONE),
    Column("f0_sd_hz", "Standard deviation of F0", "Hz", _TWO),
    Column("f0_sd_st", "Standard deviation of 12 log2(F0)", "semitones", _TWO),
    Column("f0_max_hz", "Highest F0", "Hz", _ONE),
    Column("energy_mean_db", "Mean level of the voiced frames", _RELATIVE, _ONE),
    Column("energy_sd_db", "Standard deviation of that level", "dB", _TWO),
    Column("energy_max_db", "Highest level held for three frames", _RELATIVE, "30 ms of voicing"),
    Column("voiced_rate_hz", "Voiced segments per second, first to last speech", "1/s", _SEGMENTS),
    Column("voiced_duration_mean_ms", "Mean length of the voiced segments", "ms", _SEGMENTS),
    Column("voiced_duration_sd_ms", "Standard deviation of that", "ms", _SEGMENTS),
    Column("pause_rate_hz", "Pauses per second, first to last speech", "1/s", "some speech"),
    Column("pause_duration_mean_ms", "Mean length of the silences inside speech", "ms", "a pause"),
    Column("pause_duration_sd_ms", "Standard deviation of that", "ms", "two pauses"),
)


class Prosody(FeatureSet):
    revision = 2
    columns = COLUMNS

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._contours = Moments(3)  # Of F0 in Hz and in semitones, and of the level in dB.
        self._segments, self._pauses = Moments(), Moments()  # Of lengths, in frames.
        self._highest_f0 = self._highest_power = 0.0
        self._recent_power = np.zeros(2)
        self._is_held = HeldVowel()
        self._unfinished = 0  # Frames of a voiced segment that the last batch cut.
        self._speech: tuple[int, int] | None = None  # From the first frame of it to the last.

    def add(self, batch: Batch) -> None:
        self._add_pauses(batch)
        self._add_highest_power(batch)
        if len(batch.voiced_runs):
            self._add_contours(batch)
            self._add_segments(batch)
            self._is_held.add(batch)

    def values(self, totals: Totals) -> list[float]:
        means, sds = self._contours.functionals()[: SD + 1].tolist()
        (mean_hz, _, mean_db), (sd_hz, sd_st, sd_db) = means, sds
        reference_db = 10 * log10(totals.voiced_power)
        highest_db = 10 * log10(self._highest_power or nan)
        values = [mean_hz, sd_hz, sd_st, self._highest_f0 or nan]
        values += [mean_db - reference_db, sd_db, highest_db - reference_db]
        seconds = (self._speech[1] - self._speech[0]) / FRAME_RATE if self._speech else nan
        if self._is_held or self._segments.count[0] < 2:  # They would be the recording's length.
            values += [nan, nan, nan]
        else:
            values += _rate_and_lengths(self._segments, seconds)
        return values + _rate_and_lengths(self._pauses, seconds)

    def _add_contours(self, batch: Batch) -> None:
        voiced = batch.frames.voiced
        f0, power = batch.frames.f0[voiced], batch.frames.power[voiced]
        power[power == 0] = nan
        self._contours.add(np.array([f0, 12 * np.log2(f0), 10 * np.log10(power)]).T)
        self._highest_f0 = max(self._highest_f0, f0.max())

    def _add_highest_power(self, batch: Batch) -> None:
        power = np.concatenate([self._recent_power, batch.frames.power * batch.frames.voiced])
        self._recent_power = power[-2:]
        held = np.minimum(np.minimum(power[2:], power[1:-1]), power[:-2])  # A click spans two.
        self._highest_power = max(self._highest_power, held.max())

    def _add_segments(self, batch: Batch) -> None:
        starts, stops = batch.voiced_runs.T
        lengths = stops - starts
        lengths[0] += self._unfinished
        self._unfinished = int(lengths[-1]) if batch.continues else 0
        self._segments.add(lengths[:-1] if batch.continues else lengths)

    def _add_pauses(self, batch: Batch) -> None:
        edges = (runs(batch.frames.speech) + batch.frames.start).ravel().tolist()
        if edges:
            edges = [*(self._speech or ()), *edges]  # Start, stop, start, stop...
            gaps = np.subtract(edges[2::2], edges[1:-1:2])
            self._pauses.add(gaps[gaps >= round(self.settings.min_pause * FRAME_RATE)])
            self._speech = edges[0], edges[-1]


def _rate_and_lengths(lengths: Moments, seconds: float) -> list[float]:
    mean, sd = lengths.mean_and_sd()
    return [float(lengths.count[0]) / seconds, mean * _FRAME_MS, sd * _FRAME_MS]
