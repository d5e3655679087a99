"""Decoding through libsndfile."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from fastvoice.audio.decoder import Decoder

_EXACT_AS_INT16 = {"PCM_S8", "PCM_U8", "PCM_16", "ULAW", "ALAW"}  # And 7 times faster than floats.
_UNKNOWN_FRAMES = 1 << 36  # More than any header can state.


class _ForwardOnly(soundfile.SoundFile):
    # soundfile seeks after each read of a seekable file, which corrupts MP3 and Opus and fails on
    # a FLAC of unknown length.
    def seekable(self) -> bool:
        return False


class SndfileDecoder(Decoder):
    """`source` is a file descriptor, which the decoder then owns, or a file object."""

    def __init__(self, source: int | IO[bytes], *, knows_length: bool = True) -> None:
        try:
            self._sound = _ForwardOnly(source)
        except soundfile.LibsndfileError as error:
            raise ValueError(error.error_string.rstrip(".")) from None
        self.sample_rate, self.channels = self._sound.samplerate, self._sound.channels
        stated = self._sound.frames
        self._expected = stated if knows_length and stated < _UNKNOWN_FRAMES else 0

    def _decode(self, frames: int) -> Iterator[NDArray[Any]]:
        sound = self._sound
        dtype = np.int16 if sound.subtype in _EXACT_AS_INT16 else np.float32
        done = 0
        while True:
            block = np.empty((frames, self.channels), dtype)
            try:
                block = sound.read(out=block)
            except soundfile.LibsndfileError:
                self._flag("truncated")
                return
            done += len(block)
            if len(block):
                yield block
            if len(block) < frames:
                break
        if done < self._expected:
            self._flag("truncated")

    def close(self) -> None:
        self._sound.close()
