"""The part of a batch on which voice quality is measured: the voice, less its edges and clicks."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import HOP, RATE
from fastvoice.dsp.glottal._correlation import periodicity
from fastvoice.dsp.glottal._cycles import MARGIN
from fastvoice.dsp.glottal._steady import EDGE, centre, inner_frames, rough_runs

_PULSED = 0.3  # The correlation over 50 ms from which a rough stretch has cycles.


@dataclass(frozen=True, slots=True)
class SteadyVoice:
    """The audio of a batch, and the frames that hold steady voice.

    Attributes
    ----------
    samples : the audio without DC, divided by `level`; frame `i` is centred at `MARGIN + i * HOP`
    level : the RMS of the voiced frames, or else of the speech
    periods : the tracker's period at each frame in samples, carried through rough stretches
    usable : whether each frame is to be measured: it is voiced, or rough
    pulsed : whether it is, and repeats enough to have cycles
    """

    samples: NDArray[np.float32]
    level: float
    periods: NDArray[np.float64]
    usable: NDArray[np.bool_]
    pulsed: NDArray[np.bool_]


def steady_voice(batch: Batch) -> SteadyVoice:
    """Prepare a batch. Call it through `Batch.shared`."""
    frames, tally = batch.frames, batch.tally
    voiced = frames.voiced
    heard = voiced if tally.voiced else frames.speech
    if tally.voiced:
        power = tally.voiced_power / tally.voiced
    else:
        power = (frames.power[heard] if tally.speech else frames.power).mean()
    level = sqrt(power) or 1.0
    samples = _centred(batch, heard, level)
    rough = rough_runs(samples, MARGIN, frames.values, level**2)
    voice = voiced.copy()
    for start, stop in rough:
        voice[start:stop] = True
    usable = inner_frames(samples, MARGIN, voice, batch.resumes, batch.continues)

    periods, pulsed = RATE / frames.f0, usable.copy()
    for start, stop in rough:
        if len(batch.voiced_runs):
            periods[start:stop] = _nearest_period(periods, voiced, start, stop)
        pulsed[start:stop] &= _repeats(samples, periods, start, stop)
    return SteadyVoice(samples, level, periods, usable, pulsed)


def _nearest_period(
    periods: NDArray[np.float64], voiced: NDArray[np.bool_], start: int, stop: int
) -> float:
    """Give the median period of the half second of voicing nearest to a stretch."""
    frames = voiced.nonzero()[0]
    distances = np.maximum(start - frames, frames - stop)
    return float(np.median(periods[frames[distances.argsort(kind="stable")[:50]]]))


def _repeats(
    samples: NDArray[np.float32], periods: NDArray[np.float64], start: int, stop: int
) -> bool:
    frames = np.arange(start + EDGE, stop - EDGE, 3)
    found = periodicity(samples, frames * HOP + MARGIN, periods[frames], 5 * HOP)
    return bool(found.mean() > _PULSED)


def _centred(batch: Batch, heard: NDArray[np.bool_], level: float) -> NDArray[np.float32]:
    """Give the audio with its margins, less the mean of the `heard` frames, over `level`."""
    samples = np.zeros(len(heard) * HOP + 2 * MARGIN, dtype=np.float32)
    first, last = batch.recorded()
    first, last = max(first, -MARGIN), min(last, len(samples) - MARGIN)
    whole = heard[: last // HOP]  # The last frame may outrun the recording.
    centre(
        batch.audio(first, last), -first, whole, 1 / level, samples[MARGIN + first : MARGIN + last]
    )
    return samples
