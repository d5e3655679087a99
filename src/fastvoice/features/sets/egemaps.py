"""The 88 values of eGeMAPSv02 (Eyben et al. 2016), under openSMILE's names, order and units."""

from collections.abc import Iterator
from math import log10, nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import KIND, OTHER
from fastvoice.dsp.batches import Batch
from fastvoice.dsp.contours import Contour, RunLengths, Smoother
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.dsp.moments import SD, Moments
from fastvoice.features.base import Column, FeatureSet, Role, Totals
from fastvoice.settings import Settings

_ALL, _VOICED, _UNVOICED = range(3)  # The frames over which a descriptor is summed up.
_VOICE, _SOUND = "a voiced frame", "20 ms of audio"
_CYCLES, _STEADY = "3 glottal cycles in a row", "50 ms of unbroken voicing"
_H1 = f"{_VOICE}, and a band from below F0 to 5 kHz, which telephones lack"
_FORMANT = f"{_VOICE} in a wide enough band"
_CLEAR, _BOTH = "voice with clear harmonics", "both voiced and unvoiced sound"
_SHARES = (0.2, 0.5, 0.8)
# openSMILE calls a spectrum voiced if the 60 ms that begin with it are: 2 frames on.
_AHEAD = 2
_LEAP_ST = 2.0  # In one frame. One such jump of register would outweigh all the intonation.


class Descriptor(NamedTuple):
    """A smoothed track, whose columns' names begin with `stem`. Its level may follow `gain`."""

    stem: str
    track: str
    meaning: str
    unit: str = ""
    needs: str = _VOICE
    frames: int = _ALL
    gain: bool = False

    @property
    def role(self) -> Role:
        return "recording" if self.gain else "voice"

    def columns(self) -> Iterator[Column]:
        name, needs = f"{self.stem}_amean", self.needs
        yield Column(name, f"Mean {self.meaning}", self.unit, needs, self.role)
        if self.frames != _UNVOICED:
            needs = f"two frames with a value, and {_VOICE if self.gain else needs}"
            yield Column(f"{self.stem}_stddevNorm", f"SD / mean of {self.meaning}", "", needs)
        if self.track in _CONTOURS:
            yield from self._contour_columns()

    def _contour_columns(self) -> Iterator[Column]:
        stem, meaning, unit, role = self.stem, self.meaning, self.unit, self.role
        for share in _SHARES:
            title = f"{100 * share:.0f}th percentile of {meaning}"
            yield Column(f"{stem}_percentile{100 * share:.1f}", title, unit, self.needs, role)
        title = f"80th less 20th percentile of {meaning}"
        yield Column(f"{stem}_pctlrange0-2", title, unit, self.needs, role)
        for way, swing in (("Rising", "rise"), ("Falling", "fall")):
            for name, title, needs in (
                ("mean", "Mean", f"a {swing}"),
                ("stddev", "SD of the", f"two {swing}s"),
            ):
                yield Column(
                    f"{stem}_{name}{way}Slope",
                    f"{title} steepness of the {swing}s of {meaning}",
                    f"{unit or 1}/s",
                    f"{needs} of {meaning} by a tenth of its range",
                    role,
                )


def _formant(n: int) -> Iterator[Descriptor]:
    yield Descriptor(f"F{n}frequency_sma3nz", f"f{n}_hz", f"frequency of F{n}", "Hz", _FORMANT)
    yield Descriptor(f"F{n}bandwidth_sma3nz", f"b{n}_hz", f"bandwidth of F{n}", "Hz", _FORMANT)
    meaning = f"level of the harmonic nearest F{n}, less H1"
    yield Descriptor(f"F{n}amplitudeLogRelF0_sma3nz", f"f{n}_level_db", meaning, "dB", _H1)


def _spectral(frames: int) -> Iterator[Descriptor]:
    tag, where = ("V", "voiced") if frames == _VOICED else ("UV", "unvoiced")
    needs = _CLEAR if frames == _VOICED else _BOTH
    cepstra = [(f"mfcc{n}V", f"mfcc{n}", f"MFCC {n}", "") for n in range(1, 5)]
    for stem, track, meaning, unit in (
        (f"alphaRatio{tag}", "alpha_ratio_db", "alpha ratio", "dB"),
        (f"hammarbergIndex{tag}", "hammarberg_db", "Hammarberg index", "dB"),
        (f"slope{tag}0-500", "slope_0_500_db_per_hz", "slope over 0-500 Hz", "dB/Hz"),
        (f"slope{tag}500-1500", "slope_500_1500_db_per_hz", "slope over 500-1500 Hz", "dB/Hz"),
        (f"spectralFlux{tag}", "flux", "spectral flux", ""),
        *(cepstra if frames == _VOICED else ()),
    ):
        there = f"{meaning} of {where} frames"
        yield Descriptor(f"{stem}_sma3nz", track, there, unit, needs, frames, track == "flux")


