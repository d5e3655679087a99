"""Clean voices with labels: real ones, model-labelled by three trackers, and simulated ones."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from bench.corpora import DATA, load
from fastvoice import simulate
from fastvoice.dsp.frames import FRAME_RATE, HOP, RATE
from fastvoice.workflows.benchmark.peers import pitch

Array = NDArray[np.float32]


@dataclass(frozen=True)
class Clip:
    """Audio at 16 kHz, with a label for every frame."""

    samples: Array
    f0: Array  # NaN where unknown.
    voicing: Array  # The probability of voicing.

    @classmethod
    def of(cls, samples: NDArray, f0: NDArray, voicing: NDArray) -> Self:
        """Trim to whole frames, and scale the voiced ones to an RMS of 1."""
        frames = min(len(samples) // HOP, len(f0))
        samples = samples[: frames * HOP]
        power = np.average(samples.reshape(-1, HOP).var(axis=1), weights=voicing[:frames] + 1e-6)
        parts = samples / np.sqrt(power), f0[:frames], voicing[:frames]
        return cls(*(part.astype(np.float32) for part in parts))

    def cut(self, start: int, frames: int) -> Self:
        stop = start + frames
        samples = self.samples[start * HOP : stop * HOP]
        return type(self)(samples, self.f0[start:stop], self.voicing[start:stop])

    def sped(self, factor: float) -> Self:
        """Play faster, which makes a smaller talker with a higher voice."""
        samples = soxr.resample(self.samples, RATE * factor, RATE, "LQ")
        at = np.arange(len(samples) // HOP) * factor
        f0 = self.f0[np.minimum(at.round().astype(int), len(self.f0) - 1)] * factor
        voicing = np.interp(at, np.arange(len(self.f0)), self.voicing)
        return type(self)(samples[: len(at) * HOP], f0, voicing.astype(np.float32))

    def trembling(self, rng: Generator) -> Self:
        """Add a tremor, by playing faster and slower in turn."""
        depth, step = rng.uniform(0, 0.4) ** 2, 2 * np.pi * rng.uniform(3, 9) / RATE
        at = np.arange(len(self.samples))
        samples = np.interp(at + depth / step * np.sin(step * at), at, self.samples)
        f0 = self.f0 * (1 + depth * np.cos(step * HOP * np.arange(len(self.f0))))
        return replace(self, samples=samples.astype(np.float32), f0=f0.astype(np.float32))

    def doubled(self, rng: Generator) -> Self:
        """Make every second cycle weaker, here and there, as in a diplophonic voice."""
        frames, known = np.arange(len(self.f0)), self.f0 > 0
        if not known.any():
            return self
        f0 = np.repeat(np.interp(frames, frames[known], self.f0[known]), HOP)
        knots = rng.uniform(-0.2, 0.5, rng.integers(1, 8))
        depth = np.interp(frames, np.linspace(0, len(frames), len(knots)), knots).clip(0)
        sway = np.repeat(depth, HOP) * np.cos(np.pi * (np.cumsum(f0 / RATE) % 2))
        gain = np.resize(1 + sway, len(self.samples)).astype(np.float32)
        return replace(self, samples=self.samples * gain)


def _opinions(samples: Array) -> NDArray[np.float64]:
    """Give each peer's F0 for every frame, 0 where it hears no voice."""
    times = np.arange(len(samples) // HOP) / FRAME_RATE
    samples = samples * 0.9 / np.abs(samples).max()  # RAPT's thresholds are absolute.
    return np.array(
        [track(samples, RATE).at(times) for track in (pitch.praat, pitch.rapt, pitch.swift)]
    )


def label(samples: Array, tracks: NDArray[np.float64], held: bool) -> Clip:
    """Take voicing from the majority of three trackers, and F0 from any two that agree."""
    low, middle, high = np.sort(tracks, axis=0)
    agreed = (middle > 0) & ((low > 0.92 * middle) | (middle > 0.92 * high))
    f0 = np.where(agreed, middle, np.nan)
    voicing = np.array([0, 0.15, 0.85, 1])[(tracks > 0).sum(axis=0)]
    if held:  # A held vowel keeps its voicing and its octave wherever it stays loud.
        power = samples[: len(f0) * HOP].reshape(-1, HOP).var(axis=1)
        first, last = np.flatnonzero(agreed)[[0, -1]]
        loud = power[first:last] > 0.1 * np.median(power[agreed])
        voicing[first:last][loud] = 1
        usual = np.quantile(tracks[tracks > 0], 0.8)  # Subharmonics often halve all three.
        f0[np.abs(np.log2(2 * f0 / usual)) < 0.2] *= 2
        f0[np.abs(np.log2(f0 / usual)) > 0.6] = np.nan
    return Clip.of(samples, f0, voicing)


def italian(cache: Path) -> pd.DataFrame:
    """Give the Italian manifest with each file's `clip`, and whether it is for `development`."""
    manifest = pd.read_csv(DATA / "italian" / "manifest.csv")
    cache.mkdir(parents=True, exist_ok=True)
    clips = []
    for path, task in zip(manifest.path, manifest.task, strict=True):
        samples = load(DATA / "italian" / path)
        stored = cache / Path(path).with_suffix(".npy").name
        if not stored.exists():
            np.save(stored, _opinions(samples))
        clips.append(label(samples, np.load(stored), task.startswith("vowel")))
    held_out = sorted(set(manifest.speaker))[2::6]
    return manifest.assign(clip=clips, development=manifest.speaker.isin(held_out))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _random_voice(rng: Generator, f0_hz: float) -> simulate.Voice:
    size, damping = rng.uniform(0.85, 1.3), rng.uniform(0.7, 1.8)
    formants = simulate.VOWELS[rng.choice(list(simulate.VOWELS))]
    return simulate.Voice(
        f0_hz=f0_hz,
        jitter_pct=log_uniform(rng, 0.1, 4) * (rng.random() < 0.85),
        shimmer_pct=log_uniform(rng, 1, 15) * (rng.random() < 0.85),
        hnr_db=log_uniform(rng, 2.5, 60) - 1,
        formants=tuple((f * size * rng.uniform(0.9, 1.1), b * damping) for f, b in formants),
        alternation=rng.uniform(0.1, 0.5) * (rng.random() < (0.3 if f0_hz < 300 else 0.15)),
        open_quotient=rng.uniform(0.35, 0.9) if rng.random() < 0.7 else rng.uniform(0.05, 0.35),
        aspirated=rng.random() < 0.5,
    )


def _labelled(take: simulate.Simulated) -> Clip:
    f0 = take.f0_at(np.arange(len(take.samples) // HOP) / FRAME_RATE)
    return Clip.of(take.samples, f0, np.isfinite(f0).astype(float))


def simulated_speech(rng: Generator) -> Clip:
    voice, seed = _random_voice(rng, log_uniform(rng, 75, 380)), rng.integers(2**31)
    voice = replace(voice, hnr_db=voice.hnr_db + 5)
    if rng.random() < 0.2:
        return _labelled(simulate.syllables(rng.uniform(3, 8), 4, voice, seed=seed, snr_db=70))
    style = {"intonation_st": rng.uniform(0.5, 3), "consonant_s": rng.uniform(0.04, 0.12)}
    return _labelled(simulate.speech(5, voice, seed=seed, snr_db=70, **style))


def simulated_vowel(rng: Generator) -> Clip:
    f0_hz = log_uniform(rng, *[(85, 270), (60, 520), (40, 1000)][rng.integers(3)])
    tremor = {"vibrato_hz": rng.uniform(2, 10), "vibrato_pct": rng.uniform(0, 3.5) ** 2}
    voice = replace(_random_voice(rng, f0_hz), **(tremor if rng.random() < 0.6 else {}))
    return _labelled(simulate.vowel(log_uniform(rng, 0.5, 7), voice, seed=rng.integers(2**31)))


def high_alternating_vowel(rng: Generator) -> Clip:
    """The voice most easily taken for an ordinary one an octave lower."""
    voice = replace(_random_voice(rng, rng.uniform(240, 500)), alternation=rng.uniform(0.15, 0.45))
    return _labelled(simulate.vowel(rng.uniform(0.5, 4), voice, seed=rng.integers(2**31)))


def harmonics(rng: Generator, f0: NDArray) -> Array:
    """Make a pure tone, or a harmonic complex that may lack its even or its lowest partials."""
    count = 1 if rng.random() < 0.3 else int(log_uniform(rng, 2, 40))
    first = rng.integers(2, 4) if count > 5 and rng.random() < 0.25 else 1
    step = 2 if first == 1 and rng.random() < 0.15 else 1
    slope, scatter = rng.choice([0, 1, rng.uniform(0, 2)]), rng.choice([0, 2 * np.pi])
    phase = (2 * np.pi * (np.cumsum(f0 / RATE) % 1)).astype(np.float32)
    total = np.zeros_like(phase)
    for number in range(first, min(count, int(RATE / 2 / f0.max())) + 1, step):
        total += np.sin(number * phase + float(scatter * rng.random())) / float(number**slope)
    return total


def tone(rng: Generator) -> Clip:
    times = np.arange(int(log_uniform(rng, 0.4, 5) * RATE)) / RATE
    start = log_uniform(rng, 39, 1020) if rng.random() < 0.8 else rng.uniform(500, 1020)
    stop = log_uniform(rng, 60, 500)
    f0 = start * (stop / start) ** (times / times[-1] * (rng.random() < 0.25))
    return Clip.of(harmonics(rng, f0), f0[::HOP], np.ones(len(f0[::HOP])))
