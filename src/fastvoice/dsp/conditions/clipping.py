"""How much of a recording was clipped."""

from math import nan

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.conditions._clipping import block_extremes, count_piled, count_repeats

NOTICEABLE_PCT = 0.1
_BLOCK_S = 0.04
_FAINT = 0.05  # A batch whose range is under this share of another's had room to spare.


class Clipping:
    """Counts a span's samples, and those that were clipped."""

    def __init__(self) -> None:
        self.samples, self.seconds = 0, 0.0
        self.range = 0.0  # The widest of any batch.
        self._clipped, self._speech_range = 0, 0.0

    def add(self, batch: Batch) -> None:
        samples, rate = batch.source()
        self.samples += len(samples)
        self.seconds = self.samples / rate
        if not len(samples):
            return
        length = round(_BLOCK_S * rate)
        peaks = block_extremes(samples, length)
        extent = float(peaks[0].max() - peaks[1].min())
        self.range = max(self.range, extent)
        # Without speech, the extremes may be the lowest bit's.
        if extent > _FAINT * self._speech_range and batch.tally.speech:
            self._speech_range = max(self._speech_range, extent)
            clipped = count_repeats(samples, peaks, length)
            if 100 * clipped <= NOTICEABLE_PCT * len(samples):
                clipped = max(clipped, count_piled(samples, peaks, length))
            self._clipped += clipped

    def percent(self) -> float:
        return 100 * self._clipped / self.samples if self.samples else nan
