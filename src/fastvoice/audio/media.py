"""Decoding through FFmpeg (the `media` extra), for what phones and browsers record."""

from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastvoice.audio.arrays import to_float
from fastvoice.audio.decoder import Decoder
from fastvoice.audio.formats import Format
from fastvoice.errors import import_extra

_LENGTH_SLACK_S = 0.25  # Codec delay and padding make stated lengths inexact.
_ESTIMATED_LENGTHS = {"aac", "amr", "mp3", "asf"}


class MediaDecoder(Decoder):
    """The first audio track of a file."""

    def __init__(self, file: IO[bytes], kind: Format, is_pipe: bool) -> None:
        advice = ", or cannot be read from a pipe" if is_pipe else ""
        self._av = av = import_extra("av", "media", f"reading this {kind.name} file")
        try:
            # A named demuxer keeps FFmpeg from following playlists to other files or hosts.
            self._container = av.open(file, "r", format=kind.demuxer, metadata_errors="ignore")
        except (av.FFmpegError, EOFError) as error:
            raise ValueError(f"the {kind.name} file is damaged or cut short{advice}") from error
        tracks = self._container.streams.audio
        if not tracks or tracks[0].codec_context is None:
            self.close()
            raise ValueError(f"the {kind.name} file has no audio track that can be decoded")
        self._track = track = tracks[0]
        track.codec_context.thread_count = 1
        seconds = float(track.duration * track.time_base) if track.duration else 0.0
        if not seconds and len(self._container.streams) == 1:
            seconds = (self._container.duration or 0) / av.time_base
        self._expected_s = 0.0 if kind.demuxer in _ESTIMATED_LENGTHS else seconds
        # Headers can misstate rate and channels (HE-AAC), so the first frame decides.
        pieces, opening = self._pieces(), []
        for piece in pieces:
            opening.append(piece)
            if not isinstance(piece, float):
                break
        else:
            self.close()
            raise ValueError(f"the {kind.name} file holds no audio that can be decoded")
        self.sample_rate, self.channels = piece.sample_rate, piece.layout.nb_channels
        self._remaining = chain(opening, pieces)

    def _pieces(self) -> Iterator[Any]:
        """Yield decoded frames, and the length in seconds of each packet that has none."""
        is_amr = self._track.codec_context.name.startswith("amr")
        try:
            for packet in self._container.demux(self._track):
                try:
                    yield from packet.decode()
                except self._av.FFmpegError:
                    # AMR sends pauses as packets that FFmpeg refuses; dropping them would cut time.
                    if not is_amr:
                        self._flag("damaged")
                    yield float((packet.duration or 0) * self._track.time_base)
        except self._av.FFmpegError:
            self._flag("truncated")

    def _decode(self, frames: int) -> Iterator[NDArray[Any]]:
        parts: list[NDArray[np.float32]] = []
        held = done = 0
        for piece in self._remaining:
            parts.append(self._samples(piece))
            held += len(parts[-1])
            if held >= frames:
                yield np.concatenate(parts)
                parts, held, done = [], 0, done + held
        if held:
            yield np.concatenate(parts)
        if (done + held) / self.sample_rate < self._expected_s - _LENGTH_SLACK_S:
            self._flag("truncated")

    def _samples(self, piece: Any) -> NDArray[np.float32]:
        if isinstance(piece, float):
            return np.zeros((round(min(piece, 1) * self.sample_rate), self.channels), np.float32)
        if (piece.sample_rate, piece.layout.nb_channels) != (self.sample_rate, self.channels):
            raise ValueError("the sample rate or channel count changes within the file")
        samples = piece.to_ndarray()
        samples = samples.T if piece.format.is_planar else samples.reshape(-1, self.channels)
        return to_float(samples)

    def close(self) -> None:
        self._container.close()