_CONTOURS = ("f0_hz", "loudness")
DESCRIPTORS = (
    Descriptor("F0semitoneFrom27.5Hz_sma3nz", "f0_hz", "F0 above 27.5 Hz", "semitones"),
    Descriptor("loudness_sma3", "loudness", "loudness", "", _SOUND, gain=True),
    Descriptor("spectralFlux_sma3", "flux", "spectral flux", "", "30 ms of audio", gain=True),
    *(Descriptor(f"mfcc{n}_sma3", f"mfcc{n}", f"MFCC {n}") for n in range(1, 5)),
    Descriptor("jitterLocal_sma3nz", "jitter_local_pct", "jitter, as a fraction", "", _CYCLES),
    Descriptor("shimmerLocaldB_sma3nz", "shimmer_db", "shimmer", "dB", _CYCLES),
    Descriptor("HNRdBACF_sma3nz", "hnr_db", "harmonics-to-noise ratio", "dB", _STEADY),
    Descriptor("logRelF0-H1-H2_sma3nz", "h1_h2_uncorrected_db", "H1-H2", "dB", _H1),
    Descriptor("logRelF0-H1-A3_sma3nz", "h1_a3_uncorrected_db", "H1-A3", "dB", _H1),
    *(descriptor for n in (1, 2, 3) for descriptor in _formant(n)),
    *_spectral(_VOICED),
    *_spectral(_UNVOICED),
)
COLUMNS = (
    *(column for descriptor in DESCRIPTORS for column in descriptor.columns()),
    Column("loudnessPeaksPerSec", "Rises of loudness by a tenth of its range", "1/s", _VOICE),
    Column("VoicedSegmentsPerSec", "Runs of voiced frames", "1/s", _VOICE),
    Column("MeanVoicedSegmentLengthSec", "Mean length of the voiced runs", "s", _CLEAR),
    Column("StddevVoicedSegmentLengthSec", "SD of their length", "s", "two voiced runs"),
    Column("MeanUnvoicedSegmentLength", "Mean length of the unvoiced runs", "s", _BOTH),
    Column("StddevUnvoicedSegmentLength", "SD of their length", "s", "voice and two unvoiced runs"),
    Column("equivalentSoundLevel_dBp", "Mean power", "dB re full scale", "sound", "recording"),
)

_TRACKS = (*dict.fromkeys(descriptor.track for descriptor in DESCRIPTORS), "egemaps_voicing")
_VOICING = -1
_F0, _LOUDNESS, _JITTER = map(_TRACKS.index, (*_CONTOURS, "jitter_local_pct"))
_PLACES = [(one.frames, _TRACKS.index(one.track)) for one in DESCRIPTORS]


class Egemaps(FeatureSet):
    """Other talkers, cues and noises count towards nothing, not even time."""

    revision = 1
    columns = COLUMNS

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._smoother = Smoother(len(_TRACKS))
        self._run_smoother = Smoother(1)  # Smoothed twice, voicing has no runs of a frame.
        self._waiting = np.empty((0, len(_TRACKS)))
        self._moments = [Moments(len(_TRACKS)) for _ in (_ALL, _VOICED, _UNVOICED)]
        self._contours = {_F0: Contour(_LEAP_ST), _LOUDNESS: Contour()}
        self._voiced_runs, self._unvoiced_runs = RunLengths(), RunLengths()
        self._frames, self._power = 0, 0.0

    def add(self, batch: Batch) -> None:
        kept = batch.frames.values[:, KIND] != OTHER  # A pause that hums is still a pause.
        self._frames += int(np.count_nonzero(kept))
        self._power += float(batch.frames.power @ kept)

        tracks = np.array([batch.track(name) for name in _TRACKS])
        tracks[_F0] = 12 * np.log2(tracks[_F0] / 27.5)
        tracks[_JITTER] /= 100
        tracks[:, ~kept] = nan
        smoothed = self._smoother.push(tracks, last=batch.last)
        for index, contour in self._contours.items():
            contour.add(smoothed[index])
        [voicing] = self._run_smoother.push(smoothed[_VOICING:], last=batch.last)
        self._voiced_runs.add(voicing > 0, last=batch.last)
        self._unvoiced_runs.add(voicing <= 0, last=batch.last)
        self._add_rows(np.concatenate([self._waiting, smoothed.T]), last=batch.last)

    def _add_rows(self, rows: NDArray[np.float64], *, last: bool) -> None:
        """Sort the frames by the voicing `_AHEAD` frames on, for which the newest must wait."""
        ahead = np.arange(_AHEAD, len(rows) + _AHEAD * last)
        voiced = rows[:, _VOICING].take(ahead, mode="clip") > 0
        rows, self._waiting = rows[: len(ahead)], rows[len(ahead) :].copy()
        self._moments[_ALL].add(rows)
        self._moments[_VOICED].add(rows[voiced])
        self._moments[_UNVOICED].add(rows[~voiced])

    def values(self, totals: Totals) -> list[float]:
        summaries = [moments.functionals()[: SD + 1].T.tolist() for moments in self._moments]
        values = []
        for frames, index in _PLACES:
            mean, sd = summaries[frames][index]
            values += [mean] if frames == _UNVOICED else [mean, sd / (mean or nan)]
            if contour := self._contours.get(index):
                low, median, high = contour.percentiles.at(_SHARES)
                values += [low, median, high, high - low, *contour.slopes()]
        seconds = self._frames / FRAME_RATE or nan
        voiced, unvoiced = self._voiced_runs.seconds, self._unvoiced_runs.seconds
        values += [self._contours[_LOUDNESS].rises() / seconds, voiced.count[0] / seconds]
        values += [*voiced.mean_and_sd(), *unvoiced.mean_and_sd()]
        values.append(10 * log10(self._power / self._frames) if self._power else nan)
        if self._moments[_ALL].count[_F0]:
            return values
        # A room's noise has a spectrum too, but it describes nobody.
        return [nan if c.role == "voice" else v for c, v in zip(COLUMNS, values, strict=True)]
