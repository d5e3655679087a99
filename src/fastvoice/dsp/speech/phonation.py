"""The longest phonation: on a vowel held for one whole breath, the maximum phonation time."""

from collections import deque
from math import inf, nan

from fastvoice.dsp._frames import runs
from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import FRAME_RATE, frame_at
from fastvoice.dsp.glottal.steady import steady_voice


class LongestPhonation:
    """From the first cycle to the last, across creak and gaps that are shorter than a pause.

    Sound without cycles joins two stretches of voice, but lengthens none: it may be breath.
    """

    def __init__(self, min_pause: float) -> None:
        self._pause, self._longest = frame_at(min_pause), 0.0
        self._start, self._stop = inf, -inf

    def add(self, batch: Batch) -> None:
        """Take in a batch that has speech."""
        voice, voiced, offset = batch.shared(steady_voice), batch.frames.voiced, batch.frames.start
        cycles = deque((runs(voiced | voice.pulsed) + offset).tolist())
        for start, stop in (runs(voiced | voice.usable) + offset).tolist():
            if start - self._stop >= self._pause:
                self._start = inf
            self._stop = stop
            while cycles and cycles[0][0] < stop:
                first, last = cycles.popleft()
                self._start = min(self._start, first)
                self._longest = max(self._longest, last - self._start)

    def seconds(self) -> float:
        return self._longest / FRAME_RATE or nan
