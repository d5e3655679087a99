"""Decoding through FFmpeg (the `media` extra), for what phones and browsers record."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.audio.arrays import check_channels, check_rate, to_float
from fastvoice.audio.decoder import Block, Decoder
from fastvoice.audio.formats import Format, is_cut
from fastvoice.audio.joined import Conformer
from fastvoice.errors import import_extra

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream

LONGEST_GAP_S = 3600
_LENGTH_SLACK_S = 0.25  # Codec delay and padding make stated lengths inexact.
_UNSTAMPED = {"aac", "amr", "mp3"}  # FFmpeg makes up their times.
_TIMED = {"mp4", "matroska", "flac"}  # It guesses the lengths of others from their size.
# Recorders stamp packets by the clock, so a gap must both be a jump and leave the audio behind.
_JUMP_S, _BEHIND_S = 0.015, 0.04
_PATIENCE_S = 30  # A track that is this far behind another is taken to be silent.


class _Piece(NamedTuple):
    """A packet's audio. One that cannot be decoded has only its length."""

    track: int
    time: float | None
    seconds: float
    frame: "AudioFrame | None"


class _Track:
    """One track's samples, at their true times, waiting for those of the others."""

    def __init__(self, sample_rate: int, channels: int, origin: float) -> None:
        self._rate, self._channels, self._origin = sample_rate, channels, origin
        self._conformer = Conformer(sample_rate, channels)
        self._queue: deque[Block] = deque()
        self._seconds, self._due = 0.0, origin  # Its length, and the time of its next piece.
        self.held = 0

    def add(self, piece: _Piece) -> None:
        if piece.time is not None:
            jump, self._due = piece.time - self._due, piece.time + piece.seconds
            behind = piece.time - self._origin - self._seconds
            if jump < -1:  # A recording that was joined on counts from its own start.
                self._origin = piece.time - self._seconds
            elif jump > _JUMP_S and behind > _BEHIND_S:
                self._pause(behind)
        if piece.frame is None:
            self._pause(min(piece.seconds, 1))
        else:
            self._keep(self._conformer.push(_samples(piece.frame), piece.frame.sample_rate))
            self._seconds += piece.seconds

    def finish(self) -> None:
        self._keep(self._conformer.finish())

    def take(self, frames: int) -> NDArray[np.float32]:
        if self.held < frames:
            self._pause((frames - self.held) / self._rate)
        parts, self.held = [], self.held - frames
        while frames:
            parts.append((block := self._queue.popleft())[:frames])
            if len(block) > frames:
                self._queue.appendleft(block[frames:])
            frames -= len(parts[-1])
        return np.concatenate(parts)

    def _pause(self, seconds: float) -> None:
        if seconds > LONGEST_GAP_S:
            raise ValueError(f"the file's timestamps jump by {seconds:.0f} s, so it is damaged")
        self.finish()
        shape = round(seconds * self._rate), self._channels
        self._keep(iter([np.broadcast_to(np.float32(0), shape)]))
        self._seconds += seconds

    def _keep(self, blocks: Iterator[Block]) -> None:
        for block in blocks:
            self._queue.append(block)
            self.held += len(block)


