"""The frames that are being judged, and the questions that need their audio."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import F0, KIND, POWER, SILENCE
from fastvoice.dsp.frames import HOP, RATE, Frames
from fastvoice.dsp.glottal._correlation import periodicity
from fastvoice.dsp.scene._sounds import Turn, envelope
from fastvoice.dsp.spectral.spectra import bin_frequencies, hann, transform
from fastvoice.dsp.speech._detector import Detector
from fastvoice.dsp.tape import Tape

TONE = 0.02  # The most `unsteadiness` of a tone. Only the steadiest voices touch 0.03.
NOISY_TONE = 0.45  # That of a tone that hardly stands clear of the noise.
VOCAL_TRACT_DB = 4.5  # The least `resonance_db` of what came through a mouth.

_LONG_WINDOW, _SHORT_WINDOW = hann(1024).astype(np.float32), hann(512).astype(np.float32)
_REACH = 5  # Frames beyond a sound that a correlation reads.
_DETECTED_AHEAD = 300  # Frames past the horizon: more than the detector's longest delay.
_NEAR_PEAK, _PURE = 1.7, 4e-3  # A ratio of frequencies, and the share of power beyond it.
_THREE = np.arange(3)
_STEP_LIMITS = HOP, 8 * HOP  # Between the three spectra that show a tone.
_WINDOW = hann(256).astype(np.float32)
_WINDOWS = 24  # That show a timbre.
_DEPTH = 1e-6  # Below its highest, from which a spectrum shows only the channel.
_STRETCHES = 5  # The most, of 70 ms, that show resonances.
_HZ = bin_frequencies(len(_WINDOW))
_BASS, _FORMANTS = (_HZ > 0) & (_HZ <= 250), (_HZ >= 370) & (_HZ <= 3400)
_SLOPE = np.log(_HZ[_FORMANTS]) - np.log(_HZ[_FORMANTS]).mean()
_SLOPE /= np.linalg.norm(_SLOPE)
_BAND_STARTS = np.unique(np.geomspace(2, 110, 22).round().astype(int))  # In bins, up to 6.9 kHz.


class Timbre(NamedTuple):
    """The shape of a voice's spectrum, in dB."""

    mean_db: NDArray[np.float64]
    spread_db: float  # Of single spectra about the mean.

    def distance(self, other: "Timbre") -> float:
        """Measure in spreads how far another is: about 0.5 for one talker at one task.

        The slope does not count, since it changes with effort.
        """
        return float(_ripple(other.mean_db - self.mean_db)) / max(self.spread_db, 3.5)


