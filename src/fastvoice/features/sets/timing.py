"""Rate and rhythm of syllables, for /pa-ta-ka/ tasks and for running speech."""

from math import isnan, nan, sqrt

import numpy as np

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.dsp.speech.held import HeldVowel
from fastvoice.dsp.speech.syllables import SyllableMarker
from fastvoice.features.base import Column, FeatureSet, Totals
from fastvoice.settings import Settings

_LONGEST_INTERVAL_S = 2.0  # A longer one is a break, not a slow syllable.
_ONE, _TIME, _INTERVAL, _RATE = _TERMS = range(4)  # What is kept of each interval.
_TWO = "two syllables, not a held vowel"
_RHYTHM = "four syllables at most 2 s apart, not a held vowel"

COLUMNS = (
    Column(
        "syllable_rate_hz",
        "Syllables per second from the first onset to the last, pauses included",
        "1/s",
        _TWO,
    ),
    Column("articulation_rate_hz", "Syllables per second of speech", "1/s", _TWO),
    Column(
        "syllable_interval_cv_pct",
        "Irregularity: SD of the intervals between onsets over their mean, breaks left out",
        "%",
        _RHYTHM,
    ),
    Column(
        "syllable_interval_npvi_pct",
        "Irregularity: mean difference of neighbouring intervals, each over their mean",
        "%",
        "three syllables in a row at most 2 s apart, not a held vowel",
    ),
    Column(
        "syllable_rate_drift_hz_per_s",
        "Least-squares slope of 1 / interval over time; negative when the speaker slows",
        "1/s²",
        _RHYTHM,
    ),
    Column("syllable_count", "Syllables found", "", "nothing", "amount"),
)


class Timing(FeatureSet):
    revision = 2
    columns = COLUMNS

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._marker, self._is_held = SyllableMarker(), HeldVowel()
        self._count = self._speech = 0
        self._first = self._last = self._last_interval = nan
        self._contrast, self._pairs = 0.0, 0  # Summed over pairs of neighbouring intervals.
        self._products = np.zeros((len(_TERMS), len(_TERMS)))  # Summed over the intervals.

    def add(self, batch: Batch) -> None:
        self._speech += batch.tally.speech
        self._is_held.add(batch)
        rows = []
        for onset in self._marker.push(batch).tolist():
            if not self._count:
                self._first = onset
            self._count += 1
            interval = onset - self._last
            if interval <= _LONGEST_INTERVAL_S:
                rows.append((1, onset - interval / 2 - self._first, interval, 1 / interval))
            else:
                interval = nan
            if not isnan(both := interval + self._last_interval):
                self._contrast += 2 * abs(interval - self._last_interval) / both
                self._pairs += 1
            self._last, self._last_interval = onset, interval
        if rows:
            table = np.array(rows)
            self._products += np.einsum("ij,ik->jk", table, table)

    def values(self, totals: Totals) -> list[float]:
        if self._is_held:  # Its swells are no syllables.
            return [nan, nan, nan, nan, nan, self._count]
        rate = articulation = irregularity = drift = nan
        if self._count >= 2:
            rate = (self._count - 1) / (self._last - self._first)
            articulation = self._count * FRAME_RATE / self._speech
        if (intervals := self._products[_ONE, _ONE]) >= 3:
            means = self._products[_ONE] / intervals
            covariance = self._products / intervals - np.outer(means, means)
            irregularity = 100 * sqrt(max(covariance[_INTERVAL, _INTERVAL], 0)) / means[_INTERVAL]
            drift = covariance[_TIME, _RATE] / covariance[_TIME, _TIME]
        npvi = 100 * self._contrast / self._pairs if self._pairs else nan
        return [rate, articulation, irregularity, npvi, drift, self._count]
