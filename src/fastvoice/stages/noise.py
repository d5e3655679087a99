"""Find a sample of the background noise in a few seconds of short-time spectra."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

FIRST_FRAMES = 7  # They span the paper's 120 ms.
# In bins, which are about 31 Hz apart at every rate.
BAND_EDGES = np.array([2, 8, 16, 26, 38, 54, 76, 104, 140, 190, 250])
PITCH_BINS = 65
QUIET_SHARE = 0.05
QUIET_MARGIN_DB = 2.0
MOST_PERIODICITY = 0.4
SURE_CONTRAST_DB = 25.0
PROBES = 12


@dataclass
class Stretch:
    """Frames that overlap by half: their samples, their spectra, and which hold any signal."""

    samples: Floats
    spectra: NDArray[np.complex64]
    live: NDArray[np.bool_]

    @cached_property
    def power(self) -> Floats:
        return np.square(np.abs(self.spectra))

    @cached_property
    def levels_db(self) -> Floats:
        """Averaging over bands in dB keeps a rumble from hiding faint speech."""
        edges = BAND_EDGES[BAND_EDGES < self.power.shape[1]]
        bands = np.add.reduceat(self.power, edges, axis=1)[:, :-1]
        return np.log10(bands + 1e-37).sum(axis=1) * (10 / bands.shape[1])


def first_noise(stretches: Sequence[Stretch]) -> Floats:
    """Give the mean power of the first frames, whatever they hold."""
    return np.concatenate([s.power[s.live] for s in stretches])[:FIRST_FRAMES].mean(axis=0)


def quietest_noise(stretches: Sequence[Stretch]) -> Floats | None:
    """Give the mean power of the quietest frames, or None if they are a voice."""
    live = np.concatenate([s.live for s in stretches])
    levels = np.where(live, np.concatenate([s.levels_db for s in stretches]), np.inf)
    ranked = np.sort(levels)[: np.count_nonzero(live)]
    depth = int(QUIET_SHARE * len(ranked))
    quiet = levels <= ranked[depth] + QUIET_MARGIN_DB
    contrast_db = ranked[-1 - depth] - ranked[depth]
    if contrast_db < SURE_CONTRAST_DB and _periodicity(stretches, quiet) > MOST_PERIODICITY:
        return None
    rows = quiet.reshape(len(stretches), -1)
    chosen = [s.power[row] for s, row in zip(stretches, rows, strict=True)]
    return np.concatenate(chosen).mean(axis=0)


def _periodicity(stretches: Sequence[Stretch], quiet: NDArray[np.bool_]) -> float:
    """Give the median height of the autocorrelation's peak, over some of the `quiet` frames."""
    count, hop = len(stretches[0].live), stretches[0].spectra.shape[1] - 1
    frames = np.flatnonzero(quiet)
    probes = np.empty((PROBES, 4 * hop), dtype=np.float32)
    for row, frame in enumerate(frames[np.arange(PROBES) * len(frames) // PROBES].tolist()):
        start = min(max(frame % count - 1, 0), count - 3) * hop
        probes[row] = stretches[frame // count].samples[start : start + 4 * hop]
    probes -= probes.mean(axis=1, keepdims=True)
    probes *= _taper(4 * hop)
    magnitudes = np.abs(np.fft.rfft(probes, norm="forward")[:, : 2 * PITCH_BINS - 1])
    magnitudes[:, :4] = 0
    correlation = np.fft.irfft(magnitudes, 512)
    peaks = correlation[:, 16:134].max(axis=1) / (correlation[:, 0] + 1e-37)
    return float(np.sort(peaks)[PROBES // 2])


@cache
def _taper(length: int) -> Floats:
    return np.sin(np.pi * (np.arange(length) + 0.5) / length).astype(np.float32)