class View:
    """A copy of some frames, to be marked. Places count from the first of them.

    Sounds that start from `horizon` on will be in a later view, so need not be listened to.
    """

    def __init__(self, frames: Frames, tape: Tape, horizon: int) -> None:
        self.horizon = horizon
        self.start, self.rows, self._tape = frames.start, frames.values.copy(), tape
        self.f0, self.power, self.kind = (self.rows[:, field] for field in (F0, POWER, KIND))
        self.envelope = envelope(self.rows)
        self.hoarse = np.zeros(len(self.rows), dtype=bool)  # Where the voice has no pitch.

    def floor(self, start: int, stop: int) -> float:
        """Give the power of the quietest 50 ms, digital silence and fades at the ends aside."""
        inner = slice(max(start, 3), min(stop, len(self.power) - 3))
        return float(self.envelope[inner].min(where=self.power[inner] > 0, initial=inf))

    @cached_property
    def background(self) -> float:
        """The power under which a twentieth of the frames lie, digital silence aside."""
        heard = self.envelope[self.power > 0]
        return float(np.partition(heard, len(heard) // 20)[len(heard) // 20])

    def audio(self, start: int, stop: int) -> NDArray[np.float32]:
        """Give samples, where 0 is the centre of the first frame."""
        return self._tape.read(self.start * HOP + start, self.start * HOP + stop)

    def whole_audio(self) -> NDArray[np.float32]:
        return self.audio(0, min(len(self.rows) * HOP, self._tape.length - self.start * HOP))

    def exclude(self, start: int, stop: int, kind: int) -> None:
        where = slice(max(start, 0), stop)
        self.f0[where], self.kind[where] = np.nan, kind

    def detect_again(self, min_pause: int) -> None:
        """Drop the speech that the detector heard only because it took other sound for a voice.

        That sound had set its idea of the voice's level, against which echo is left out.
        """
        count = min(len(self.rows), self.horizon + _DETECTED_AHEAD)
        kind, detector = self.kind[:count], Detector(min_pause)
        pitch = np.zeros((count, 2), dtype=np.float32)
        pitch[:, 0] = (kind > SILENCE) & ((self.f0[:count] > 0) | self.hoarse[:count])
        again = np.empty((count + detector.lag, self.rows.shape[1]), dtype=np.float32)
        detector.push(self.audio(-1, count * HOP), pitch, again, True)
        kind[(kind > SILENCE) & (again[:count, KIND] == SILENCE)] = SILENCE

    def lone_peak_hz(self, start: int, stop: int) -> float:
        """Give the frequency near which nearly all of a sound lies, or 0 if it has overtones."""
        samples = self.audio(start * HOP, stop * HOP)
        starts = np.arange(0, len(samples) - len(_SHORT_WINDOW), len(_SHORT_WINDOW))
        if not len(starts) or not _lone_peak_hz(
            samples, starts[len(starts) // 2 :][:1], 10 * _PURE
        ):
            return 0.0  # One spectrum rules out most sounds.
        return _lone_peak_hz(samples, starts, _PURE)

    def unsteadiness(self, start: int, stop: int) -> float:
        """Measure how far a sound is from a sum of tones: under 0.02 if it is one, up to 1.

        Three spectra of a tone at equal steps are in geometric progression, even as it dies away.
        No larynx keeps its phase like that.
        """
        length = (stop - start - 2) * HOP
        window = _LONG_WINDOW if length > 2 * len(_LONG_WINDOW) else _SHORT_WINDOW
        step = min((length - len(window)) // 2, _STEP_LIMITS[1])
        if step < _STEP_LIMITS[0]:
            return 1.0
        first = (start + stop - 1) * HOP // 2 - len(window) // 2 - step
        samples = self.audio(first, first + 2 * step + len(window))
        spectra = transform(samples, step * _THREE, window)[:, : len(window) // 4]  # To 4 kHz.
        before, middle, after = spectra.astype(complex)
        middle *= middle
        before *= after
        own, other, difference = np.abs([middle, before, middle - before]).sum(axis=1).tolist()
        return difference / (own + other) if own else 1.0

    def periodicity(self, start: int, stop: int) -> float:
        """Give the median of five correlations at the period, in a voiced run."""
        frames = start + np.arange(1, 10, 2) * (stop - start) // 10
        periods = RATE / self.f0[frames].astype(np.float64)
        samples = self.audio((start - _REACH) * HOP, (stop + _REACH) * HOP)
        found = periodicity(samples, (frames - start + _REACH) * HOP, periods, 5 * HOP)
        return float(np.sort(found)[2])

    def resonance_db(self, start: int, stop: int) -> float:
        """Measure how much a sound has of a vocal tract: 5 or more, where a room's noise has 0-4.

        It is the RMS of the spectrum about its slope, with a little for lacking bass. Formants
        move, so it is taken over several short stretches. A sound too brief for one has none.
        """
        if not (count := min((stop - start) // 10, _STRETCHES)):
            return 0.0
        samples = self.audio(start * HOP, (stop - 1) * HOP)
        within = np.arange(8) * (len(_WINDOW) // 2)
        places = (
            np.arange(1, 2 * count, 2) * (len(samples) - len(_WINDOW) - within[-1]) // (2 * count)
        )
        power = _power(samples, (places[:, None] + within).ravel())
        level = _decibels(power.reshape(len(places), len(within), -1).sum(axis=1))
        formants = level[:, _FORMANTS]
        lift = np.minimum(formants.max(axis=1) - level[:, _BASS].mean(axis=1), 10)
        ripple = (formants - np.outer(formants @ _SLOPE, _SLOPE)).std(axis=1)
        return float((ripple + 0.15 * lift).mean())

    def bass_share(self, start: int, stop: int) -> float:
        """Give the share of a sound's power that lies from 100 to 500 Hz, where voices' does."""
        samples = self.audio(start * HOP, (stop - 1) * HOP)
        places = np.arange(_WINDOWS) * (len(samples) - len(_WINDOW)) // _WINDOWS
        power = _power(samples, places).sum(axis=0)[_HZ > 100]
        return float(power[_HZ[_HZ > 100] <= 500].sum() / (power.sum() + 1e-300))

    def timbre(self, turns: Sequence[Turn], noise: float) -> Timbre | None:
        """Describe the voiced frames of some turns, if enough of them are in view.

        What lies under the share `noise` of their power is levelled, as noise would level it.
        """
        chosen = np.zeros(len(self.rows), dtype=bool)
        for turn in turns:
            span = slice(max(turn.start, 0), max(turn.stop, 0))
            chosen[span] = (self.f0[span] > 0) & (self.power[span] > 0.05 * turn.power)
        frames = chosen.nonzero()[0]
        if len(frames) < 6:
            return None
        frames = frames[np.arange(_WINDOWS) * len(frames) // _WINDOWS] * HOP
        half = len(_WINDOW) // 2
        power = _power(self.audio(frames[0] - half, frames[-1] + half), frames - frames[0])
        level = _decibels(
            np.add.reduceat(power, _BAND_STARTS, axis=1)[:, :-1], max(noise / 2, _DEPTH)
        )
        level -= level.mean(axis=1, keepdims=True)
        return Timbre(level.mean(axis=0), float(level.std(axis=0).mean()))


def _lone_peak_hz(samples: NDArray[np.float32], starts: NDArray[np.intp], most: float) -> float:
    spectra = transform(samples, starts, _SHORT_WINDOW)[:, 2:]
    power = np.square(np.abs(spectra), dtype=np.float64).sum(axis=0)
    peak = int(power.argmax()) + 2
    near = power[max(round(peak / _NEAR_PEAK) - 2, 0) : round(peak * _NEAR_PEAK) - 1].sum()
    return peak * RATE / len(_SHORT_WINDOW) if near > (1 - most) * power.sum() else 0.0


def _power(samples: NDArray[np.float32], starts: NDArray[np.intp]) -> NDArray[np.float64]:
    return np.square(np.abs(transform(samples, starts, _WINDOW)), dtype=np.float64)


def _decibels(power: NDArray[np.float64], depth: float = _DEPTH) -> NDArray[np.float64]:
    """Give levels, down to the share `depth` of each row's highest."""
    return 10 * np.log10(power + depth * power.max(axis=1, keepdims=True) + 1e-300)


def _ripple(level: NDArray[np.float64]) -> float:
    places = np.arange(len(level)) - (len(level) - 1) / 2
    return float((level - places * (level @ places) / (places @ places)).std())
