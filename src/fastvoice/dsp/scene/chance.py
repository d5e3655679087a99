"""The pitch that the tracker hears by chance in a whisper, whose resonances ring like a voice."""

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import SILENCE, runs
from fastvoice.dsp.frames import HOP, RATE
from fastvoice.dsp.glottal._correlation import periodicity
from fastvoice.dsp.scene._whitening import whitened
from fastvoice.dsp.scene.view import NOISY_TONE, VOCAL_TRACT_DB, View

# Correlations that noise stays under: at the period, after a resonance has died away, and once the
# resonances are filtered out. The roughest voices fall under two of them only for a moment.
_CHANCE, _FAR_CHANCE, _FILTERED_CHANCE = 0.23, 0.35, 0.25
_RINGING = 0.015 * RATE
_WIDTH = 5 * HOP
_STEP, _LEAST_STEPS = 4, 10  # Frames between probes, and the probes in a row that make a stretch.
_FILTERED_PROBES = 9


def drop_resonances(view: View) -> None:
    """Take the pitch from each stretch that repeats only for as long as its resonances ring."""
    probes = (view.f0 > 0).nonzero()[0][_STEP // 2 :: _STEP]
    if len(probes) < _LEAST_STEPS:
        return
    periods = RATE / view.f0[probes].astype(np.float64)
    periods *= np.ceil(_RINGING / periods)
    far = periodicity(view.whole_audio(), probes * HOP, periods, _WIDTH, enough=_FAR_CHANCE)
    is_weak = far < _FAR_CHANCE
    if np.count_nonzero(is_weak) < _LEAST_STEPS:
        return
    is_weak = np.convolve(is_weak, np.ones(5), "same") > 2  # Noise has a strong probe now and then.
    for first, last in runs(is_weak).tolist():
        frames = probes[first:last]
        if len(frames) < _LEAST_STEPS:
            continue
        start, stop = max(frames[0] - _STEP, 0), min(frames[-1] + _STEP, len(view.f0))
        # A voice in noise hardly repeats either, but that noise has no resonances.
        if (
            view.resonance_db(start, stop) > VOCAL_TRACT_DB
            and _is_noise(view, frames)
            and view.unsteadiness(start, stop) > NOISY_TONE
        ):
            view.hoarse[start:stop] |= view.f0[start:stop] > 0
            view.f0[start:stop] = np.nan


def drop_chance_pitch(view: View, spans: list[tuple[int, int]]) -> bool:
    """Take the pitch from the runs within `spans` that do not repeat. Tell if there were any."""
    dropped = False
    for start, stop in runs(view.f0 > 0).tolist() if spans else ():
        around = [slice(first, last) for first, last in spans if first < stop and start < last]
        if not around or not _is_chance(view, start, stop, around[0]):
            continue
        if view.unsteadiness(start, stop) > NOISY_TONE:  # Else it is hum, at a wrong pitch.
            view.f0[start:stop], view.hoarse[around[0]], dropped = np.nan, True, True
    return dropped


def doubt_pitchless_speech(view: View) -> None:
    """Unmark what was speech only for a pitch that has been dropped, so that it is judged anew."""
    for start, stop in runs(view.kind > SILENCE).tolist():
        if view.hoarse[start:stop].any() and not (view.f0[start:stop] > 0).any():
            view.kind[start:stop], view.hoarse[start:stop] = SILENCE, False


def _is_chance(view: View, start: int, stop: int, around: slice) -> bool:
    """A run that is too short to be judged as a stretch is judged by the sound `around` it."""
    return view.periodicity(start, stop) < _CHANCE or (
        stop - start < _STEP * _LEAST_STEPS
        and _is_noise(view, np.arange(start, stop))
        and view.resonance_db(around.start, around.stop) > VOCAL_TRACT_DB
    )


def _is_noise(view: View, frames: NDArray[np.intp]) -> bool:
    spread = frames[:: -(-len(frames) // _FILTERED_PROBES)]
    majority = len(spread) // 2 + 1
    found = _filtered_periodicity(view, spread[:majority])
    low = sum(value < _FILTERED_CHANCE for value in found)
    if low in (0, majority):  # The rest cannot move the median across.
        return low > 0
    found += _filtered_periodicity(view, spread[majority:])
    found.sort()
    return found[len(found) // 2] + found[(len(found) - 1) // 2] < 2 * _FILTERED_CHANCE


def _filtered_periodicity(view: View, frames: NDArray[np.intp]) -> list[float]:
    """Give the correlation at the period of what linear prediction leaves around each frame."""
    windows = [view.audio(at * HOP - _WIDTH, at * HOP + _WIDTH) for at in frames.tolist()]
    left, middle = whitened(windows)
    centres = np.arange(middle, left.size, left.shape[1])
    periods = RATE / view.f0[frames].astype(np.float64)
    return periodicity(left.ravel(), centres, periods, _WIDTH).tolist()
