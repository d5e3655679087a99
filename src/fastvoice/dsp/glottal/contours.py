"""The pitch and the amplitude of held vowels, frame by frame. Running speech has none."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import runs
from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE, HOP, median
from fastvoice.dsp.glottal._cycles import MARGIN
from fastvoice.dsp.glottal.cycles import glottal_cycles
from fastvoice.dsp.glottal.steady import steady_voice
from fastvoice.dsp.spectral.spectra import FilterBank, bin_frequencies, hann

SHORTEST = 75  # Frames: what is left of a second, without its onset and its offset.
_LONGEST_BREAK = 30
_LEAST_VOICED = 0.7  # Of a vowel's frames. Repeated syllables have about half.
_FADE, _FADED = 10, 0.7  # So near a gap, a frame under this share of the amplitude is its edge.
_LEAP_OCTAVES = 0.38  # From the usual pitch: another register, and no tremor.
_SMOOTH_OCTAVES = 0.12  # The largest step from one frame to the next that is no leap.
_PITCH_BLUR = 0.55  # The SD, in periods, of the time that one F0 stands for.

# A vowel keeps its timbre: the log amplitude of five bands, each as a share of them all.
_EDGES_HZ = (200, 600, 1000, 1600, 2400, 3400)
_LENGTH, _STEP, _LAG = 512, 3, 7  # Samples in a spectrum, frames between two, and spectra compared.
_FAINT = 0.03
_MOST_TIMBRE_CHANGE = 0.42  # Most held vowels have under 0.25, and most speech over 0.5.
_UNBROKEN, _MOST_PITCH_CHANGE = 0.95, 0.015  # No speech is this voiced and this level.


class Contours(NamedTuple):
    """One held vowel, NaN in its breaks."""

    f0: NDArray[np.float64]
    amplitude: NDArray[np.float64]


def held_vowels(batch: Batch) -> list[Contours]:
    """Find those of a batch that has voiced frames."""
    voice = batch.shared(steady_voice)
    steady = voice.usable & batch.frames.voiced
    f0, vowels = np.where(steady, batch.frames.f0, np.nan), []
    for start, stop in _stretches(steady):
        frames = start + steady[start:stop].nonzero()[0]
        if _is_held(voice.samples, frames, f0[frames]):
            amplitude = np.where(steady[start:stop], _amplitudes(batch, start, stop), np.nan)
            vowels.append(_without_edges(_in_one_octave(f0[start:stop]), amplitude))
    return vowels


def _stretches(steady: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Join runs across voice breaks, and keep those that are long enough."""
    joined: list[tuple[int, int]] = []
    for start, stop in runs(steady).tolist():
        is_break = joined and start - joined[-1][1] <= _LONGEST_BREAK
        joined.append((joined.pop()[0] if is_break else start, stop))
    return [(start, stop) for start, stop in joined if stop - start >= SHORTEST]


@cache
def _bands() -> FilterBank:
    hz = bin_frequencies(_LENGTH)
    inside = [(low <= hz) & (hz < high) for low, high in pairwise(_EDGES_HZ)]
    return FilterBank(hann(_LENGTH), np.array(inside, dtype=np.float64))


def _is_held(
    samples: NDArray[np.float32], frames: NDArray[np.intp], f0: NDArray[np.float64]
) -> bool:
    voiced = len(frames) / (frames[-1] + 1 - frames[0])
    if voiced < _LEAST_VOICED:
        return False
    lag = _STEP * _LAG
    if voiced > _UNBROKEN and median(np.abs(f0[lag:] / f0[:-lag] - 1)) < _MOST_PITCH_CHANGE:
        return True
    powers = _bands()(samples, frames[::_STEP] * HOP + (MARGIN - _LENGTH // 2)) + 1e-20
    timbre = np.log(np.sqrt(powers / powers.sum(axis=1, keepdims=True)) + _FAINT)
    return bool(np.abs(timbre[_LAG:] - timbre[:-_LAG]).mean() < _MOST_TIMBRE_CHANGE)


def _amplitudes(batch: Batch, start: int, stop: int) -> NDArray[np.float64]:
    """Average the cycles' amplitudes over each frame, or over a period if that is longer.

    The frames' own power would not do: it beats at the difference of F0 and the frame rate.
    """
    cycles = batch.shared(glottal_cycles)
    marked = cycles.amplitudes > 0
    times, amplitudes = cycles.times[marked], cycles.amplitudes[marked]
    if len(times) < 2:
        return np.full(stop - start, np.nan)
    ends = np.arange(len(times) + 1.0)
    place = np.interp(batch.frames.times[start:stop], times, ends[:-1] + 0.5)
    period = FRAME_RATE / batch.frames.f0[start:stop]  # In frames.
    reach = 0.5 / np.fmin(period, 1)
    edges = np.clip([place - reach, place + reach], 0, len(times))
    low, high = np.interp(edges, ends, np.concatenate([[0], amplitudes.cumsum()]))
    mean = (high - low) / (edges[1] - edges[0])
    # A cycle is one average, and the frame is another.
    return _sharpened(mean, (period**2 + np.maximum(period, 1) ** 2) / 12)


def sharpened_pitch(f0: NDArray[np.float64]) -> NDArray[np.float64]:
    """Undo the tracker's averaging, which takes 9% from a tremor of 11 Hz in a voice of 90 Hz."""
    return _sharpened(f0, (_PITCH_BLUR * FRAME_RATE / f0) ** 2)


def _sharpened(contour: NDArray[np.float64], blur: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give back what an average took from fast swings. `blur` is its variance, in frames²."""
    sharp = contour.copy()
    sharp[1:-1] -= np.nan_to_num(blur[1:-1] / 2 * np.diff(contour, 2))
    return sharp


def _in_one_octave(f0: NDArray[np.float64]) -> NDArray[np.float64]:
    """Undo the doubling and halving of periods, and leave out other leaps.

    Each smooth piece is judged whole, so that a deep tremor keeps its peaks.
    """
    octaves = np.log2(f0 / median(f0))
    pieces = np.concatenate([[0], (~(np.abs(np.diff(octaves)) < _SMOOTH_OCTAVES)).cumsum()])
    usual = (np.bincount(pieces, octaves) / np.bincount(pieces))[pieces]
    whole = np.rint(usual)
    return np.where(np.abs(usual - whole) < _LEAP_OCTAVES, f0 / 2**whole, np.nan)


def _without_edges(f0: NDArray[np.float64], amplitude: NDArray[np.float64]) -> Contours:
    """Leave out the frames in which the voice is still starting, or already stopping."""
    faded = amplitude < _FADED * median(amplitude)
    for start, stop in runs(amplitude > 0).tolist():
        faded[start + _FADE : max(stop - _FADE, 0)] = False
    f0[faded] = amplitude[faded] = np.nan
    return Contours(f0, amplitude)
