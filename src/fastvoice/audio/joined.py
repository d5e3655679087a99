"""Several streams in one file, read as one recording."""

from collections.abc import Iterator

import numpy as np
import soxr
from numpy.typing import NDArray

from fastvoice.audio.arrays import check_channels, check_rate, to_float
from fastvoice.audio.channels import ChannelPicker
from fastvoice.audio.decoder import Block, Decoder


class Conformer:
    """Brings samples of any rate and channels to those with which their recording began.

    Where the count of channels differs, the strongest stands for all.
    """

    def __init__(self, sample_rate: int, channels: int) -> None:
        self._wanted = self._given = sample_rate, channels
        self._picker: ChannelPicker | None = None
        self._resampler: soxr.ResampleStream | None = None

    def push(self, block: Block, sample_rate: int) -> Iterator[Block]:
        if (given := (sample_rate, block.shape[1])) != self._given:
            yield from self.finish()
            self._given, (rate, channels) = given, self._wanted
            if check_channels(given[1]) != channels:
                self._picker = ChannelPicker(check_rate(sample_rate), given[1])
            if check_rate(sample_rate) != rate:
                self._resampler = soxr.ResampleStream(sample_rate, rate, channels)
        if given == self._wanted:
            yield block
        else:
            samples = to_float(block)
            yield self._convert(self._picker.push(samples)[:, None] if self._picker else samples)

    def finish(self) -> Iterator[Block]:
        if self._given != self._wanted:
            rest = self._picker.finish() if self._picker else np.empty(0, np.float32)
            yield self._convert(rest[:, None], last=True)
        self._given, self._picker, self._resampler = self._wanted, None, None

    def _convert(self, samples: NDArray[np.float32], last: bool = False) -> NDArray[np.float32]:
        samples = np.ascontiguousarray(np.broadcast_to(samples, (len(samples), self._wanted[1])))
        return self._resampler.resample_chunk(samples, last) if self._resampler else samples


class Joined(Decoder):
    """Decodes `parts` in turn, opening each once the last has ended. `found` may add flags."""

    def __init__(self, parts: Iterator[Decoder], found: set[str] | None = None) -> None:
        first = next(parts, None)
        if first is None:
            raise ValueError("the file holds no audio that can be decoded")
        self._part, self._rest, self._found = first, parts, found
        self.sample_rate, self.channels, self.codec = first.sample_rate, first.channels, first.codec
        self.seeks = first.seeks

    def skip(self, frames: int) -> int:
        return self._part.skip(frames)

    def decode(self, frames: int) -> Iterator[Block]:
        conformer = Conformer(self.sample_rate, self.channels)
        while True:
            for block in self._part.decode(frames):
                yield from conformer.push(block, self._part.sample_rate)
            for flag in self._part.flags:
                self._flag(flag)
            if (following := next(self._rest, None)) is None:
                break
            self._part.close()
            self._part = following
        yield from conformer.finish()
        for flag in sorted(self._found or ()):
            self._flag(flag)

    def close(self) -> None:
        self._part.close()


class Rest(Decoder):
    """What a decoder gives after its first `start` frames."""

    def __init__(self, whole: Decoder, start: int) -> None:
        self._whole, self._start = whole, start
        self.sample_rate, self.channels, self.codec = whole.sample_rate, whole.channels, whole.codec

    def decode(self, frames: int) -> Iterator[Block]:
        yield from self._whole.blocks(frames, start=self._start)
        self.flags = self._whole.flags

    def close(self) -> None:
        self._whole.close()
