"""File objects that show a decoder what it needs to see."""

import io
from typing import IO, Any

_KEPT_BYTES = 1 << 22  # Room for any header, cover art included.
ENDLESS_BYTES = 1 << 40
ENDLESS_TAIL = ENDLESS_BYTES - 128


class _View(io.RawIOBase):
    _position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position


class Rewindable(_View):
    """A pipe that can seek within its first megabytes, which is all that headers need."""

    def __init__(self, pipe: IO[bytes]) -> None:
        # read1 returns what has arrived, so live audio is not held back.
        self._read = getattr(pipe, "read1", pipe.read)
        self._kept = bytearray()
        self._taken = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, ENDLESS_BYTES)[whence]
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


class Section(_View):
    """The bytes of a file from `start` on, said to number `size`, with `head` over the first."""

    def __init__(self, file: IO[bytes], start: int, size: int, head: bytes = b"") -> None:
        self._file, self._start, self._size, self._head = file, start, size, head

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= ENDLESS_TAIL:
            data = _tail(self._position, len(buffer))
        elif not (data := self._head[self._position : self._position + len(buffer)]):
            self._file.seek(self._start + self._position)
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _tail(position: int, size: int) -> bytes:
    """Read the end of an endless file, where the MP3 decoder insists on looking for a tag."""
    return bytes(max(0, min(size, ENDLESS_BYTES - position)))
