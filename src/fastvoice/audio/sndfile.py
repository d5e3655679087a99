"""Decoding through libsndfile."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from fastvoice.audio.decoder import Decoder

_EXACT_AS_INT16 = {"PCM_S8", "PCM_U8", "PCM_16", "ULAW", "ALAW"}  # And 7 times faster than floats.
_SEEKS_EXACTLY = _EXACT_AS_INT16 | {"PCM_24", "PCM_32", "FLOAT", "DOUBLE"}
_UNKNOWN_FRAMES = 1 << 36  # More than any header can state.


class _ForwardOnly(soundfile.SoundFile):
    # soundfile seeks after each read of a seekable file, which corrupts MP3 and Opus and fails on
    # a FLAC of unknown length.
    def seekable(self) -> bool:
        return False


class SndfileDecoder(Decoder):
    """`source` is a file descriptor, which the decoder then owns, or a file object."""

    def __init__(self, source: int | IO[bytes], *, knows_length: bool, can_seek: bool) -> None:
        try:
            self._sound = _ForwardOnly(source)
        except soundfile.LibsndfileError as error:
            raise ValueError(error.error_string.rstrip(".")) from None
        self.sample_rate, self.channels = self._sound.samplerate, self._sound.channels
        stated = self._sound.frames
        self._expected = stated if knows_length and stated < _UNKNOWN_FRAMES else 0
        self._can_seek = can_seek and self._sound.subtype in _SEEKS_EXACTLY
        self._position = 0

    def _skip(self, frames: int) -> int:
        if self._can_seek and self._expected:
            self._position = min(frames, self._expected - 1)
            # This fails beyond the point where a file is cut short, and then so does reading.
            with suppress(soundfile.LibsndfileError):
                self._sound.seek(self._position)
        return self._position

    def _decode(self, frames: int) -> Iterator[NDArray[Any]]:
        sound = self._sound
        dtype = np.int16 if sound.subtype in _EXACT_AS_INT16 else np.float32
        done = self._position
        while True:
            block = np.empty((frames, self.channels), dtype)
            try:
                block = sound.read(out=block)
            except soundfile.LibsndfileError:
                self._flag("truncated")
                with suppress(soundfile.LibsndfileError):
                    yield block[: max(0, sound.tell() - done)]
                return
            done += len(block)
            yield block
            if len(block) < frames:
                break
        if done < self._expected:
            self._flag("truncated")

    def close(self) -> None:
        self._sound.close()
