"""A worker's open audio: the excerpt that a recording names, and a digest of its samples."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

import numpy as np

from fastvoice.audio.decoder import PAST_END_S, Block, Decoder
from fastvoice.audio.replay import Replay, Replayed
from fastvoice.audio.sources import Source as Audio
from fastvoice.audio.sources import open_source
from fastvoice.corpus.listing import Recording
from fastvoice.corpus.sources import STDIN, Source, opened


class Shelf:
    """Keeps the latest source open, so that its next excerpt need not start from its beginning."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._source: Source | None = None
        self._give: Callable[[], Audio]
        self._replay: Replay | None = None

    @contextmanager
    def open(self, recording: Recording) -> Iterator["Digesting"]:
        if recording.source != self._source:
            self.close()
            self._give = self._stack.enter_context(opened(recording.source))
            self._source = recording.source
        if recording.turns:
            yield Digesting(_Turns(self._decoder, recording.turns))
        else:
            with self._decoder(is_excerpt=recording.is_excerpt) as audio:
                yield Digesting(audio)

    @contextmanager
    def _decoder(self, is_excerpt: bool = True) -> Iterator[Decoder]:
        if not is_excerpt and self._replay:  # Both would read the one open file.
            self._replay.close()
            self._replay = None
        if self._replay is None:
            with open_source(self._give()) as audio:
                if audio.seeks or not is_excerpt or self._source == STDIN:
                    yield audio
                    return
            self._replay = Replay(lambda: open_source(self._give()))
        yield Replayed(self._replay)

    def close(self) -> None:
        if self._replay:
            self._replay.close()
        self._stack.close()
        self._source = self._replay = None


class Digesting(Decoder):
    """Passes blocks on. Unlike a file's bytes, its samples cost no second reading."""

    def __init__(self, audio: Decoder) -> None:
        self._audio, self._hash = audio, hashlib.sha1(usedforsecurity=False)
        self.sample_rate, self.channels, self.codec = audio.sample_rate, audio.channels, audio.codec
        self.is_digesting = True

    def blocks(
        self, frames: int | None = None, *, start: int = 0, stop: int | None = None
    ) -> Iterator[Block]:
        for block in self._audio.blocks(frames, start=start, stop=stop):
            if self.is_digesting:
                self._hash.update(np.ascontiguousarray(block).data)
            yield block
        self.flags = self._audio.flags

    def decode(self, frames: int) -> Iterator[Block]:
        return self.blocks(frames)

    def digest(self) -> str:
        described = self.sample_rate, self.channels, self.codec, *self.flags
        return " ".join([self._hash.hexdigest()[:24], *map(str, described)])


class _Turns(Decoder):
    """A talker's turns, end to end."""

    def __init__(
        self,
        open_decoder: Callable[[], AbstractContextManager[Decoder]],
        turns: tuple[tuple[float, float], ...],
    ) -> None:
        self._open, self._turns = open_decoder, turns
        with open_decoder() as audio:
            self.sample_rate, self.channels, self.codec = (
                audio.sample_rate,
                audio.channels,
                audio.codec,
            )

    def decode(self, frames: int) -> Iterator[Block]:
        for start_s, end_s in self._turns:
            start, stop = round(start_s * self.sample_rate), round(end_s * self.sample_rate)
            with self._open() as audio:
                for block in audio.blocks(frames, start=start, stop=stop):
                    start += len(block)
                    yield block
                for flag in (
                    *audio.flags,
                    *["past_end"] * (stop - start > PAST_END_S * self.sample_rate),
                ):
                    self._flag(flag)


def content_of(recording: Recording, shelf: Shelf) -> str:
    """Give the digest that measuring would, at the cost of decoding alone."""
    with shelf.open(recording) as audio:
        for _ in audio.blocks_between(recording.start, recording.end):
            pass
        return audio.digest()
