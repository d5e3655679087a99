"""What every decoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

BLOCK_SAMPLES = 1 << 17  # Over all channels: 8 s of mono at 16 kHz, half a megabyte as floats.


class Decoder(ABC):
    """An open recording. `flags` is final once the blocks end."""

    sample_rate: int
    channels: int
    flags: tuple[str, ...] = ()

    def blocks(self, frames: int | None = None) -> Iterator[NDArray[Any]]:
        """Yield all the samples, once, as int16 or float32 arrays of about `frames` by channels."""
        return self._decode(frames or BLOCK_SAMPLES // self.channels)

    @abstractmethod
    def _decode(self, frames: int) -> Iterator[NDArray[Any]]: ...

    def close(self) -> None:  # noqa: B027
        """Release what the decoder holds, but not the file that it reads."""

    def _flag(self, name: str) -> None:
        if name not in self.flags:
            self.flags += (name,)
