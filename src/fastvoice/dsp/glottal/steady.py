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
    level = sqrt(frames.power[frames.voiced].mean()) or 1.0
    samples = _centred(batch)
    samples *= np.float32(1 / level)

    # The voice goes on across a cut between batches, so a cut is no edge.
    good = np.empty(count + 2 * EDGE, dtype=bool)
    good[:EDGE] = batch.resumes
    good[EDGE:-EDGE] = frames.voiced
    good[-EDGE:] = batch.continues
    good &= ~_clicks(samples, count)
    usable = good[:count].copy()
    for shift in range(1, 2 * EDGE + 1):
        usable &= good[shift : shift + count]
    return SteadyVoice(samples, level, RATE / frames.f0, usable)


def _centred(batch: Batch) -> NDArray[np.float32]:
    """Give the audio with its margins, less the mean of its voiced frames."""
    audio = batch.audio(-MARGIN, len(batch.frames) * HOP + MARGIN)
    first, last = batch.recorded()
    whole = min(len(batch.frames), last // HOP)  # The last frame may outrun the recording.
    hops = audio[MARGIN : MARGIN + whole * HOP].reshape(whole, HOP)
    sums = hops.sum(axis=1)[batch.frames.voiced[:whole]]
    samples = audio - sums.sum() / max(1, len(sums) * HOP)
    samples[: max(MARGIN + first, 0)] = samples[MARGIN + last :] = 0
    return samples


def _clicks(samples: NDArray[np.float32], count: int) -> NDArray[np.bool_]:
    """Find the frames, from `-EDGE` on, that are far sharper than those 20 and 30 ms either side.

    Those four frames hold a glottal pulse at any pitch, so a pulse is not taken for a click.
    """
    first, blocks = MARGIN - (EDGE + 3) * HOP - HOP // 2, count + 2 * (EDGE + 3)
    slope = samples[first : first + blocks * HOP + 1] - samples[first - 1 : first + blocks * HOP]
    bend = (slope[1:] - slope[:-1]).reshape(blocks, HOP)
    sharpness = np.einsum("ij,ij->i", bend, bend)
    pairs = np.maximum(sharpness[1:], sharpness[:-1])
    before, after = pairs[:-5], pairs[5:]
    return sharpness[3:-3] > _CLICK_RATIO * np.maximum(before, after)
