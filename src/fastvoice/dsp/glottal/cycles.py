"""Glottal cycles, placed between samples by matching each one's waveform with the next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import runs
from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE, HOP, RATE
from fastvoice.dsp.glottal._cycles import mark_cycles
from fastvoice.dsp.glottal.steady import steady_voice


@dataclass(frozen=True, slots=True)
class Cycles:
    """The cycles of a batch, in order. An entry of NaN follows each unbroken chain of them.

    Attributes
    ----------
    times : where each cycle's waveform peaks, in seconds from the start of the recording
    periods : seconds to the same point of the next cycle; NaN if that cycle is unlike this one
    amplitudes, next_amplitudes : the RMS around the peak, and around that point of the next cycle
    """

    times: NDArray[np.float64]
    periods: NDArray[np.float64]
    amplitudes: NDArray[np.float64]
    next_amplitudes: NDArray[np.float64]


def glottal_cycles(batch: Batch) -> Cycles:
    """Mark a batch that has voiced frames. A run that is cut starts a new chain in the next."""
    voice = batch.shared(steady_voice)
    marks = mark_cycles(voice.samples, voice.periods, runs(voice.pulsed), HOP)
    marks *= (1 / RATE, 1 / RATE, voice.level, voice.level)
    times, periods, amplitudes, next_amplitudes = marks.T
    return Cycles(times + batch.frames.start / FRAME_RATE, periods, amplitudes, next_amplitudes)
