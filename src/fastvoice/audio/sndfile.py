"""Decoding through libsndfile."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import IO, TypeVar

import numpy as np
import soundfile

from fastvoice.audio.decoder import Block, Decoder, codec_name
from fastvoice.audio.formats import HEADER_SLACK, PLACEHOLDER_SIZES
from fastvoice.audio.views import ENDLESS_TAIL

_EXACT_AS_INT16 = {"PCM_S8", "PCM_U8", "PCM_16", "ULAW", "ALAW"}  # And 7 times faster than floats.
_SEEKS_EXACTLY = _EXACT_AS_INT16 | {"PCM_24", "PCM_32", "FLOAT", "DOUBLE"}
_UNKNOWN_FRAMES = 1 << 36  # More than any header can state.
# libsndfile shortens a stated length to fit the file, and says so only in its log.
_SHORTENED = re.compile(r"(?:data|riff|SSND|Data Size) +: (\d+) \(should be (\d+)\)")

T = TypeVar("T")


class _ForwardOnly(soundfile.SoundFile):
    # soundfile seeks after each read of a seekable file, which corrupts MP3 and Opus and fails on
    # a FLAC of unknown length.
    def seekable(self) -> bool:
        return False


class _Callbacks:
    """Lends a file object to libsndfile, which takes any exception in it for the end of the file.

    So calls run in a thread that Ctrl-C does not reach, and a failed read is raised afterwards.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek = file, file.seek
        self._error: Exception | None = None
        self.thread = ThreadPoolExecutor(1)

    def tell(self) -> int:
        # Unless its seek fails, the Ogg decoder searches an endless file backward for a last page.
        position = self._file.tell()
        return -1 if ENDLESS_TAIL // 2 < position < ENDLESS_TAIL else position

    def read(self, size: int) -> bytes:
        try:
            return self._file.read(size)
        except Exception as error:
            self._error = error
            return b""

    def run(self, function: Callable[[], T]) -> T:
        call = self.thread.submit(function)
        call.exception()
        if self._error:
            raise self._error
        return call.result()


class SndfileDecoder(Decoder):
    """`source` is a file descriptor, which the decoder then owns, or a file object.

    `is_sized` tells that the source knows its true size and can seek, unlike a pipe.
    `stated_frames` is a length from a header in which libsndfile ignores it.
    """

    def __init__(self, source: int | IO[bytes], is_sized: bool, stated_frames: int = 0) -> None:
        self._callbacks = None if isinstance(source, int) else _Callbacks(source)
        try:
            self._sound = sound = self._run(lambda: _ForwardOnly(self._callbacks or source))
        except soundfile.LibsndfileError as error:
            if self._callbacks:
                self._callbacks.thread.shutdown()
            raise ValueError(error.error_string.rstrip(".")) from None
        self.sample_rate, self.channels = sound.samplerate, sound.channels
        self._frames = sound.frames if is_sized and sound.frames < _UNKNOWN_FRAMES else 0
        self._is_cut = is_sized and _logs_a_cut(sound.extra_info)
        self._stated_frames = max(stated_frames, self._frames)
        self.codec = "flac" if sound.format == "FLAC" else codec_name(sound.subtype)
        self.seeks = bool(self._frames) and sound.subtype in _SEEKS_EXACTLY
        self._position = 0

    def _run(self, function: Callable[[], T]) -> T:
        return self._callbacks.run(function) if self._callbacks else function()

    def skip(self, frames: int) -> int:
        if self.seeks:
            self._position = min(frames, self._frames - 1)
            # This fails beyond the point where a file is cut short, and then so does reading.
            with suppress(soundfile.LibsndfileError):
                self._run(lambda: self._sound.seek(self._position))
        return self._position

    def decode(self, frames: int) -> Iterator[Block]:
        sound = self._sound
        dtype = np.int16 if sound.subtype in _EXACT_AS_INT16 else np.float32
        done, is_mp3 = self._position, sound.format == "MP3"
        while True:
            block = np.empty((frames, self.channels), dtype)
            if is_mp3:  # Its decoder does not say how much it wrote before an error.
                block.fill(np.nan)
            try:
                block = self._run(partial(sound.read, out=block))
            except soundfile.LibsndfileError:
                written = 0
                with suppress(soundfile.LibsndfileError):
                    written = np.isfinite(block[:, 0]).sum() if is_mp3 else sound.tell() - done
                yield block[: max(0, written)]
                if not 0 < self._stated_frames <= done + written:  # Else it tripped on a tag.
                    self._flag("truncated")
                return
            done += len(block)
            yield block
            if len(block) < frames:
                break
        if self._is_cut or done < self._stated_frames:
            self._flag("truncated")

    def close(self) -> None:
        if self._callbacks:
            self._callbacks.thread.shutdown()
        self._sound.close()


def _logs_a_cut(log: str) -> bool:
    sizes = [(int(stated), int(found)) for stated, found in _SHORTENED.findall(log)]
    return any(found + HEADER_SLACK < stated < PLACEHOLDER_SIZES for stated, found in sizes)
