"""F0 and voicing for every 10 ms frame, at most 180 ms after the frame's centre."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._dense import aligned, panels
from fastvoice.dsp.pitch._scorer import pack
from fastvoice.dsp.pitch._tracker import Tracker

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")


@cache
def trained_weights() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Read the templates and the scorer's weights, once; `python -m tools.training` makes them."""
    with np.load(WEIGHTS_PATH) as layers:
        return aligned([panels(layers["templates"])]), pack(dict(layers))


class PitchTracker(Tracker):
    """Tracks the foreground voice in 16 kHz mono audio, between `f0_min` and `f0_max` in Hz."""

    def __init__(self, f0_min: float, f0_max: float) -> None:
        super().__init__(f0_min, f0_max, *trained_weights())
