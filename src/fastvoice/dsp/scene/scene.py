"""Settle the frames: the main talker's speech, and the rest."""

import numpy as np

from fastvoice.dsp._frames import DOUBTED, HUM, OTHER, SILENCE
from fastvoice.dsp.frames import FRAME_RATE, Frames
from fastvoice.dsp.pitch._octaves import mend_backwards
from fastvoice.dsp.scene import cues, hum, talkers
from fastvoice.dsp.scene._sounds import Turn, find_turns
from fastvoice.dsp.scene.chance import doubt_pitchless_speech, drop_chance_pitch, drop_resonances
from fastvoice.dsp.scene.turns import heaviest, is_held
from fastvoice.dsp.scene.view import View
from fastvoice.dsp.scene.whisper import mark_whisper
from fastvoice.dsp.tape import Tape

BLOCK = 10 * FRAME_RATE  # The most frames that are settled at once,
LOOK_AHEAD = 15 * FRAME_RATE  # with these in view after them.
LONGEST_WAIT_S = (BLOCK + LOOK_AHEAD) // FRAME_RATE
_REMEMBERED = 8  # Turns of the talker's.
_MENDED = 5 * FRAME_RATE  # From how far ahead a held pitch is carried back into a block.
_CONSONANTS = 25  # Frames by which the unvoiced part of an ordinary turn may outlast the rest.
_MISLEADING = 10  # Frames of other sound taken for voice, that may have misled the detector.
_LOUDEST = 20  # Frames that give the level of a talker who has no voice.


class Scene:
    """Holds frames back until what follows them has been heard.

    Its views lie where the frames alone put them, so chunking cannot matter. `tape` is at 16 kHz.
    """

    def __init__(
        self, tape: Tape, min_pause: float, *, start: int = 0, one_talker: bool = True
    ) -> None:
        self._one_talker = one_talker
        self._tape, self._min_pause = tape, round(min_pause * FRAME_RATE)
        self._start = start  # The first frame that is not settled.
        self._pending: list[Frames] = []
        self._known: list[Turn] = []  # Settled turns, placed from `_start`.
        self._hum = 0.0  # Its power.

    def push(self, frames: Frames, *, last: bool) -> Frames:
        """Take the front end's frames, and give those that are now settled."""
        if len(frames) or not self._pending:
            self._pending.append(frames)
        if frames.stop - self._start <= BLOCK + LOOK_AHEAD and not last:
            return Frames.empty(self._start)
        pending, settled = Frames.join(self._pending), []
        while pending.stop - self._start > BLOCK + LOOK_AHEAD:
            seen = pending.between(self._start, self._start + BLOCK + LOOK_AHEAD)
            view = self._judge(seen, BLOCK if self._known else len(seen))
            settled.append(Frames(self._start, view.rows[: _last_rest(view)]))
            self._pass(settled[-1])
        self._pending = [pending.between(self._start, pending.stop)]
        if last:
            (rest,) = self._pending
            settled.append(Frames(self._start, self._judge(rest, len(rest)).rows))
        return Frames.join(settled)

    @property
    def _resumes(self) -> bool:
        """Whether the last block ended in the middle of a turn."""
        return bool(self._known) and self._known[-1].stop == 0

    def _judge(self, frames: Frames, horizon: int) -> View:
        """Take each step in turn. One that changes the frames changes their turns too."""
        view = View(frames, self._tape, horizon)
        mended = slice(horizon + _MENDED)
        mend_backwards(view.f0[mended], view.power[mended], view.whole_audio())
        drop_resonances(view)
        turns, main = self._turns(view)
        hoarse = [(t.start, t.stop) for t in turns if _is_hoarse(view, t)]
        if drop_chance_pitch(view, hoarse) or view.hoarse.any():
            doubt_pitchless_speech(view)
            turns, main = self._turns(view)
        power, holds = (main.power, is_held(main)) if main else (_loudest(view), False)
        if power and mark_whisper(view, power, is_held=holds, min_pause=self._min_pause):
            turns, main = self._turns(view)
        voiced = np.count_nonzero(view.f0 > 0)
        if main and turns and cues.exclude_cues(view, turns, main, self._known):
            turns, main = self._turns(view)
        if main and self._exclude_hum(view, main):
            turns, main = self._turns(view)
        if self._one_talker and main and turns and len(self._known) + len(turns) > 1:
            self._exclude_talkers(view, turns, main)
        if voiced - np.count_nonzero(view.f0 > 0) >= _MISLEADING:
            view.detect_again(self._min_pause)
        return view

    def _turns(self, view: View) -> tuple[list[Turn], Turn | None]:
        """Give the turns in view, and one that is surely the talker's, which may be earlier."""
        turns = find_turns(view.rows)
        return turns, heaviest([*self._known, *turns]) if self._known or turns else None

    def _exclude_hum(self, view: View, main: Turn) -> bool:
        power, spans, masked = hum.find_hum(view, main, resumes=self._resumes)
        for start, stop in spans:
            view.exclude(start, stop, HUM)
        if power or self._hum > hum.SHALLOWEST * main.power:
            self._hum = power
        if self._hum:
            hum.exclude_hum(view, self._hum, self._min_pause)
        for start, stop in masked:
            view.f0[start:stop] = np.nan
        return bool(self._hum or spans)

    def _exclude_talkers(self, view: View, turns: list[Turn], main: Turn) -> None:
        others, doubted = talkers.judge(view, [*self._known, *turns], main)
        for turn in others:
            if turn.start < 0:  # Already measured, before the talker was heard.
                doubted.append(main)
            elif turn.start or not self._resumes:
                view.exclude(turn.start, turn.stop, OTHER)
        for turn in doubted:
            kinds = view.kind[max(turn.start, 0) : max(turn.stop, 0)]
            kinds[kinds > SILENCE] = DOUBTED

    def _pass(self, settled: Frames) -> None:
        shift, self._start = len(settled), settled.stop
        turns = [*self._known, *find_turns(settled.values)][-_REMEMBERED:]
        self._known = [t._replace(start=t.start - shift, stop=t.stop - shift) for t in turns]


def _is_hoarse(view: View, turn: Turn) -> bool:
    is_mostly_unvoiced = turn.stop - turn.start > 2 * turn.voiced + _CONSONANTS
    return is_mostly_unvoiced or bool(view.hoarse[turn.start : turn.stop].any())


def _loudest(view: View) -> float:
    return (
        float(np.partition(view.power, -_LOUDEST)[-_LOUDEST]) if len(view.power) > _LOUDEST else 0
    )


def _last_rest(view: View) -> int:
    """Find where to end a block: in a silence if possible, so that no sound is judged in part."""
    rests = (view.kind[BLOCK // 2 : BLOCK + 1] == SILENCE).nonzero()[0]
    return BLOCK // 2 + int(rests[-1]) if len(rests) else BLOCK
