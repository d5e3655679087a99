"""The part of a batch on which voice quality is measured: voiced, less its edges and any clicks."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import HOP, RATE
from fastvoice.dsp.glottal._cycles import MARGIN

EDGE = 2  # Frames left out at each end of a voiced run, and either side of a click.
_CLICK_RATIO = 6.0


@dataclass(frozen=True, slots=True)
class SteadyVoice:
    """The audio of a batch, and the frames that hold steady voice.

    Attributes
    ----------
    samples : the audio without DC, divided by `level`; frame `i` is centred at `MARGIN + i * HOP`
    level : the RMS of the voiced frames
    periods : the tracker's period at each frame, in samples
    usable : whether each frame is to be measured
    """

    samples: NDArray[np.float32]
    level: float
    periods: NDArray[np.float64]
    usable: NDArray[np.bool_]


def steady_voice(batch: Batch) -> SteadyVoice:
    """Prepare a batch that has voiced frames. Call it through `Batch.shared`."""
    frames, count = batch.frames, len(batch.frames)
    voiced = frames.voiced
    audio = batch.audio(-MARGIN, count * HOP + MARGIN)
    first, last = (MARGIN + limit for limit in batch.recorded())
    whole = min(count, (last - MARGIN) // HOP)
    sums = audio[MARGIN : MARGIN + whole * HOP].reshape(whole, HOP).sum(axis=1)[voiced[:whole]]
    level = sqrt(frames.power[voiced].mean()) or 1.0
    samples = audio - sums.sum() / max(1, len(sums) * HOP)
    samples *= np.float32(1 / level)
    samples[: max(first, 0)] = samples[last:] = 0

    # The voice goes on across a cut between batches, so a cut is no edge.
    good = np.empty(count + 2 * EDGE, dtype=bool)
    good[:EDGE], good[EDGE : EDGE + count], good[EDGE + count :] = (
        batch.resumes,
        voiced,
        batch.continues,
    )
    good &= ~_clicks(samples, count)
    usable = good[:count].copy()
    for shift in range(1, 2 * EDGE + 1):
        usable &= good[shift : shift + count]
    return SteadyVoice(samples, level, RATE / frames.f0, usable)


def _clicks(samples: NDArray[np.float32], count: int) -> NDArray[np.bool_]:
    """Find the frames, from `-EDGE` on, that are far sharper than those 20 and 30 ms either side.

    Those four frames hold a glottal pulse at any pitch, so a pulse is not taken for a click.
    """
    first, blocks = MARGIN - (EDGE + 3) * HOP - HOP // 2, count + 2 * (EDGE + 3)
    slope = samples[first : first + blocks * HOP + 1] - samples[first - 1 : first + blocks * HOP]
    bend = (slope[1:] - slope[:-1]).reshape(blocks, HOP)
    sharpness = np.einsum("ij,ij->i", bend, bend)
    pairs = np.maximum(sharpness[1:], sharpness[:-1])
    return sharpness[3:-3] > _CLICK_RATIO * np.maximum(pairs[:-5], pairs[5:])
