"""Simulated rooms, channels and backgrounds."""

import io
from collections.abc import Sequence

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy import fft, ndimage, signal

from fastvoice.dsp.enhancement.enhancer import Enhancer
from fastvoice.dsp.frames import HOP, RATE
from tools.training.voices import Array, Clip, harmonics, log_uniform

LENGTH = 2**17  # Samples in a scene: 8.2 s.
_HZ = np.maximum(fft.rfftfreq(LENGTH, 1 / RATE), 1).astype(np.float32)
_OCTAVES = np.log2(_HZ)
TELEPHONE_CODECS = [(8000, "WAV", name) for name in ("GSM610", "GSM610", "ULAW")]


def unit(samples: Array) -> Array:
    return samples / (samples.std() + np.float32(1e-9))


def gain(db: float) -> float:
    return float(10 ** (db / 20))


def white(rng: Generator, length: int = LENGTH) -> Array:
    return rng.standard_normal(length, dtype=np.float32)


def filtered(samples: Array, response: Array) -> Array:
    return fft.irfft(fft.rfft(samples) * response)


def colour(rng: Generator, spread_db: float, tilt_db: float = 0.0) -> Array:
    """Draw a smooth frequency response, with `tilt_db` per octave."""
    knots = np.arange(5, 13.1, 0.8)
    db = spread_db * rng.standard_normal(len(knots)) + tilt_db * (knots - 9)
    return np.exp(np.interp(_OCTAVES, knots, db * np.log(10) / 20).astype(np.float32))


def band(low: float, high: float, order: int) -> Array:
    """Give a Butterworth band's magnitude."""
    with np.errstate(over="ignore"):
        return 1 / np.sqrt((1 + (low / _HZ) ** (2 * order)) * (1 + (_HZ / high) ** (2 * order)))


def reverberate(rng: Generator, samples: Array, direct_db: float, decay_s: float) -> Array:
    """Add a room whose echoes are `direct_db` weaker than the direct sound."""
    times = np.arange(int(decay_s * RATE), dtype=np.float32) / RATE
    echoes = white(rng, len(times)) * 10 ** (-3 * times / decay_s)
    echoes *= rng.random(len(times)) < (times / 0.04) ** 2  # Early echoes are sparse.
    echoes *= gain(-direct_db) / np.linalg.norm(echoes)
    echoes[0] = 1
    return signal.fftconvolve(samples, echoes)[: len(samples)]


def transcode(rng: Generator, samples: Array, rate: int, container: str, codec: str) -> Array:
    scaled = soxr.resample(samples, RATE, rate) * rng.uniform(0.1, 0.9) / np.abs(samples).max()
    file = io.BytesIO()
    lossy = {"compression_level": rng.uniform(0.95, 1)} if codec == "OPUS" else {}
    soundfile.write(file, scaled, rate, codec, format=container, **lossy)
    file.seek(0)
    return soxr.resample(soundfile.read(file, len(scaled), dtype="float32")[0], rate, RATE)


def enhanced(samples: Array) -> Array:
    enhancer = Enhancer(RATE)
    return np.concatenate([enhancer.push(samples.astype(np.float32)), enhancer.finish()])


