"""How much of the speech is voiced (Sztaho et al. 2017, equation 1)."""

from math import nan

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.features.base import Column, FeatureSet, Totals

COLUMNS = (
    Column("voiced_ratio", "voiced_s / speech_s", "", "some speech"),
    Column("voiced_s", "Time in voiced frames", "s", "nothing", "amount"),
    Column(
        "speech_s",
        "Time in voiced frames, the sound joined to them, and gaps shorter than a pause",
        "s",
        "nothing",
        "amount",
    ),
)


class Voicing(FeatureSet):
    revision = 1
    columns = COLUMNS

    _voiced = _speech = 0

    def add(self, batch: Batch) -> None:
        self._voiced += batch.tally.voiced
        self._speech += batch.tally.speech

    def values(self, totals: Totals) -> list[float]:
        ratio = self._voiced / self._speech if self._speech else nan
        return [ratio, self._voiced / FRAME_RATE, self._speech / FRAME_RATE]
