"""The ways to open a recording. Each is small enough to send to a worker."""

import hashlib
import io
import os
import stat
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TypeAlias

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

    @cached_property
    def digest(self) -> str:
        content = self.content
        data = content if isinstance(content, bytes) else np.ascontiguousarray(content).data
        return f"{hashlib.sha1(data, usedforsecurity=False).hexdigest()} {self.sample_rate}"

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
        case InMemory():
            return source.digest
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
            with _member_file(source) as file:
                yield lambda: buffered(Section(file, 0, source.size))
        case _:
            raise ValueError(source.message if isinstance(source, Fault) else "it was not loaded")


@contextmanager
def _member_file(member: Member) -> Iterator[IO[bytes]]:
    stored = member.size if member.deflated_size is None else member.deflated_size
    archive, start = member.archive, member.offset
    with (
        archive.open(block=stored + 1024)
        if isinstance(archive, Url)
        else archive.open("rb") as file
    ):
        if member.zip_crc is not None:
            file.seek(start + 26)  # The lengths of the name and the extras that precede the data.
            start += 30 + sum(int.from_bytes(file.read(2), "little") for _ in range(2))
        content = buffered(Section(file, start, stored))
        if member.deflated_size is not None:
            inflater, inflated = zlib.decompressobj(-zlib.MAX_WBITS), b""
            with suppress(zlib.error):
                inflated = inflater.decompress(content.read(), member.size + 1)
            content = io.BytesIO(inflated)
        if member.zip_crc is not None and _crc(content) != member.zip_crc:
            raise ValueError("this member of the archive is damaged")
        yield content


def _crc(file: IO[bytes]) -> int:
    crc = 0
    while block := file.read(1 << 20):
        crc = zlib.crc32(block, crc)
    return crc


def _spelling(file: str) -> str:
    """macOS spells an accent as two characters in file names, and spreadsheets as one."""
    if file.isascii():
        return file
    spellings = file, unicodedata.normalize("NFC", file), unicodedata.normalize("NFD", file)
    return next(filter(os.path.exists, spellings), file)
