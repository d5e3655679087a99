"""What every decoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from math import inf

import numpy as np
from numpy.typing import NDArray

BLOCK_SAMPLES = 1 << 16  # Over all channels. A pipe's decoder may wait for as many.
PAST_END_S = 0.25  # An end that is further beyond the audio's is flagged. Codecs pad and trim.

Block = NDArray[np.number]  # Of shape (frames, channels).


class Decoder(ABC):
    """An open recording. `flags` is final once the blocks end."""

    sample_rate: int
    channels: int
    codec: str
    flags: tuple[str, ...] = ()
    seeks = False  # Whether `skip` saves decoding.
    reads_past_stated_length = False

    def blocks(
        self, frames: int | None = None, *, start: int = 0, stop: int | None = None
    ) -> Iterator[Block]:
        """Yield the samples, once, as integer or float32 arrays of about `frames` by channels.

        `start` and `stop` keep a range of frames. Formats that seek exactly skip what precedes it.
        """
        frames = frames or BLOCK_SAMPLES // self.channels
        position = self.skip(start) if start else 0
        if stop is not None:
            frames = max(1, min(frames, stop - position))
        for block in self.decode(frames):
            kept = block[max(start - position, 0) : None if stop is None else stop - position]
            if len(kept):
                yield kept
            position += len(block)
            if stop is not None and position >= stop:
                return

    def blocks_between(
        self, start_s: float, end_s: float | None, frames: int | None = None
    ) -> Iterator[Block]:
        stop = None if end_s is None or end_s == inf else round(end_s * self.sample_rate)
        return self.blocks(frames, start=round(start_s * self.sample_rate), stop=stop)

    def skip(self, frames: int) -> int:
        """Move on by at most `frames` without decoding them, and give how many that was."""
        return 0

    @abstractmethod
    def decode(self, frames: int) -> Iterator[Block]:
        """Yield all that is left, in blocks of about `frames`."""

    def close(self) -> None:  # noqa: B027
        """Release what the decoder holds, but not the file that it reads."""

    def _flag(self, name: str) -> None:
        if name not in self.flags:
            self.flags += (name,)


def codec_name(subtype: str) -> str:
    """Name a codec by libsndfile's subtype."""
    others = {"MPEG_LAYER_III": "mp3", "MPEG_LAYER_II": "mp2", "PCM_U8": "pcm_8", "PCM_S8": "pcm_8"}
    return "pcm_float" if subtype in ("FLOAT", "DOUBLE") else others.get(subtype, subtype.lower())
