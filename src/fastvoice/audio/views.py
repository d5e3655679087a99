"""File objects that show a decoder what it needs to see."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import IO, Any, cast

_KEPT_BYTES = 1 << 22  # Room for any header, cover art included.
ENDLESS_BYTES = 1 << 40
ENDLESS_TAIL = ENDLESS_BYTES - 128


class View(io.RawIOBase):
    _position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position


class Rewindable(View):
    """A pipe that can seek within its first megabytes, which is all that headers need."""

    def __init__(self, pipe: IO[bytes]) -> None:
        # read1 returns what has arrived, so live audio is not held back.
        self._read = getattr(pipe, "read1", pipe.read)
        self._kept = bytearray()
        self._taken = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = min(offset + (0, self._position, ENDLESS_BYTES)[whence], ENDLESS_BYTES)
        return self._position

    def readinto(self, buffer: Any) -> int:
        while self._taken < self._position < _KEPT_BYTES and self._take(1 << 16):
            pass
        if self._position >= ENDLESS_TAIL:
            data = _tail(self._position, len(buffer))
        elif self._position == self._taken:
            data = self._take(len(buffer))
        else:
            data = bytes(self._kept[self._position : self._position + len(buffer)])
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _take(self, size: int) -> bytes:
        data = self._read(size)
        if self._taken < _KEPT_BYTES:
            self._kept += data
        self._taken += len(data)
        return data


class Section(View):
    """The bytes of a file from `start` on, said to number `size`, with `head` over the first."""

    def __init__(self, file: IO[bytes], start: int, size: int, head: bytes = b"") -> None:
        self._file, self._start, self._size, self._head = file, start, size, head
        # From a pipe, read1 gives what has arrived.
        self._read = file.read1 if size == ENDLESS_BYTES else file.read  # type: ignore[attr-defined]

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        self._position = min(max(position, 0), ENDLESS_BYTES)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= ENDLESS_TAIL:
            data = _tail(self._position, len(buffer))
        elif not (data := self._head[self._position : self._position + len(buffer)]):
            self._file.seek(self._start + self._position)
            data = self._read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _tail(position: int, size: int) -> bytes:
    """Read the end of an endless file, where the MP3 decoder insists on looking for a tag."""
    return bytes(max(0, min(size, ENDLESS_BYTES - position)))


def buffered(view: io.RawIOBase) -> IO[bytes]:
    return cast(IO[bytes], io.BufferedReader(view))


class Walk(ABC):
    """Goes through a compressed stream once, by its frames or pages, and finds its parts."""

    def __init__(self, file: IO[bytes]) -> None:
        self.flags: set[str] = set()
        self._read, self._ahead, self._at = getattr(file, "read1", file.read), b"", 0

    @abstractmethod
    def pieces(self) -> Iterator[tuple[int, bytes]]:
        """Yield each frame or page, after the number of its part."""

    def run(self) -> None:
        for _ in self.pieces():
            pass

    def part_files(self) -> Iterator[IO[bytes]]:
        """Yield each part as a pipe, which is good until the next is taken."""
        for _, part in groupby(self.pieces(), itemgetter(0)):
            yield buffered(Rewindable(cast(IO[bytes], _Pieces(map(itemgetter(1), part)))))

    def peek(self, size: int) -> bytes:
        while len(self._ahead) - self._at < size and (more := self._read(max(size, 1 << 16))):
            self._ahead, self._at = self._ahead[self._at :] + more, 0
        return self._ahead[self._at : self._at + size]

    def take(self, size: int) -> bytes:
        data = self.peek(size)
        self._at += len(data)
        return data


class _Pieces:
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, b""

    def read(self, size: int) -> bytes:
        data = self._rest or next(self._pieces, b"")
        self._rest = data[size:]
        return data[:size]
