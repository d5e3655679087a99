"""A steady background that has a pitch, and that the tracker takes for a voice between words."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import HUM, SILENCE, runs
from fastvoice.dsp.frames import median
from fastvoice.dsp.scene._sounds import Turn, plateaus
from fastvoice.dsp.scene.view import NOISY_TONE, TONE, View

SHALLOWEST = 10**-1.5  # The most power that hum can have, as a share of the talker's.
_DEEP = 10**-2.5
_CLEAR_TONE = 0.25  # The unsteadiness of hum that stands clear of the noise.
_SUDDEN_FALL, _SUDDEN = 1000, 40  # No voice falls so far in so many frames, and goes on.
_NEARBY = 100  # Frames within which nothing is much quieter than a background.
_SAME = 1.25  # The ratio within which two powers are one hum's.
_MARGIN = 2.0  # Over the hum's power, from which a frame holds something else too.
_NEAR_PITCH = 0.25
_MASKING = 30  # Under more than this times its power, the tracker loses a hum.
_GLIDE = 0.08  # The most that one sound's pitch changes between frames.
_LINGERING = 8  # Frames for which the tracker may stay on the hum after a voice has begun.


class Hum(NamedTuple):
    power: float  # Of the hum that underlies everything, or 0.
    spans: list[tuple[int, int]]  # Of any other.
    masked: list[tuple[int, int]]  # Where a breath or a noise lies over either.


def find_hum(view: View, talker: Turn, *, resumes: bool) -> Hum:
    """Look for hum. `resumes` if the view opens in the middle of one of the talker's turns."""
    talker_power = talker.power
    hum, spans, masked = 0.0, [], []
    latest = 0.0  # The power of the last of the spans.
    for start, stop in plateaus(view.rows, view.envelope, SHALLOWEST * talker_power):
        power = float(view.envelope[start:stop].mean())
        underlies = power < 3 * view.floor(start - _NEARBY, stop + _NEARBY)
        if power < _SAME * hum or not (underlies or power < _DEEP * talker_power):
            continue
        is_known = latest / _SAME < power < latest * _SAME
        limit = NOISY_TONE if is_known else _most_unsteadiness(view, start, stop, talker, resumes)
        if view.unsteadiness(start, stop) < (limit if underlies else min(limit, _CLEAR_TONE)):
            if underlies:
                hum = power
            else:
                spans.append((start, stop))
                latest = power
            if not is_known:
                most = min(_MASKING * power, SHALLOWEST * talker_power)
                masked += _at_pitch_of(view, view.f0[start:stop], most)
    return Hum(hum, spans, masked)


def _at_pitch_of(view: View, f0: NDArray[np.float32], most_power: float) -> list[tuple[int, int]]:
    """Find the quiet stretches that keep to the pitch of a hum for longer than a voice does."""
    is_alike = (np.abs(view.f0 / median(f0) - 1) < _GLIDE / 4) & (view.power < most_power)
    return [(start, stop) for start, stop in runs(is_alike).tolist() if stop - start > _LINGERING]


def _most_unsteadiness(view: View, start: int, stop: int, talker: Turn, resumes: bool) -> float:
    """Demand a pure tone where the stretch could be the talker's own voice, faded."""
    around = view.power[max(start - _SUDDEN, 0) : stop + _SUDDEN]
    fall = around.max() / view.envelope[start:stop].mean()
    if fall > 5 * _SUDDEN_FALL:
        return NOISY_TONE
    is_loud = view.power > SHALLOWEST * talker.power
    if fall <= _SUDDEN_FALL and _is_faded_voice(view, start, stop, is_loud, resumes):
        return 0
    inside = view.f0[start:stop]
    hz = np.median(inside[inside > 0])
    is_usual = abs(2 ** (talker.semitones / 12) / hz - 1) < _NEAR_PITCH
    if not is_usual and np.count_nonzero(np.abs(view.f0[is_loud] / hz - 1) < _NEAR_PITCH) < 10:
        return NOISY_TONE
    if fall > _SUDDEN_FALL:
        return _CLEAR_TONE
    # A voice can pass for a tone for a moment, but not three times.
    edges = np.linspace(start, stop, 4).astype(int).tolist() if stop - start > _NEARBY else []
    wavers = any(view.unsteadiness(*third) > 1.5 * TONE for third in pairwise(edges))
    return 0 if wavers else 1.5 * TONE


def _is_faded_voice(
    view: View, start: int, stop: int, is_loud: NDArray[np.bool_], resumes: bool
) -> bool:
    """Whether one unbroken contour of pitch joins a stretch to the talker."""
    contours = runs(np.abs(view.f0[1:] / view.f0[:-1] - 1) < _GLIDE / 2).tolist()
    return any(
        (resumes and not first) or np.count_nonzero(is_loud[first:last]) > _SUDDEN
        for first, last in contours
        if 2 * (min(last, stop) - max(first, start)) > stop - start
    )


def exclude_hum(view: View, hum: float, min_pause: int) -> None:
    """Take the pitch from what is no louder than the hum. If that makes a pause, leave it out."""
    quiet = (view.envelope < _MARGIN * hum) | (view.kind <= SILENCE)
    for start, stop in runs(quiet).tolist():
        first = start - _lingering(view.f0[start::-1])
        last = stop + _lingering(view.f0[stop - 1 :])
        f0, kind = view.f0[first:last], view.kind[first:last]
        if last - first >= min_pause or not start or stop == len(quiet):
            spoken = kind > SILENCE
            kind[spoken] = np.where(f0 > 0, HUM, SILENCE)[spoken]
        f0[:] = np.nan


def _lingering(f0: NDArray[np.float32]) -> int:
    """Count the frames after the first that come before the pitch has settled on the voice's."""
    track = f0[: _LINGERING + 2].tolist()
    if not track[0] > 0:
        return 0
    leaps = [n for n, (a, b) in enumerate(pairwise(track)) if abs(b / a - 1) > _GLIDE]
    # The envelope reaches up to two frames past a sound.
    own = [n for n, hz in enumerate(track[:4]) if not hz > 0 or abs(hz / track[0] - 1) < _GLIDE / 4]
    return max([*leaps, *own])
