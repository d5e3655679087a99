"""The times at which syllables begin."""

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import runs
from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.dsp.speech._syllables import Finder

_CLOSING_FRAMES = 5
# Syllables are said one at a time if this share of the speech is in spans of up to so many frames.
_APART_SHARE, _LONGEST_APART = 0.8, 80
_WHISPERED = 0.25  # A span with a smaller voiced share has syllables in its unvoiced sound too.


class SyllableMarker:
    """Gives onsets in seconds from the start of a span, each once its syllable has ended."""

    def __init__(self) -> None:
        self._finder, self._apart = Finder(), False

    def push(self, batch: Batch) -> NDArray[np.float64]:
        count = len(batch.frames)
        power = np.zeros(count + _CLOSING_FRAMES * batch.last)
        voiced = np.zeros(len(power), dtype=bool)
        power[:count], voiced[:count] = batch.frames.power, batch.frames.voiced
        spans = runs(batch.frames.speech).tolist()
        short = 0
        for start, stop in spans:
            short += stop - start if stop - start <= _LONGEST_APART else 0
            if np.count_nonzero(voiced[start:stop]) < _WHISPERED * (stop - start):
                voiced[start:stop] = True
        if len(spans) > 2 or short < sum(stop - start for start, stop in spans):
            self._apart = short >= _APART_SHARE * sum(stop - start for start, stop in spans)
        onsets = np.empty(len(power))
        return onsets[: self._finder.push(power, voiced, self._apart, onsets)] / FRAME_RATE
