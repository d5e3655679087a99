"""Beeps, chords and chimes."""

import numpy as np

from fastvoice.dsp._frames import HUM, OTHER
from fastvoice.dsp.frames import median
from fastvoice.dsp.scene._sounds import Turn, find_turns, flat_notes, foreign_runs, intones
from fastvoice.dsp.scene.hum import SHALLOWEST
from fastvoice.dsp.scene.turns import Voice, heaviest, weight
from fastvoice.dsp.scene.view import NOISY_TONE, TONE, View

_FOREIGN, _FAR = 2 ** (5 / 12), 2 ** (8 / 12)  # Ratios to the talker's pitch.
_NEAR_ST = 3
_ECHOING_TONE, _CHORD = 0.2, 0.07  # The most unsteadiness of each. A chord's overtones beat.
_LONGEST = 300  # Frames. A longer tone weighs no more against a voice.
_BRIEF = 120  # A longer cue shows itself by its pitch.
_TONE_WEIGHT = 0.2
_SOME_VOICE, _LOUD_CUE_DB = 50, 12  # So many frames outweigh any tone that is only so much louder.
_SHRILL = 2.4  # Times the talker's pitch, from which a sound with no overtones is not theirs.
_RINGING = 2  # Frames either side of a tone that hold some of it.
_CRUMB = 10  # Fewer voiced frames than this, left beside a tone, are part of it.

Spans = list[tuple[int, int]]


def exclude_cues(view: View, turns: list[Turn], main: Turn, known: list[Turn]) -> bool:
    """Leave out the tones, unless they outweigh any voice. Tell whether any were left out."""
    main = _surest_voice(view, [*known, *turns], main)
    if not (tones := _tones(view, turns, main, bool(known))):
        return False
    before = view.rows.copy()
    for start, stop in tones:
        is_background = view.power[start:stop].mean() < SHALLOWEST * main.power
        view.exclude(start - _RINGING, stop + _RINGING, HUM if is_background else OTHER)
    spoken = [*known]
    for turn in find_turns(view.rows):
        if turn.voiced < _CRUMB and view.kind[max(turn.start - 1, 0) : turn.stop + 1].min() < 0:
            view.exclude(turn.start, turn.stop, OTHER)
        else:
            spoken.append(turn)
    heard = (find_turns(before[start : min(stop, start + _LONGEST)]) for start, stop in tones)
    if _is_backdrop(spoken, max(heard, key=lambda parts: sum(map(weight, parts)))):
        view.rows[:] = before
        return False
    return True


def _is_backdrop(spoken: list[Turn], tone: list[Turn]) -> bool:
    """Whether what is spoken is too little, or too faint, to be the reason for the recording."""
    if _TONE_WEIGHT * sum(map(weight, tone)) < sum(map(weight, spoken)):
        return False
    voice = Voice.of(spoken)
    return voice.voiced < _SOME_VOICE or voice.level_db < Voice.of(tone).level_db - _LOUD_CUE_DB


def _surest_voice(view: View, turns: list[Turn], main: Turn) -> Turn:
    """Pass over the heaviest turn if it is a long tone, lest the talker's pitch seem foreign."""
    if len(turns) == 1 or not main.held or main.start < 0:
        return main
    if view.unsteadiness(main.start, main.stop) >= TONE:
        return main
    return heaviest([turn for turn in turns if turn != main])


