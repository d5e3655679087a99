"""The one way in for paths, file objects and pipes."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, cast

from fastvoice.audio import formats, wav
from fastvoice.audio.arrays import check_channels, check_rate
from fastvoice.audio.decoder import Decoder
from fastvoice.audio.views import ENDLESS_BYTES, Rewindable, Section

AudioSource = str | os.PathLike[str] | IO[bytes]


@contextmanager
def open_audio(source: AudioSource) -> Iterator[Decoder]:
    """Open a path, a binary file object (from where it stands) or "-" for standard input."""
    if source == "-":
        source = sys.stdin.buffer
    if isinstance(source, io.TextIOBase):
        raise ValueError('the file is open as text: open it with mode "rb"')
    is_path = isinstance(source, str | os.PathLike)
    with open(source, "rb") if is_path else nullcontext(source) as file:  # type: ignore[arg-type]  # noqa: PTH123
        decoder = _open(cast(IO[bytes], file), is_path)
        try:
            check_rate(decoder.sample_rate)
            check_channels(decoder.channels)
            yield decoder
        finally:
            decoder.close()


def _open(file: IO[bytes], is_path: bool) -> Decoder:
    size: int | None = None
    if not (hasattr(file, "seekable") and file.seekable()):
        file, is_path = _buffered(Rewindable(file)), False
    else:
        start = file.tell()
        size = file.seek(0, io.SEEK_END) - start
        file.seek(start)
        if not is_path:  # This also hides its name, from which soundfile would guess a format.
            file = _buffered(Section(file, start, size))
    kind, start, head = formats.identify(file)
    if not head and not start:
        raise ValueError("the file is empty")
    if kind is formats.WAV and not start:
        layout = wav.read_layout(file, size)
        if layout.encoding:
            return wav.WavDecoder(file, layout, is_pipe=size is None)
        if size and layout.size is None:
            header = wav.mended_header(file, layout, size)
            file, is_path = _buffered(Section(file, 0, size, header)), False
    if kind is None or not kind.needs_media:
        from fastvoice.audio.sndfile import SndfileDecoder

        try:
            if kind is formats.MP3 and not (b"Xing" in head or b"Info" in head):
                # libsndfile stops at a length guessed from the file's size and first frame.
                return SndfileDecoder(_buffered(Section(file, start, ENDLESS_BYTES)), False)
            stated = formats.sphere_frames(file) if kind is formats.SPHERE else 0
            if is_path:
                os.lseek(file.fileno(), 0, os.SEEK_SET)
                return SndfileDecoder(os.dup(file.fileno()), True, stated)
            file.seek(0)
            return SndfileDecoder(file, size is not None, stated)
        except ValueError as error:
            if kind is None:
                raise ValueError(f"not audio in a known format: it starts {head[:16]!r}") from error
    from fastvoice.audio.media import MediaDecoder

    file.seek(0, io.SEEK_END)  # Drops the buffer, which libsndfile's reads have left stale.
    file.seek(0)
    return MediaDecoder(file, kind, is_pipe=size is None)


def _buffered(view: io.RawIOBase) -> IO[bytes]:
    return cast(IO[bytes], io.BufferedReader(view))
