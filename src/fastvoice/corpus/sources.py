"""The ways to open a recording. Each is small enough to send to a worker."""

import hashlib
import io
import os
import stat
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from fastvoice.audio import sources as audio
from fastvoice.audio.views import Section, buffered
from fastvoice.corpus.remote import Url

STDIN = "-"


@dataclass(frozen=True)
class Fault:
    """A recording that is listed but is not to be opened, and why."""

    message: str


@dataclass(frozen=True, eq=False)
class InMemory:
    """A file's bytes, or an array with its rate."""

    content: bytes | np.ndarray
    sample_rate: int | None = None

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.nbytes


@dataclass(frozen=True, eq=False)
class Deferred:
    """What only the listing's own process can read. It is loaded as it is handed over."""

    load: Callable[[], "Source"]


@dataclass(frozen=True)
class Member:
    """A stretch of an archive. In a zip file, it follows a header at `offset`."""

    archive: Path | Url
    offset: int
    size: int
    zip_crc: int | None = None
    deflated_size: int | None = None


Source: TypeAlias = str | Url | Member | InMemory | Deferred | Fault  # A str is a local file.


def stamp_of(source: Source) -> str | None:
    """Give what changes whenever the content may have, or None if it cannot be read twice."""
    match source:
        case str() if source != STDIN:
            status = os.stat(_spelling(source))  # noqa: PTH116
            # Copying tools restore a file's modification time, but cannot restore its change time.
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            return stamp if stat.S_ISREG(status.st_mode) else None
        case Url():
            return source.stamp()
        case Member(archive, offset):
            return f"{stamp_of(archive if isinstance(archive, Url) else str(archive))} {offset}"
        case InMemory(content, rate):
            data = content if isinstance(content, bytes) else np.ascontiguousarray(content).data
            return f"{hashlib.sha1(data, usedforsecurity=False).hexdigest()} {rate}"
    return None


def size_of(source: Source) -> int:
    """Give the bytes of a source, as a guide to how much work it is; 0 if that is slow to learn."""
    match source:
        case str():
            return os.path.getsize(source) if os.path.isfile(source) else 0  # noqa: PTH113, PTH202
        case Member() | InMemory():
            return source.size
    return 0


@contextmanager
def opened(source: Source) -> Iterator[Callable[[], audio.Source]]:
    """Give a function that gives the audio from its start, as often as it is called."""
    match source:
        case str():
            yield lambda: _spelling(source)
        case InMemory(content, rate):
            yield lambda: content if rate is None else {"array": content, "sampling_rate": rate}
        case Url():
            with source.open() as file:
                size = file.seek(0, io.SEEK_END)
                yield lambda: buffered(Section(file, 0, size))
        case Member():
            with source.archive.open("rb") as file:
                start = source.offset
                if source.zip_crc is not None:
                    file.seek(start + 26)
                    start += 30 + sum(int.from_bytes(file.read(2), "little") for _ in range(2))
                if source.deflated_size is None:
                    yield lambda: buffered(Section(file, start, source.size))
                else:
                    file.seek(start)
                    content = _inflated(file.read(source.deflated_size), source)
                    yield lambda: content
        case _:
            raise ValueError(source.message if isinstance(source, Fault) else "it was not loaded")


def _inflated(deflated: bytes, member: Member) -> bytes:
    try:
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(deflated, member.size + 1)
    except zlib.error:
        content = None
    if content is None or (len(content), zlib.crc32(content)) != (member.size, member.zip_crc):
        raise ValueError("this member of the archive is damaged")
    return content


def _spelling(file: str) -> str:
    """macOS spells an accent as two characters in file names, and spreadsheets as one."""
    if file.isascii():
        return file
    spellings = file, unicodedata.normalize("NFC", file), unicodedata.normalize("NFD", file)
    return next(filter(os.path.exists, spellings), file)
