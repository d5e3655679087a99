"""Mean CPPS: of the steady voice, and of every frame from the first speech to the last."""

from collections.abc import Iterator
from math import nan

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.glottal.cepstrum import cepstral_peaks, has_cepstrum
from fastvoice.dsp.glottal.steady import steady_voice
from fastvoice.dsp.moments import MEAN, Moments


class Prominence:
    """Sound that was left out, and digital silence, count towards neither mean."""

    def __init__(self) -> None:
        self._steady = Moments()
        # Each is a sum of dB and a count: up to the last speech, and since.
        self._spoken, self._since = np.zeros(2), np.zeros(2)

    def add(self, batch: Batch) -> None:
        frames = batch.frames
        speech = frames.speech.nonzero()[0]
        has_spoken = self._spoken[1] > 0
        if not len(speech) and (batch.last or not has_spoken):
            return
        usable = batch.shared(steady_voice).usable
        others = (~usable & has_cepstrum(frames)).nonzero()[0]
        first, end = (speech[0], speech[-1] + 1) if len(speech) else (0, 0)
        start, stop = others.searchsorted((0 if has_spoken else first, end))
        after = others[:0] if batch.last else others[stop:]
        steady, rest, later = _sampled(batch, usable.nonzero()[0], others[start:stop], after)
        self._steady.add(steady)
        if len(speech):
            self._since += steady.sum() + rest.sum(), len(steady) + len(rest)
            self._spoken += self._since
            self._since[:] = 0
        if len(later):
            self._since += later.sum(), len(later)

    def values(self) -> list[float]:
        total, count = self._spoken.tolist()
        return [self._steady.mean_and_sd()[MEAN], total / count if count else nan]


def _sampled(batch: Batch, *groups: NDArray[np.intp]) -> Iterator[NDArray[np.float64]]:
    """In each group, let one frame stand for the two to four around it: its window is 100 ms."""
    steps = [min(max(len(frames) // 50, 2), 4) for frames in groups]
    chosen = [
        frames[np.minimum(np.arange(step // 2, len(frames) + step // 2, step), len(frames) - 1)]
        for frames, step in zip(groups, steps, strict=True)
    ]
    heights = batch.shared(cepstral_peaks).at(np.concatenate(chosen))  # Each call plans its FFTs.
    for frames, step, own in zip(groups, steps, chosen, strict=True):
        yield heights[: len(own)].repeat(step)[: len(frames)]
        heights = heights[len(own) :]
