"""The files of Kay's Computerized Speech Lab: 16-bit samples in chunks, much as in a WAV file."""

import struct
from typing import IO

from fastvoice.audio.wav import Layout, chunk_at

_CHANNELS = {b"SDA_": 1, b"SD_B": 1, b"SDAB": 2}
_MAX_CHUNKS = 100


def read_layout(file: IO[bytes]) -> Layout:
    position, rate = 12, 0
    for _ in range(_MAX_CHUNKS):
        name, size = chunk_at(file, position)
        if name in (b"HEDR", b"HDR8") and len(header := file.read(24)) == 24:
            (rate,) = struct.unpack("<20xI", header)
        elif rate and (channels := _CHANNELS.get(name)):
            return Layout(rate, channels, 2 * channels, "PCM_16", position + 8, size)
        position += 8 + size + size % 2
    raise ValueError("the NSP header is damaged or cut short")
