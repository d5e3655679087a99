"""The times at which syllables begin."""

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.dsp.speech._syllables import Finder

_CLOSING_FRAMES = 5


class SyllableMarker:
    """Gives onsets in seconds from the start of a span, each once its syllable has ended."""

    def __init__(self) -> None:
        self._finder = Finder()

    def push(self, batch: Batch) -> NDArray[np.float64]:
        count = len(batch.frames)
        power = np.zeros(count + _CLOSING_FRAMES * batch.last)
        voiced = np.zeros(len(power), dtype=bool)
        power[:count], voiced[:count] = batch.frames.power, batch.frames.voiced
        onsets = np.empty(len(power))
        return onsets[: self._finder.push(power, voiced, onsets)] / FRAME_RATE
