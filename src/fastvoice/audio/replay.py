"""Many excerpts of a stream that cannot seek, from one pass over it."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack

from fastvoice.audio.decoder import BLOCK_SAMPLES, Block, Decoder

_KEPT_BYTES = 1 << 25  # An excerpt that starts further back than this starts another pass.


class Replay:
    """Keeps one decoder open, with its latest blocks. Ask for excerpts in the order of starts."""

    def __init__(self, open_decoder: Callable[[], AbstractContextManager[Decoder]]) -> None:
        self._open, self._stack = open_decoder, ExitStack()
        self._begin()

    def _begin(self) -> None:
        self._stack.close()
        self.decoder = self._stack.enter_context(self._open())
        self._blocks = self.decoder.decode(BLOCK_SAMPLES // self.decoder.channels)
        self._kept: deque[tuple[int, Block, tuple[str, ...]]] = deque()  # With start and flags.
        self._decoded = self._bytes = 0
        self._error: Exception | None = None

    def blocks_from(self, frame: int) -> Iterator[tuple[Block, tuple[str, ...]]]:
        """Yield the samples from `frame` on, with the flags that had been raised by then."""
        if self._kept and frame < self._kept[0][0]:
            self._begin()
        while self._kept and self._kept[0][0] + len(self._kept[0][1]) <= frame < self._decoded:
            self._forget()
        for start, block, flags in list(self._kept):
            yield block[max(frame - start, 0) :], flags
        while (following := self._next()) is not None:
            yield following[max(frame - self._kept[-1][0], 0) :], self.decoder.flags

    def _next(self) -> Block | None:
        if self._error:
            raise self._error
        try:
            block = next(self._blocks, None)
        except Exception as error:  # A generator that has raised would next seem merely to end.
            self._error = error
            raise
        if block is not None:
            while self._bytes > _KEPT_BYTES:
                self._forget()
            self._kept.append((self._decoded, block, self.decoder.flags))
            self._decoded, self._bytes = self._decoded + len(block), self._bytes + block.nbytes
        return block

    def _forget(self) -> None:
        self._bytes -= self._kept.popleft()[1].nbytes

    def close(self) -> None:
        self._stack.close()


class Replayed(Decoder):
    """One reading of a `Replay`, which seeks."""

    seeks = True

    def __init__(self, replay: Replay) -> None:
        self._replay, self._start, whole = replay, 0, replay.decoder
        self.sample_rate, self.channels, self.codec = whole.sample_rate, whole.channels, whole.codec

    def skip(self, frames: int) -> int:
        self._start = frames
        return frames

    def decode(self, frames: int) -> Iterator[Block]:
        for block, flags in self._replay.blocks_from(self._start):
            self.flags = flags
            yield block
        self.flags = self._replay.decoder.flags