def _swell(rng: Generator, spread_db: float) -> Array:
    knots = spread_db * rng.standard_normal(int(log_uniform(rng, 3, 60)))
    db = np.interp(np.linspace(0, len(knots) - 1, LENGTH // 32), np.arange(len(knots)), knots)
    return np.repeat(10 ** (db / 20), 32).astype(np.float32)


def ducking(rng: Generator) -> Array:
    """Draw the gain of a telephone's noise suppressor, which turns a held vowel down and up."""
    steps = -rng.uniform(0, 28, 16) * (rng.random(16) < 0.4)
    db = steps[np.searchsorted(np.sort(rng.random(15)), np.linspace(0, 1, LENGTH // 32))]
    db = ndimage.uniform_filter1d(db, int(log_uniform(rng, 3, 300)))
    return np.repeat(10 ** (db / 20), 32).astype(np.float32)


def coloured(rng: Generator) -> Array:
    noise = filtered(white(rng), colour(rng, rng.uniform(0, 7), rng.uniform(-9, 1)))
    return unit(noise * _swell(rng, rng.uniform(0, 6) * (rng.random() < 0.5)))


def gusts(rng: Generator) -> Array:
    response = band(log_uniform(rng, 10, 100), log_uniform(rng, 50, 500), rng.integers(1, 4))
    return unit(filtered(white(rng), response.astype(np.float32)) * _swell(rng, rng.uniform(0, 8)))


def resonant(rng: Generator) -> Array:
    """Noise through a few resonances, as of a duct or a whisper."""
    response = np.ones_like(_HZ)
    for hz in np.cumsum(rng.uniform([120, 300, 400], [900, 1500, 1500])):
        response /= np.abs(1 - (_HZ / hz) ** 2 + 1j * _HZ * log_uniform(rng, 60, 300) / hz**2)
    return unit(filtered(white(rng), response) * _swell(rng, rng.uniform(0, 4)))


def hum(rng: Generator) -> Array:
    f0 = np.full(LENGTH, rng.choice([50, 60, 100, 120]) * rng.uniform(0.997, 1.003))
    mains = unit(filtered(harmonics(rng, f0), colour(rng, 6)))
    return unit(mains + coloured(rng) * gain(rng.uniform(-10, 8)))


def clatter(rng: Generator) -> Array:
    """Knocks and clinks: short bursts of noise and of damped, inharmonic partials."""
    total = np.zeros(LENGTH, dtype=np.float32)
    for _ in range(rng.integers(3, 30)):
        times = np.arange(int(log_uniform(rng, 0.02, 0.5) * RATE), dtype=np.float32) / RATE
        lowest = log_uniform(rng, 70, 3000)
        sound = white(rng, len(times)) * rng.uniform(0, 1)
        for _ in range(rng.integers(1, 6)):
            sound += np.sin(2 * np.pi * lowest * rng.uniform(1, 2.6) * times) * rng.random()
        start = rng.integers(LENGTH - len(times))
        decay = np.exp(-6 * times / times[-1])
        total[start : start + len(times)] += sound * decay * gain(rng.normal(0, 6))
    return unit(total)


def music(rng: Generator) -> Array:
    total = np.zeros(LENGTH, dtype=np.float32)
    for _ in range(rng.integers(2, 5)):
        register, start = log_uniform(rng, 70, 600), 0
        while start < LENGTH:
            length = min(int(log_uniform(rng, 0.12, 1) * RATE), LENGTH - start)
            note = harmonics(rng, np.full(length, register * 2 ** (rng.integers(-6, 7) / 12)))
            decay = np.exp(-np.linspace(0, rng.uniform(0, 4), length))
            total[start : start + length] += unit(note) * decay * gain(rng.normal(0, 4))
            start += length
    return unit(filtered(total, colour(rng, 4, -2)))


def excerpt(rng: Generator, samples: Array) -> Array:
    return np.resize(np.roll(samples, rng.integers(len(samples))), LENGTH)


def crowd(rng: Generator, talkers: Sequence[Clip]) -> Array:
    """A public room: talkers at a distance, and perhaps machines, dishes and music."""
    total = np.zeros(LENGTH, dtype=np.float32)
    spread_db = rng.uniform(0, 6)
    dry = rng.random() < 0.2
    for _ in range(int(log_uniform(rng, 4 if dry else 3, 18))):
        clip = talkers[rng.integers(len(talkers))]
        clip = clip.cut(rng.integers(max(len(clip.f0) - 1200, 1)), 3 * LENGTH // HOP // 2)
        speech = clip.sped(log_uniform(rng, 0.8, 1.5)).samples
        total += excerpt(rng, speech) * gain(rng.normal(0, spread_db))
    total = unit(total)
    for source, chance, loudest_db in (clatter, 0.5, 2), (music, 0.25, -3):
        if rng.random() < chance:
            total += source(rng) * gain(rng.uniform(-15, loudest_db))
    if not dry:
        total = unit(reverberate(rng, total, rng.uniform(-12, 4), rng.uniform(0.3, 1.2)))
    total = unit(filtered(total, colour(rng, 4, rng.uniform(-2, 2))))
    return unit(total + coloured(rng) * gain(rng.uniform(-25, -2)))
