"""The one way in for paths, bytes, file objects and pipes."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import IO, NamedTuple

from fastvoice.audio import flac, formats, mp3, nsp, tags, wav
from fastvoice.audio.arrays import check_channels, check_rate
from fastvoice.audio.decoder import Decoder
from fastvoice.audio.formats import Format
from fastvoice.audio.joined import Joined, Rest
from fastvoice.audio.ogg import OggWalk
from fastvoice.audio.views import ENDLESS_BYTES, Rewindable, Section, buffered

AudioSource = str | os.PathLike[str] | bytes | IO[bytes]

_UNKNOWN = (
    "not audio in a known format: it starts {head!r}. Raw samples have no header: pass them as "
    'an array with their rate, such as numpy.frombuffer(data, "<i2")'
)


class _Input(NamedTuple):
    file: IO[bytes]
    size: int | None = None  # None for a pipe, which can seek only within its opening.
    is_path: bool = False  # Whether libsndfile may read its descriptor, which is quickest.

    def part(self, start: int, stop: int | None = None, head: bytes = b"") -> "_Input":
        size = None if self.size is None else (self.size if stop is None else stop) - start
        length = ENDLESS_BYTES if size is None else size
        return _Input(buffered(Section(self.file, start, length, head)), size)

    def at(self, position: int) -> IO[bytes]:
        if self.is_path:  # Drops the buffer, which libsndfile's reads may have left stale.
            self.file.seek(0, io.SEEK_END)
        self.file.seek(position)
        return self.file


@contextmanager
def open_audio(source: AudioSource) -> Iterator[Decoder]:
    """Open a path, a file's bytes, a binary file object (from where it stands), or "-", a pipe."""
    if isinstance(source, io.TextIOBase):
        raise ValueError('the file is open as text: open it with mode "rb"')
    with ExitStack() as stack:
        if isinstance(source, bytes):
            given = _Input(io.BytesIO(source), len(source))
        elif not isinstance(source, str | os.PathLike):
            given = _input(source, is_path=False)
        elif source == "-":
            given = _input(sys.stdin.buffer, is_path=False)
        else:
            given = _input(stack.enter_context(open(source, "rb")), is_path=True)  # noqa: PTH123
        decoder = stack.enter_context(closing(_open(given)))
        check_rate(decoder.sample_rate)
        check_channels(decoder.channels)
        yield decoder


def _input(file: IO[bytes], is_path: bool) -> _Input:
    if not (hasattr(file, "seekable") and file.seekable()):
        return _Input(buffered(Rewindable(file)))
    start = file.tell()
    size = file.seek(0, io.SEEK_END) - start
    file.seek(start)
    # A section also hides the file's name, from which soundfile would guess a format.
    return (
        _Input(file, size, True) if is_path else _Input(buffered(Section(file, start, size)), size)
    )


def _open(given: _Input) -> Decoder:
    kind, start, head = formats.identify(given.file)
    if not head and not start:
        raise ValueError("the file is empty")
    if start and kind is not None:
        given, start = given.part(start), 0
    if kind is formats.WAV:
        return Joined(_wav_parts(given))
    if kind is formats.FLAC and given.size is None:
        pipes = flac.FlacWalk(given.at(0)).part_files()
        return Joined(part for pipe in pipes for part in _flac_parts(_Input(pipe)))
    if kind is formats.FLAC:
        return Joined(_flac_parts(given))
    if kind is formats.OGG:
        return _open_ogg(given)
    if kind is formats.NSP:
        return wav.WavDecoder(given.file, nsp.read_layout(given.file), is_pipe=given.size is None)
    if kind is not None:
        return _by_library(given, kind)
    if start or mp3.first_frame(given.at(0).read(mp3.OPENING_BYTES)) >= 0:
        return _open_mp3(given, start)
    with suppress(ValueError):  # libsndfile knows some rarer formats, but takes much for MP3.
        if head[:1] != b"\xff" or mp3.is_free_format(given.at(0).read(mp3.OPENING_BYTES)):
            return _by_sndfile(given, formats.WAV)
    raise ValueError(_UNKNOWN.format(head=head[:16]))


