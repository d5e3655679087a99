"""The audio that every tool is given: excerpts of a user's recordings, or simulated voices."""

import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile
import soxr

from fastvoice import simulate
from fastvoice.audio.arrays import to_float
from fastvoice.audio.reader import open_audio
from fastvoice.corpus.inputs.folders import find_audio
from fastvoice.features.sets.nonlinear import RATE as SERIES_RATE

SHORTEST_S = 0.3  # Below this, several peers crash.
SERIES_S = 0.4  # pyrpde needs about half a second for each second.


@dataclass(frozen=True)
class Clip:
    """A mono file, and what tools that take arrays are given in its place."""

    path: Path
    rate: int
    seconds: float

    @classmethod
    def write(cls, path, samples, rate):
        soundfile.write(path, samples, rate)
        return cls(path, rate, len(samples) / rate)

    @cached_property
    def samples(self):
        return soundfile.read(self.path, dtype="float32")[0]

    @cached_property
    def series(self):
        """The loudest `SERIES_S` seconds at 25 kHz, centred and scaled to a peak of 1."""
        length = min(int(SERIES_S * self.rate), len(self.samples) - 1)
        energy = np.cumsum(np.square(self.samples, dtype=float))
        start = int(np.argmax(energy[length:] - energy[:-length]))
        part = soxr.resample(self.samples[start : start + length], self.rate, SERIES_RATE)
        part = part.astype(float) - part.mean()
        return part / (np.abs(part).max() or 1)


def from_folder(folder, scratch, files, longest_s):
    """Copy the start of up to `files` recordings, from across a folder, as mono 16-bit WAV."""
    paths = find_audio(str(folder)).paths
    clips = []
    for index in np.unique(np.linspace(0, len(paths) - 1, min(files, len(paths)), dtype=int)):
        try:
            samples, rate = _opening(paths[index], longest_s)
        except (ValueError, OSError, ImportError) as error:
            print(f"left out {paths[index]}: {error}", file=sys.stderr)
        else:
            clips.append(Clip.write(scratch / f"{index}.wav", samples, rate))
    if not clips:
        raise ValueError(f"{folder} holds no readable recording")
    return clips


def _opening(path, seconds):
    blocks, length = [], 0
    with open_audio(path) as audio:
        rate = audio.sample_rate
        for block in audio.blocks():
            blocks.append(to_float(block).copy())
            if (length := length + len(block)) >= seconds * rate:
                break
    if length < SHORTEST_S * rate:
        raise ValueError(f"it is shorter than {SHORTEST_S} s")
    samples = np.concatenate(blocks)[: int(seconds * rate)]
    samples = samples[:, samples.std(axis=0).argmax()]
    return samples / max(1, np.abs(samples).max()), rate


def simulated(scratch, files):
    """Simulate vowels and speech in turn, of voices from healthy to hoarse."""
    clips = []
    for seed in range(files):
        f0, jitter, shimmer, hnr = np.random.default_rng(seed).uniform(
            (90, 0.2, 1.5, 12), (250, 1.5, 8, 30)
        )
        voice = simulate.Voice(f0, jitter, shimmer, hnr, simulate.VOWELS["aeiou"[seed % 5]])
        take = (simulate.speech if seed % 2 else simulate.vowel)(5, voice, seed=seed, snr_db=40)
        clips.append(Clip.write(scratch / f"{seed}.wav", take.samples, take.sample_rate))
    return clips
