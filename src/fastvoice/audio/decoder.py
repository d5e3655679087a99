"""What every decoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

BLOCK_SAMPLES = 1 << 16  # Over all channels. Larger blocks leave the cache, and fault in new pages.


class Decoder(ABC):
    """An open recording. `flags` is final once the blocks end."""

    sample_rate: int
    channels: int
    flags: tuple[str, ...] = ()

    def blocks(
        self, frames: int | None = None, *, start: int = 0, stop: int | None = None
    ) -> Iterator[NDArray[Any]]:
        """Yield the samples, once, as int16 or float32 arrays of about `frames` by channels.

        `start` and `stop` keep a range of frames. Formats that seek exactly skip what precedes it.
        """
        frames = frames or BLOCK_SAMPLES // self.channels
        position = self._skip(start) if start else 0
        if stop is not None:
            frames = max(1, min(frames, stop - position))
        for block in self._decode(frames):
            kept = block[max(start - position, 0) : None if stop is None else stop - position]
            if len(kept):
                yield kept
            position += len(block)
            if stop is not None and position >= stop:
                return

    def _skip(self, frames: int) -> int:
        """Move on by at most `frames` without decoding them, and give how many that was."""
        return 0

    @abstractmethod
    def _decode(self, frames: int) -> Iterator[NDArray[Any]]: ...

    def close(self) -> None:  # noqa: B027
        """Release what the decoder holds, but not the file that it reads."""

    def _flag(self, name: str) -> None:
        if name not in self.flags:
            self.flags += (name,)
