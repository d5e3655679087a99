"""Whatever a program may hold a recording as, opened as one kind of decoder."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from fastvoice.audio.arrays import as_samples, check_rate
from fastvoice.audio.decoder import Block, Decoder
from fastvoice.audio.reader import AudioSource, open_audio

Source: TypeAlias = AudioSource | ArrayLike | Mapping[str, object] | Decoder


class ArrayDecoder(Decoder):
    codec = "array"
    seeks = True

    def __init__(self, samples: ArrayLike, sample_rate: object) -> None:
        self._samples, self.sample_rate = as_samples(samples), check_rate(sample_rate)
        self.channels = self._samples.shape[1]

    def skip(self, frames: int) -> int:
        frames = min(frames, len(self._samples))
        self._samples = self._samples[frames:]
        return frames

    def decode(self, frames: int) -> Iterator[Block]:
        return (self._samples[i : i + frames] for i in range(0, len(self._samples), frames))


def unwrapped(source: object) -> tuple[object, object]:
    """Take the audio, and its rate if it has one, out of what Hugging Face datasets hold."""
    if hasattr(source, "get_all_samples"):
        decoded = source.get_all_samples()
        source = {"array": decoded.data, "sampling_rate": decoded.sample_rate}
    if not isinstance(source, Mapping):
        return source, None
    if (array := source.get("array")) is not None:
        is_channels_first = np.ndim(array) == 2 and np.shape(array)[0] < np.shape(array)[1]
        return np.transpose(array) if is_channels_first else array, source.get("sampling_rate")
    if (file := source.get("bytes") or source.get("path")) is None:
        raise ValueError(
            "a dict of audio needs array and sampling_rate, bytes or path; this one has "
            f"{', '.join(map(str, source)) or 'nothing'}"
        )
    return file, None


@contextmanager
def open_source(source: Source, sample_rate: int | None = None) -> Iterator[Decoder]:
    """Open a file, its bytes, an array or an audio dict. A decoder is used as it is."""
    audio, own_rate = unwrapped(source)
    if isinstance(audio, bytearray | memoryview) and memoryview(audio).itemsize == 1:
        audio = bytes(audio)
    if isinstance(audio, Decoder):
        yield audio
    elif isinstance(audio, str | os.PathLike | bytes) or hasattr(audio, "read"):
        with open_audio(cast(AudioSource, audio)) as file:
            yield _at_rate(file, sample_rate)
    else:
        yield _at_rate(ArrayDecoder(cast(ArrayLike, audio), own_rate or sample_rate), sample_rate)


def _at_rate(audio: Decoder, sample_rate: int | None) -> Decoder:
    if sample_rate is not None and sample_rate != audio.sample_rate:
        raise ValueError(
            f"sample_rate={sample_rate!r}, but the file's own is {audio.sample_rate} Hz: "
            "leave sample_rate out for a file"
        )
    return audio
