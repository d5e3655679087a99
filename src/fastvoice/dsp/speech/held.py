"""Whether a span is a held vowel, whose rates and durations say only how long it was held."""

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.scene._sounds import held_frames


class HeldVowel:
    """True once most of the voice is in stretches of a second or more with no consonant's dip."""

    def __init__(self) -> None:
        self._held = self._voiced = 0

    def add(self, batch: Batch) -> None:
        self._held += held_frames(batch.frames.values)
        self._voiced += batch.tally.voiced

    def __bool__(self) -> bool:
        return 2 * self._held > self._voiced