def _most_unsteadiness(view: View, start: int, stop: int, talker_hz: float) -> float:
    """Allow for a room's echo, but not where the talker's own voice could be."""
    f0 = view.f0[start:stop]
    hz = median(f0)
    ratio = max(hz / talker_hz, talker_hz / hz)
    # The tracker may slip by an octave or a twelfth: within a voice, or for all of a long one.
    if ratio < 3.5 and abs(ratio / round(ratio) - 1) < 0.08:
        voiced = np.count_nonzero(view.f0[max(start - _CRUMB, 0) : stop + _CRUMB] > 0)
        if voiced > min(int(np.count_nonzero(f0 > 0)) + _CRUMB // 2, _BRIEF // 2):
            return TONE
    return _ECHOING_TONE if ratio > _FAR else 1.5 * TONE


def _tones(view: View, turns: list[Turn], main: Turn, has_begun: bool) -> Spans:
    """Listen only where the track gives cause, since each look at the audio takes time."""
    notes = flat_notes(view.rows[: view.horizon + _LONGEST])
    tones = _foreign_tones(view, main, notes)
    if len(turns) == 1 and not has_begun:  # A note that is all there is would stay in any case.
        others = [(*note, TONE) for note in notes if note[1] - note[0] <= main.voiced - _CRUMB]
    else:
        # A chord may have the talker's pitch, and a ragged one. It comes before or after the task.
        others = [(*note, _most_for_a_note(note, turns, main, notes)) for note in notes]
        for turn in sorted({turns[-1]} if has_begun else {*turns[:2], turns[-1]}):
            if turn.stop - turn.start < _BRIEF and turn.start < view.horizon:
                is_near = abs(turn.semitones - main.semitones) <= _NEAR_ST
                if not (is_near and intones(view.rows[turn.start : turn.stop])):
                    limit = _CHORD if turn.voiced > 2 * _CRUMB else TONE
                    others.append((turn.start, turn.stop, limit))
        tones += _pure_tones(view, turns, main)
    for start, stop, limit in others:
        for span in _outside(start, stop, tones):
            if view.unsteadiness(*span) < (limit if span == (start, stop) else TONE):
                tones.append(span)
    return tones


def _most_for_a_note(note: tuple[int, int], turns: list[Turn], main: Turn, notes: Spans) -> float:
    """Allow for beats and echo in a brief note that stands alone, if the talker's pitch wavers."""
    start, stop = note
    turn = next((one for one in turns if one.start <= start < one.stop), main)
    is_alone = 2 * _CRUMB <= stop - start >= 0.8 * turn.voiced and turn.stop - turn.start < _BRIEF
    if not is_alone or abs(turn.semitones - main.semitones) < _NEAR_ST / 2:
        return TONE
    return TONE if any(a < main.stop and main.start < b for a, b in notes) else NOISY_TONE


def _outside(start: int, stop: int, tones: Spans) -> Spans:
    """Give what is left of a sound beside the tones in it, which may be the talker's."""
    inside = [tone for tone in tones if tone[0] < stop and start < tone[1]]
    if not inside:
        return [(start, stop)]
    return [(start, min(first for first, _ in inside)), (max(last for _, last in inside), stop)]


def _pure_tones(view: View, turns: list[Turn], main: Turn) -> Spans:
    """Find the beeps that echo has made unsteady, or that are too high to have a true pitch."""
    if not main.voiced:
        return []
    shrill_hz, tones = _SHRILL * 2 ** (main.semitones / 12), []
    for turn in turns:
        if turn.stop - turn.start < _BRIEF and turn.start < view.horizon:
            is_high = 2 ** (turn.semitones / 12) > shrill_hz
            is_suspect = is_high or turn in (turns[0], turns[-1])
            if is_suspect and view.lone_peak_hz(turn.start, turn.stop) > shrill_hz:
                tones.append((turn.start, turn.stop))
    return tones


def _foreign_tones(view: View, main: Turn, notes: Spans) -> Spans:
    hz = 2 ** (main.semitones / 12) if main.voiced else 1.0  # Beside a whisper, all are foreign.
    rows, tones = view.rows[: view.horizon + _LONGEST], []
    for start, stop in foreign_runs(rows, hz / _FOREIGN, hz * _FOREIGN):
        if intones(rows[start:stop]):
            continue
        own = [(first, last) for first, last in notes if start < last and first < stop]
        is_melody = len(own) > 1 and 2 * sum(last - first for first, last in own) > stop - start
        spans = [(start, stop), *own] if is_melody else [(start, stop)]
        limit = _most_unsteadiness(view, start, stop, hz)
        if any(view.unsteadiness(*span) < limit for span in spans):
            tones.append((start, stop))
    return tones
