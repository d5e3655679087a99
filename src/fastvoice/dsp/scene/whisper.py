"""Speech without a pitch: whisper, aphonia and creak."""

from itertools import pairwise
from math import log10

import numpy as np

from fastvoice.dsp._frames import OTHER, SILENCE, SPEECH, runs
from fastvoice.dsp.scene._sounds import unexplained
from fastvoice.dsp.scene.chance import drop_chance_pitch
from fastvoice.dsp.scene.view import TONE, VOCAL_TRACT_DB, View

_FAINTEST_DB = 23  # Below the voice. Fainter sound is breath or echo, as for the detector.
_ABOVE_FLOOR = 4.0
# Babble has resonances too, but lies under the talker and near the background, and is mostly bass.
_BABBLE_DB, _BABBLE, _BASS = 8, 30, 0.5
_TRIMMED = 30  # Frames within which the voice begins, if there is no lead-in.
_PLAIN_DB, _PLAIN_RESONANCE_DB = 10, 3.5  # A sound this near the voice's level may need less.
_NOISE = 10 * TONE  # The least unsteadiness of what has no pitch.
_MOST_IN_A_VOWEL = 4  # More sounds than this at the floor are the pauses of speech in noise.
# A sound apart from any speech may be a breath or a cough. The longer it is, the fainter it may be.
_LENGTHS, _FAINTEST_APART_DB = (30, 200), (12, _FAINTEST_DB)
_BREATH_DB = 6  # By which it must be louder beside a held vowel, for which one breathes in deeply.
_LONGEST_COUGH, _COUGH_DB = 70, 6


def mark_whisper(view: View, talker_power: float, *, is_held: bool, min_pause: int) -> bool:
    """Mark as speech the unvoiced sound that has a vocal tract's resonances. Tell if any has.

    Any other that stands out, apart and as loud, is left out. `is_held` if the task is a vowel.
    """
    faintest = talker_power * 10 ** (-_FAINTEST_DB / 10)
    if not (sounds := unexplained(view.rows, view.envelope, faintest)):
        return False
    found, clear = [], _ABOVE_FLOOR * view.floor(0, len(view.rows))
    if clear > faintest:
        # A trimmed vowel has no background: its own breath is the quietest thing in it.
        if is_held or len(sounds) <= _MOST_IN_A_VOWEL:
            found += [s for s in sounds if _mark(view, *s, talker_power, is_held, stands_out=False)]
        sounds = unexplained(view.rows, view.envelope, clear)
    found += [s for s in sounds if _mark(view, *s, talker_power, is_held, stands_out=True)]
    if not found:
        return False
    for (_, stop), (start, _) in pairwise(runs(view.kind > SILENCE).tolist()):
        if start - stop < min_pause and not view.kind[stop:start].any():
            view.kind[stop:start] = SPEECH
    spans = runs(view.kind > SILENCE).tolist()
    drop_chance_pitch(
        view, [(a, b) for a, b in spans if any(a < end and at < b for at, end in found)]
    )
    return True


def _mark(
    view: View, start: int, stop: int, talker_power: float, is_held: bool, *, stands_out: bool
) -> bool:
    """Mark one sound, and tell whether it is speech."""
    if start >= view.horizon:
        return False
    around = view.kind[max(start - 1, 0) : stop + 1]
    follows, precedes = around[0] > SILENCE, around[-1] > SILENCE
    is_apart, is_long = not (follows or precedes), stop - start > _LONGEST_COUGH
    power = view.power[start:stop].mean()
    level_db = 10 * log10(power / talker_power)
    faintest_db: float = _FAINTEST_DB
    if is_apart:
        faintest_db = np.interp(stop - start, _LENGTHS, _FAINTEST_APART_DB) - _BREATH_DB * is_held
    if level_db < -faintest_db:
        return False

    # Babble would be heard before a vowel too, and does not break into one.
    is_in_vowel = is_held and follows and (precedes or (view.f0[:_TRIMMED] > 0).any())
    is_faint = level_db < -_BABBLE_DB and not is_in_vowel
    if is_faint and power < _BABBLE * view.background and view.bass_share(start, stop) > _BASS:
        return False

    # The envelope reaches two frames past a sound.
    first = start if follows or not start else start + 2
    last = stop if precedes or stop == len(view.kind) else stop - 2
    is_cough = is_apart and not is_long and (is_held or level_db > _COUGH_DB)
    is_plain = stands_out and (is_long or not is_held) and level_db > -_PLAIN_DB
    if (
        not is_cough
        and view.resonance_db(start, stop) > (_PLAIN_RESONANCE_DB if is_plain else VOCAL_TRACT_DB)
        and view.unsteadiness(first, last) > _NOISE
    ):
        view.kind[first:last], view.hoarse[first:last] = SPEECH, True
        return True
    if stands_out and is_apart:
        view.kind[first:last] = OTHER
    return False
