"""Simulated vowels of known jitter, shimmer and HNR, made without `fastvoice.simulate`."""

from typing import NamedTuple

import numpy as np
from scipy import signal

SOURCES = ("impulse", "rosenberg", "lf", "harmonics", "damped")
FORMANTS = {
    "a": ((700, 90), (1220, 100), (2600, 160), (3300, 250)),
    "i": ((290, 60), (2200, 110), (3000, 180), (3600, 250)),
    "u": ((320, 70), (870, 90), (2250, 150), (3300, 250)),
}
_OVERSAMPLING = 8


class Vowel(NamedTuple):
    samples: np.ndarray
    rate: int
    jitter_pct: float
    shimmer_pct: float


def vowel(
    source,
    f0,
    *,
    rate=16_000,
    quality="a",
    jitter=0.0,
    shimmer=0.0,
    hnr=np.inf,
    vibrato=0.0,
    seconds=1.5,
    seed=0,
):
    """Make a vowel from one of `SOURCES`. Jitter, shimmer and 5 Hz vibrato are in percent.

    "impulse", "rosenberg" and "lf" pulses pass through resonators, which ring on into the next
    cycle. "damped" cycles die away within their period. "harmonics" is a sum of sines whose phase
    turns once in each period.
    """
    rng = np.random.default_rng(seed)
    count = int(seconds * f0) + 2
    sway = 1 + vibrato / 100 * np.sin(2 * np.pi * 5 * np.arange(count) / f0)
    periods = _factors(count, jitter, rng) / (f0 * sway)
    amplitudes = _factors(count, shimmer, rng)
    starts = np.cumsum(periods) - periods
    fine = rate * _OVERSAMPLING
    times = np.arange(round(seconds * fine)) / fine
    cycle = np.searchsorted(starts, times, side="right") - 1
    since = times - starts[cycle]
    if source == "impulse":
        wave = amplitudes[cycle] * np.exp(-(((since * fine - 8) / 2.5) ** 2))
    elif source == "harmonics":
        turn = 2 * np.pi * since / periods[cycle]
        wave = amplitudes[cycle] * sum(np.sin(k * turn) / k for k in range(1, 11))
    elif source == "damped":
        rings = (np.sin(2 * np.pi * f * since) / k for k, (f, _) in enumerate(FORMANTS[quality], 1))
        wave = amplitudes[cycle] * np.exp(-7 * since * f0) * sum(rings)
    else:
        flow = amplitudes[cycle] * {"rosenberg": _rosenberg, "lf": _lf}[source](since * f0)
        wave = np.diff(flow, prepend=0)
    wave = signal.resample_poly(wave, 1, _OVERSAMPLING)
    if source in ("impulse", "rosenberg", "lf"):
        for frequency, bandwidth in FORMANTS[quality]:
            pole = np.exp((-np.pi * bandwidth + 2j * np.pi * frequency) / rate)
            wave = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], wave)
    wave -= wave.mean()  # No microphone passes DC.
    wave = wave / wave.std() + rng.standard_normal(len(wave)) * 10 ** (-hnr / 20)
    return Vowel(0.08 * wave, rate, _local(periods), _local(amplitudes))


def _factors(count, percent, rng):
    noise = rng.standard_normal(count)
    return 1 + noise * percent / 100 / np.abs(np.diff(noise)).mean()


def _local(values):
    return 100 * np.abs(np.diff(values)).mean() / values.mean()


def _rosenberg(phase, opening=0.4, closing=0.16):
    rise = 0.5 - 0.5 * np.cos(np.pi * phase / opening)
    fall = np.cos(0.5 * np.pi * np.minimum((phase - opening) / closing, 1))
    return np.where(phase < opening, rise, fall)


def _lf(phase, peak=0.42, closure=0.56, recovery=0.015):
    """The flow of Liljencrants and Fant: a growing sine, then an exponential return."""
    grid = np.linspace(0, 0.85, 4001)
    growth = np.linspace(0, 10, 201)[:, None]
    opened = np.minimum(grid, closure)
    slopes = np.exp(growth * (opened - closure)) * np.sin(np.pi * opened / peak)
    flows = np.cumsum(slopes * np.exp((opened - grid) / recovery), axis=1)
    flow = flows[np.abs(flows[:, -1] / flows.max(axis=1)).argmin()]  # The one that ends closed.
    return np.interp(phase, grid, flow - flow[-1] * grid / grid[-1])
