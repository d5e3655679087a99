"""The audio that every tool is given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

SERIES_S = 0.4  # pyrpde needs about half a second for each second.
_SERIES_RATE = 25_000  # At which RPDE and DFA are defined.


@dataclass(frozen=True)
class Clip:
    """A mono file, and what tools that take arrays are given in its place."""

    path: Path
    rate: int
    seconds: float

    @classmethod
    def write(cls, path: Path, samples: NDArray[np.floating], rate: int) -> "Clip":
        soundfile.write(path, samples, rate)
        return cls(path, rate, len(samples) / rate)

    @cached_property
    def samples(self) -> NDArray[np.float32]:
        return soundfile.read(self.path, dtype="float32")[0]

    @cached_property
    def series(self) -> NDArray[np.float64]:
        """The loudest `SERIES_S` seconds at 25 kHz, centred and scaled to a peak of 1."""
        length = min(int(SERIES_S * self.rate), len(self.samples) - 1)
        energy = np.cumsum(np.square(self.samples, dtype=float))
        start = int(np.argmax(energy[length:] - energy[:-length]))
        part = soxr.resample(self.samples[start : start + length], self.rate, _SERIES_RATE)
        part = part.astype(float) - part.mean()
        return part / (np.abs(part).max() or 1)
