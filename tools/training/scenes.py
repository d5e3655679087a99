"""Put labelled voices in rooms, noise and channels, and describe them with the tracker's kernel."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from fastvoice.dsp.frames import HOP, RATE
from fastvoice.dsp.pitch._candidates import HEARD
from fastvoice.dsp.pitch._tracker import CANDIDATE_DELAY, describe
from tools.training import noises, voices
from tools.training.noises import LENGTH, gain, unit
from tools.training.voices import Array, Clip, log_uniform

T = TypeVar("T")

FRAMES = 800  # Of each scene, from its first sound.
_SPANNED = LENGTH // HOP
_KINDS = {
    "read": 0.5,
    "syllables": 0.03,
    "vowel": 0.16,
    "simulated speech": 0.05,
    "simulated vowel": 0.14,
    "tone": 0.05,
    "nothing": 0.07,
}
_SUSTAINED = "vowel", "simulated vowel", "tone"
_BACKGROUNDS = {
    "crowd": 0.44,
    "white": 0.16,
    "coloured": 0.15,
    "gusts": 0.06,
    "resonant": 0.04,
    "recorded": 0.02,
    "hum": 0.04,
    "clatter": 0.04,
    "music": 0.05,
}
# Steady, periodic backgrounds are told from a voice only by being weaker: their least SNR in dB.
_PERIODIC = {"hum": 10, "music": 4}
_APERIODIC = ["coloured", *(name for name in _BACKGROUNDS if name not in _PERIODIC)]


def _draw(rng: Generator, chances: dict[str, float]) -> str:
    return str(rng.choice(list(chances), p=list(chances.values())))


class Studio:
    """Draws scenes from the given Italian recordings and recorded noise, and from simulations.

    With `hard`, held voices also leap without a pause, more high ones alternate, and some scenes
    are enhanced, which leaves warbling tones in place of their noise.
    """

    def __init__(
        self, rng: Generator, italian: pd.DataFrame, noise: Array, scenes: int, hard: bool
    ) -> None:
        self.rng, self.hard = rng, hard

        def recordings(task: str) -> list[Clip]:
            return list(italian["clip"][italian.task.str.startswith(task)])

        def several(make: Callable[..., T], share: float, *arguments: object) -> list[T]:
            return [make(rng, *arguments) for _ in range(int(share * scenes) + 1)]

        self.clips = {
            "read": recordings("read"),
            "syllables": recordings("ddk"),
            "vowel": recordings("vowel"),
            "simulated speech": several(voices.simulated_speech, 0.02),
            "simulated vowel": several(voices.simulated_vowel, 0.25),
            "tone": several(voices.tone, 0.12),
        }
        if hard:
            self.clips["simulated vowel"] += several(voices.high_alternating_vowel, 0.04)
        self.backgrounds = {
            "crowd": several(noises.crowd, 0.05, self.clips["read"]),
            "white": several(noises.white, 0.005),
            "coloured": several(noises.coloured, 0.05),
            "gusts": several(noises.gusts, 0.02),
            "recorded": [unit(noise)],
            "hum": several(noises.hum, 0.02),
            "resonant": several(noises.resonant, 0.02),
            "clatter": several(noises.clatter, 0.02),
            "music": several(noises.music, 0.01),
        }

    def scene(self) -> tuple[Clip, str]:
        """Draw a recording, and name the kind of its foreground."""
        kind = _draw(self.rng, _KINDS)
        return self._record(self._foreground(kind), kind), kind

    def example(self, templates: Array) -> tuple[NDArray[np.void], Array, Array]:
        """Give a scene's frames as the scorer sees them, with the true F0 and voicing (or NaN)."""
        rng, (scene, kind) = self.rng, self.scene()
        f0_min, f0_max = 60.0, 500.0
        if rng.random() < (0.6 if kind in ("tone", "simulated vowel") else 0.2):
            f0_min = rng.choice([40, 40, 40, 50, 75, 100])
            f0_max = rng.choice([300, 600, 800, 1000, 1000, 1000])
        frames = describe(scene.samples, f0_min, f0_max, templates)
        beyond = (scene.f0 < f0_min) | (scene.f0 > f0_max)
        f0, voicing = (
            np.pad(np.where(beyond, np.nan, truth), (CANDIDATE_DELAY, 0), constant_values=np.nan)
            for truth in (scene.f0, scene.voicing)
        )
        first = min(np.argmax(frames["context"][:, HEARD] > 0), len(frames) - FRAMES)
        kept = slice(first, first + FRAMES)
        return frames[kept], f0[kept], voicing[kept]

    def _pick(self, choices: Sequence[T]) -> T:
        return choices[self.rng.integers(len(choices))]

    def _foreground(self, kind: str) -> Clip:
        """Lay out one talker's stretches and pauses, or a loud talker and then a quieter one."""
        rng = self.rng
        samples = np.zeros(LENGTH, dtype=np.float32)
        f0, voicing = np.full(_SPANNED, np.nan, np.float32), np.zeros(_SPANNED, np.float32)
        if kind == "nothing":
            return Clip(samples, f0, voicing)
        real = kind in ("read", "syllables", "vowel")
        clip, speed = self._pick(self.clips[kind]), log_uniform(rng, 0.75, 1.5)
        at = 0 if rng.random() < (0.25 if kind == "read" else 0.6) else rng.integers(5, 130)
        level = gain(rng.uniform(5, 35)) if rng.random() < 0.1 else 1.0
        legato = self.hard and kind in _SUSTAINED and rng.random() < 0.45
        while at < _SPANNED - 20:
            lengths = (15, 200) if legato else (100, 300 if level > 1 else 1000)
            frames = min(rng.integers(*lengths), len(clip.f0))
            piece = clip.cut(rng.integers(len(clip.f0) - frames + 1), frames)
            piece = (piece.sped(speed) if real else piece).cut(0, _SPANNED - at)
            stop = at + len(piece.f0)
            samples[at * HOP : stop * HOP] = piece.samples * level
            f0[at:stop], voicing[at:stop] = piece.f0, piece.voicing
            at = stop + int(log_uniform(rng, 10, 250))
            if level > 1 or not real:
                clip, level = self._pick(self.clips[kind]), 1.0
            if legato and rng.random() < 0.8:
                at, speed = stop, log_uniform(rng, 0.7, 1.6)
        return Clip(samples, f0, voicing)

    def _background(self, name: str) -> Array:
        return noises.excerpt(self.rng, self._pick(self.backgrounds[name]))

    def _record(self, clip: Clip, kind: str) -> Clip:
        """Take a foreground through a room, a background and a channel, and amend its labels."""
        rng, sustained = self.rng, kind in _SUSTAINED
        if kind == "vowel" and rng.random() < 0.25:
            clip = clip.trembling(rng)
        if "vowel" in kind and rng.random() < 0.2:
            clip = clip.doubled(rng)
        samples, voicing = clip.samples, clip.voicing
        if kind != "tone":
            samples = self._in_a_room(samples, sustained)
        samples = self._with_background(samples, voicing, kind)
        if rng.random() < 0.1:
            self._add_bang(samples, voicing, sustained)
        if self.hard and not sustained and rng.random() < (0.35 if kind == "nothing" else 0.04):
            samples = noises.enhanced(samples)
        if rng.random() < (0.4 if "vowel" in kind else 0.03):
            samples = samples * noises.ducking(rng)
        if kind != "tone":
            samples = self._transmit(samples, 0.35 if sustained else 0.25)
        for _ in range(rng.integers(1, 4) if rng.random() < 0.25 else 0):  # The recording stops.
            start = rng.integers(50, _SPANNED)
            stop = start + rng.integers(10, 50)
            samples[start * HOP : stop * HOP] = samples[start * HOP] * (rng.random() < 0.5)
            voicing[start:stop] = 0
        return Clip(samples, np.where(voicing > 0, clip.f0, np.nan), voicing)

    def _in_a_room(self, samples: Array, sustained: bool) -> Array:
        rng = self.rng
        if rng.random() < 0.6:
            response = noises.colour(rng, rng.uniform(1, 8 if sustained else 6), rng.uniform(-4, 4))
            samples = unit(noises.filtered(samples, response)) * samples.std()
        if rng.random() < 0.25:
            samples = noises.reverberate(rng, samples, rng.uniform(0, 20), rng.uniform(0.15, 0.7))
        return samples

    def _with_background(self, samples: Array, voicing: Array, kind: str) -> Array:
        rng, sustained = self.rng, kind in _SUSTAINED
        if kind == "nothing":
            samples = self._background(self._pick(_APERIODIC))
        elif rng.random() < (0.3 if kind == "tone" else 0.5 if sustained else 0.72):
            name = "white" if sustained and rng.random() < 0.3 else _draw(rng, _BACKGROUNDS)
            lowest = _PERIODIC.get(name, -3) + 7 * (sustained and name != "white")
            samples = samples + self._background(name) * gain(-lowest - rng.triangular(0, 5, 32))
            if name in _PERIODIC:  # Until the talker is heard, it might be a held vowel.
                voicing[: np.argmax(voicing > 0.5)] = np.nan
        if rng.random() < (0.5 if kind == "tone" else 0.95):
            floor = self._background(self._pick(["white", "coloured"]))
            samples = samples + floor * gain(-rng.uniform(35, 80))
        return samples

    def _add_bang(self, samples: Array, voicing: Array, sustained: bool) -> None:
        """Add a click, or a bang that hides the voice: a held one may be heard to go on."""
        rng = self.rng
        length = 1 if rng.random() < 0.4 else rng.integers(100, RATE // 2)
        start = rng.integers(LENGTH - length)
        burst = self._background("coloured")[:length] * gain(rng.uniform(10, 30))
        samples[start : start + length] += burst
        if length > 1:
            voicing[start // HOP : (start + length) // HOP + 1] *= np.nan if sustained else 0

    def _transmit(self, samples: Array, telephones: float) -> Array:
        rng = self.rng
        if rng.random() < 0.05:
            limit = np.abs(samples).max() * rng.uniform(0.1, 0.7)
            samples = samples.clip(-limit, limit)
        channel = rng.random()
        if channel < telephones:
            response = noises.band(rng.uniform(200, 400), rng.uniform(3000, 3700), 8)
            if rng.random() < 0.4:
                response = noises.band(rng.uniform(150, 400), 3700, 3) * noises.band(1, 3800, 40)
            samples = noises.filtered(samples, response)
            if rng.random() < 0.35:
                samples = noises.transcode(rng, samples, *self._pick(noises.TELEPHONE_CODECS))
        elif channel < telephones + 0.1:
            response = noises.band(rng.uniform(20, 200), 9000, 2)
            response *= noises.band(1, self._pick([3800, 5200, 7600]), 40)
            samples = noises.filtered(samples, response)
        elif channel < telephones + 0.108:
            samples = noises.transcode(rng, samples, RATE, "OGG", "OPUS")
        return samples.astype(np.float32)
