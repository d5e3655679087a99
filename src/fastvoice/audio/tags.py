"""Tags that programs put before or after the audio of any format."""

import re
from typing import IO

OPENINGS = (b"ID3\2", b"ID3\3", b"ID3\4", b"APETAGEX", b"LYRICSBEGIN", b"TAG+")


def id3_size(head: bytes | bytearray) -> int:
    """Give the size of the ID3v2 tag that opens with these ten bytes, or 0 if none does."""
    if head[:3] != b"ID3" or len(head) < 10 or head[3] > 4:
        return 0
    return 10 + _id3_body(head) + 10 * (head[5] >> 4 & 1)


def audio_end(file: IO[bytes], size: int) -> int:
    """Find where the tags at the end of a file begin: ID3, APE and Lyrics3, in any order."""
    while size > 128:
        file.seek(size - 128)
        tail = file.read(128)
        if tail[-32:-24] == b"APETAGEX":
            length = int.from_bytes(tail[-20:-16], "little") + 32 * (tail[-9] >> 7)
        elif tail[-10:-7] == b"3DI":
            length = 20 + _id3_body(tail[-10:])
        elif lyrics := re.search(rb"(\d{6})LYRICS200\Z", tail):
            length = int(lyrics[1]) + 15
        else:
            length = 128 * tail.startswith(b"TAG")
        if not 0 < length < size:
            break
        size -= length
    return size


def _id3_body(head: bytes | bytearray) -> int:
    return sum((byte & 127) << 7 * i for i, byte in enumerate(head[9:5:-1]))
