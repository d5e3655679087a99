"""What lies beyond the length that a FLAC file states."""

import re
from collections.abc import Iterator
from typing import IO

from fastvoice.audio.views import Walk

HEAD_BYTES = 26
_OPENING = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_BLOCK_BYTES = 1 << 20
_PIECE_BYTES = 1 << 11
_USUAL_FRAME_BYTES = 1 << 16


def stated_frames(head: bytes) -> int:
    """Give the length in a file's first bytes, 0 if it is unknown."""
    return int.from_bytes(head[21:HEAD_BYTES]) & (1 << 36) - 1


def without_length(head: bytes) -> bytes:
    return head[:21] + bytes([head[21] & 0xF0, 0, 0, 0, 0])


def next_stream(file: IO[bytes], size: int) -> int:
    """Find where a file that was joined to this one starts, or give `size`."""
    for start in range(4, size, _BLOCK_BYTES):
        file.seek(start)
        if found := _OPENING.search(file.read(_BLOCK_BYTES + 7)):
            return start + found.start()
    return size


def ends_as_stated(file: IO[bytes], head: bytes, end: int) -> bool:
    """Tell whether the last frame before `end` has the number that the stated length gives it."""
    block, largest = int.from_bytes(head[10:12]), int.from_bytes(head[15:18])
    last = (stated_frames(head) - 1) // max(block, 1)
    if not 0 <= last < 0x10FFFF:
        return False
    file.seek(start := max(end - (largest or _USUAL_FRAME_BYTES), 0))
    tail = file.read(end - start)

    def holds(number: int) -> bool:
        coded = chr(number).encode(errors="surrogatepass")  # Frame numbers are written as UTF-8.
        starts = (found.start() for found in re.finditer(b"\xff\xf8", tail))
        return any(tail.startswith(coded, at + 4) for at in starts)

    return holds(last) and not holds(last + 1)


class FlacWalk(Walk):
    """Parts a pipe wherever another file opens."""

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        part = 0
        while ahead := self.peek(_PIECE_BYTES + 8):
            part += bool(_OPENING.match(ahead))
            following = _OPENING.search(ahead, 1)
            yield part, self.take(following.start() if following else _PIECE_BYTES)