def _by_library(given: _Input, kind: Format, stated_frames: int = 0) -> Decoder:
    """Open with libsndfile if it can, and else with FFmpeg."""
    with suppress(ValueError):
        if not kind.needs_media:
            return _by_sndfile(given, kind, stated_frames)
    from fastvoice.audio.media import MediaDecoder

    return MediaDecoder(given.at(0), kind, given.size)


def _by_sndfile(given: _Input, kind: Format, stated_frames: int = 0) -> Decoder:
    from fastvoice.audio.sndfile import SndfileDecoder

    if kind is formats.SPHERE:
        stated_frames = formats.sphere_frames(given.file)
    # Our walk knows whether an MP3 is whole, where libsndfile knows only its header.
    is_sized = given.size is not None and kind is not formats.MP3
    if not given.is_path:
        return SndfileDecoder(given.at(0), is_sized, stated_frames)
    os.lseek(given.file.fileno(), 0, os.SEEK_SET)
    return SndfileDecoder(os.dup(given.file.fileno()), is_sized, stated_frames)


def _wav_parts(given: _Input) -> Iterator[Decoder]:
    whole, start = given, 0
    while True:
        layout = wav.read_layout(given.file, given.size)
        if layout.encoding == wav.MPEG:
            yield _open_mp3(given, layout.start, is_wrapped=True)
            return
        if layout.encoding:
            yield wav.WavDecoder(given.file, layout, is_pipe=given.size is None)
        elif given.size and layout.is_mended:
            yield _by_library(
                given.part(0, head=wav.mended_header(given.file, layout)), formats.WAV
            )
        else:
            yield _by_library(given, formats.WAV)
        if given.size is None or layout.is_mended or layout.file_end + 44 > given.size:
            return
        if formats.identify(given.at(layout.file_end)).format is not formats.WAV:
            return
        given = whole.part(start := start + layout.file_end)


def _flac_parts(given: _Input) -> Iterator[Decoder]:
    whole, start = given, 0
    while True:
        head = given.at(0).read(flac.HEAD_BYTES)
        if len(head) < flac.HEAD_BYTES:
            raise ValueError("the FLAC header is cut short")
        stated, unstated = flac.stated_frames(head), flac.without_length(head)
        if given.size is None:
            yield _by_library(given.part(0, head=unstated), formats.FLAC, stated)
            return
        if stated:
            yield (first := _by_library(given, formats.FLAC))
            if first.flags or first.reads_past_stated_length:
                return
        following = flac.next_stream(given.at(0), given.size)
        end = tags.audio_end(given.file, following)
        if not stated or not flac.ends_as_stated(given.file, head, end):
            yield Rest(_by_library(given.part(0, end, unstated), formats.FLAC), stated)
        if following == given.size:
            return
        given = whole.part(start := start + following)


def _open_ogg(given: _Input) -> Decoder:
    if given.size is not None:
        survey = OggWalk(given.at(0))
        survey.run()
        kind = formats.OGG._replace(needs_media=survey.has_gaps or survey.has_tracks)
        if survey.parts == 1:
            return Joined(iter([_by_library(given, kind)]), survey.flags)
    walk = OggWalk(given.at(0))

    def parts() -> Iterator[Decoder]:
        for part in walk.part_files():
            yield _by_library(_Input(part), formats.OGG if given.size is None else kind)
        if given.size is None and walk.has_gaps:
            raise ValueError("this Ogg stream leaves out its pauses: read it from a file")

    return Joined(parts(), walk.flags)


def _open_mp3(given: _Input, start: int, is_wrapped: bool = False) -> Decoder:
    true_counts = None
    if given.size is not None:
        survey = mp3.Mp3Walk(given.at(start), true_counts=())
        survey.run()
        if survey.is_plain or not survey.counts:  # We cannot walk frames of a free size.
            return _by_library(given.part(start) if is_wrapped else given, formats.MP3)
        true_counts = survey.counts
    walk = mp3.Mp3Walk(given.at(start), true_counts)
    return Joined(
        (_by_library(_Input(part), formats.MP3) for part in walk.part_files()), walk.flags
    )