class MediaDecoder(Decoder):
    """Every audio track of a file, side by side as channels. `size` is None for a pipe."""

    reads_past_stated_length = True

    def __init__(self, file: IO[bytes], kind: Format, size: int | None) -> None:
        self._av = av = import_extra("av", "media", f"reading this {kind.name} file")
        self._is_cut = None if size is None else is_cut(file, kind, size)
        self._is_stamped = kind.demuxer not in _UNSTAMPED
        # Up to PyAV 18, a tag that is not UTF-8 is an error without this.
        lenient = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
        file.seek(0)
        try:
            # A named demuxer keeps FFmpeg from following playlists to other files or hosts.
            self._container = av.open(file, "r", format=kind.demuxer, **lenient)
        except (av.FFmpegError, EOFError) as error:
            advice = ", or cannot be read from a pipe" if size is None else ""
            raise ValueError(f"the {kind.name} file is damaged or cut short{advice}") from error
        try:
            self._open_tracks(kind)
        except BaseException:
            self.close()
            raise

    def _open_tracks(self, kind: Format) -> None:
        streams = [one for one in self._container.streams.audio if one.codec_context is not None]
        if not streams:
            raise ValueError(f"the {kind.name} file has no audio track that can be decoded")
        # Headers can misstate rate and channels (HE-AAC), so each track's first frame decides.
        pieces, opening = self._pieces(streams), []
        firsts: dict[int, AudioFrame] = {}
        for piece in pieces:
            opening.append(piece)
            if piece.frame is not None:
                firsts.setdefault(piece.track, piece.frame)
            if len(firsts) == len(streams) or (firsts and len(opening) > 100 * _PATIENCE_S):
                break
        if not firsts:
            raise ValueError(f"the {kind.name} file holds no audio that can be decoded")
        self._remaining = chain(opening, pieces)
        is_stated = kind.demuxer in _TIMED and self._is_cut is None
        self._stated_s = min(map(self._stated_length, streams)) if is_stated else 0.0
        self.sample_rate = check_rate(max(frame.sample_rate for frame in firsts.values()))
        self.codec = _codec_name(self._container.streams[min(firsts)])
        self._origin = min((piece.time for piece in opening if piece.time is not None), default=0.0)
        widths = {one.index: firsts.get(one.index, one).layout.nb_channels or 1 for one in streams}
        self.channels = check_channels(sum(widths.values()))
        self._tracks = {i: _Track(self.sample_rate, n, self._origin) for i, n in widths.items()}

    def _stated_length(self, stream: "AudioStream") -> float:
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        is_alone = len(self._container.streams) == 1
        return (self._container.duration or 0) / self._av.time_base if is_alone else 0.0

    def _pieces(self, streams: list["AudioStream"]) -> Iterator[_Piece]:
        for stream in streams:
            stream.codec_context.thread_count = 1
        ticks = {stream.index: float(stream.time_base or 0) for stream in streams}
        try:
            for packet in self._container.demux(streams):
                track = packet.stream.index
                try:
                    decoded = [(f.pts, f.samples / f.sample_rate, f) for f in packet.decode()]
                except self._av.FFmpegError:
                    # AMR sends pauses as packets that FFmpeg refuses; dropping them would cut time.
                    if not packet.stream.codec_context.name.startswith("amr"):
                        self._flag("damaged")
                    decoded = [(packet.pts, (packet.duration or 0) * ticks[track], None)]
                for stamp, seconds, frame in decoded:
                    time = stamp * ticks[track] if self._is_stamped and stamp is not None else None
                    yield _Piece(track, time, seconds, frame)
        except self._av.FFmpegError:
            self._flag("damaged" if self._is_cut is False else "truncated")

    def decode(self, frames: int) -> Iterator[Block]:
        tracks, done = list(self._tracks.values()), 0
        plenty = frames + _PATIENCE_S * self.sample_rate
        for piece in self._remaining:
            (track := self._tracks[piece.track]).add(piece)
            while track.held >= plenty or all(one.held >= frames for one in tracks):
                yield np.hstack([one.take(frames) for one in tracks])
                done += frames
        for track in tracks:
            track.finish()
        while count := min(frames, max(track.held for track in tracks)):
            yield np.hstack([track.take(count) for track in tracks])
            done += count
        end_s = max(self._origin, 0) + done / self.sample_rate
        if self._is_cut or end_s < self._stated_s - _LENGTH_SLACK_S:
            self._flag("truncated")

    def close(self) -> None:
        self._container.close()


def _samples(frame: "AudioFrame") -> NDArray[np.float32]:
    samples = frame.to_ndarray()
    return to_float(samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1))


def _codec_name(stream: "AudioStream") -> str:
    """Name a codec as the other decoders do."""
    name = stream.codec_context.codec.canonical_name
    if plain := re.fullmatch(r"pcm_([suf])(\d+)\w*", name):
        return "pcm_float" if plain[1] == "f" else f"pcm_{plain[2]}"
    return {"pcm_mulaw": "ulaw", "pcm_alaw": "alaw"}.get(name, name)
