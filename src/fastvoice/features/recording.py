"""The quality of the recording, which every row carries."""

from math import isnan, log10, nan

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.conditions.background import BANDS_HZ, Background
from fastvoice.dsp.conditions.bandwidth import LongTermSpectrum
from fastvoice.dsp.conditions.clipping import NOTICEABLE_PCT, Clipping
from fastvoice.dsp.conditions.reverberation import Reverberation
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.features.base import Column, FeatureSet, Totals
from fastvoice.settings import Settings

_SHORTEST_S = 0.04
_LITTLE_VOICING_S = 0.3
_NOISY_DB = 15
_NARROWBAND_HZ = 5000
_GAP = "110 ms without speech or digital silence"

COLUMNS = tuple(
    Column(name, meaning, unit, needs, "recording")
    for name, meaning, unit, needs in (
        ("level_dbfs", "Mean power of the voiced frames", "dB re full scale", "a voiced frame"),
        ("snr_db", "Voiced power, less the background's, over the background's", "dB", _GAP),
        ("clipped_pct", "Samples that repeat an extreme, or pile up near one", "%", "a sample"),
        (
            "bandwidth_low_hz",
            "Lower limit of the signal; 0 unless `band` is set or the fundamental is cut off",
            "Hz",
            "45 ms of sound",
        ),
        ("bandwidth_high_hz", "Upper limit of the signal", "Hz", "45 ms of sound"),
        ("background_dbfs", "Median power outside speech", "dB re full scale", _GAP),
        *(
            (
                f"background_{low}_{high}_db",
                f"Share of {low}-{high} Hz in the power of the quietest frames outside speech",
                "dB",
                _GAP,
            )
            for low, high in BANDS_HZ
        ),
        (
            "reverberation_s",
            "Time to fall by 60 dB, at the rate of the voice's quicker falls",
            "s",
            "a voice that stops, and falls by 20 dB",
        ),
        ("excluded_s", "Time in other sound: hum, cues, noises and other talkers", "s", "nothing"),
    )
)


class Recording(FeatureSet):
    revision = 1
    columns = COLUMNS

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.spectrum, self._background = LongTermSpectrum(), Background()
        self._clipping, self._reverberation = Clipping(), Reverberation()
        self._voiced = self._excluded = self._doubted = 0
        self._voiced_power = 0.0

    def add(self, batch: Batch) -> None:
        self._voiced += batch.tally.voiced
        self._voiced_power += batch.tally.voiced_power
        self._excluded += batch.tally.excluded
        self._doubted += batch.tally.doubted
        for part in (self.spectrum, self._background, self._clipping, self._reverberation):
            part.add(batch)

    def totals(self) -> Totals:
        low, high = self.spectrum.band(self.settings.band)
        return Totals(self._voiced_power / self._voiced if self._voiced_power else nan, low, high)

    def values(self, totals: Totals) -> list[float]:
        return [
            10 * log10(totals.voiced_power),
            self._snr_db(totals),
            self._clipping.percent(),
            totals.low_hz,
            totals.high_hz,
            10 * log10(self._background.power()),
            *self._background.shape(),
            self._reverberation.seconds(),
            self._excluded / FRAME_RATE,
        ]

    def flags(self, totals: Totals) -> list[str]:
        if not self._clipping.samples:
            return ["no_samples"]
        if not self._clipping.range:
            return ["silent"]
        snr_db = self._snr_db(totals)
        if isnan(snr_db):  # With no pause to go by, noise still shows as a flat spectrum.
            snr_db = self.spectrum.limits().contrast_db()
        found = {
            "too_short": self._clipping.seconds < _SHORTEST_S,
            "no_voicing": not self._voiced,
            "little_voicing": 0 < self._voiced < _LITTLE_VOICING_S * FRAME_RATE,
            "clipped": self._clipping.percent() > NOTICEABLE_PCT,
            "noisy": self._voiced and snr_db < _NOISY_DB,
            "narrowband": self.spectrum.limits().high_hz < _NARROWBAND_HZ,
            "reverberant": self._reverberation.is_long(),
            "several_talkers": self._doubted,
        }
        return [flag for flag, raised in found.items() if raised]

    def _snr_db(self, totals: Totals) -> float:
        return 10 * log10(max(totals.voiced_power / self._background.power() - 1, 0.01))
