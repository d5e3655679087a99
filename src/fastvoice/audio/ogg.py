"""The pages of Ogg files, in which streams may follow each other, and Opus may leave out pauses."""

from collections.abc import Iterator
from typing import IO

from fastvoice.audio.views import Walk

_HEADER_BYTES = 27
_CONTINUED, _FIRST = 1, 2
# Samples at 48 kHz in one Opus frame, by the top five bits of its packet (RFC 6716, table 2).
_FRAME_SAMPLES = (*(480, 960, 1920, 2880) * 3, *(480, 960) * 2, *(120, 240, 480, 960) * 4)


class OggWalk(Walk):
    """A part is one link of the chain."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.parts = 0
        self.has_gaps = self.has_tracks = False  # libsndfile follows neither.

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        was_first = is_opus = False
        due = 0
        position = samples = 0  # Where the stream last said it was, and the samples since.
        for page, lacing in self._pages():
            is_first, body = bool(page[5] & _FIRST), page[_HEADER_BYTES + len(lacing) :]
            number = int.from_bytes(page[18:22], "little")
            if not is_first and not self.has_tracks and number != due:  # Pages are missing.
                self.flags.add("damaged")
            due = number + 1
            if is_first:
                self.has_tracks |= was_first
                self.parts += not was_first
                is_opus, position, samples = body.startswith(b"OpusHead"), 0, 0
            elif is_opus and not self.has_tracks:
                samples += _opus_samples(body, lacing, bool(page[5] & _CONTINUED))
                if (reached := int.from_bytes(page[6:14], "little", signed=True)) >= 0:
                    # A packet that runs on into the next page counts here, but is stamped there.
                    self.has_gaps |= 0 < position < reached - samples - 2880 * (page[5] & 1)
                    position, samples = reached, 0
            was_first = is_first
            yield self.parts, page

    def _pages(self) -> Iterator[tuple[bytes, bytes]]:
        while header := self.peek(_HEADER_BYTES):
            if not header.startswith(b"OggS\0"[: len(header)]):
                start = self.peek(1 << 16).find(b"OggS\0", 1)
                self.take(start if start > 0 else (1 << 16) - 4)
                continue
            lacing = self.peek(_HEADER_BYTES + header[-1])[_HEADER_BYTES:]
            size = _HEADER_BYTES + header[-1] + sum(lacing)
            if len(page := self.take(size)) < size:
                self.flags.add("truncated")
                return
            yield page, lacing


def _opus_samples(body: bytes, lacing: bytes, is_continued: bool) -> int:
    """Sum the lengths of the packets that start in a page."""
    samples, offset, is_start = 0, 0, not is_continued
    for size in lacing:
        if is_start and size:
            mode = body[offset]
            count = body[offset + 1] & 63 if mode & 3 == 3 and size > 1 else 1 + (mode & 3 > 0)
            samples += count * _FRAME_SAMPLES[mode >> 3]
        offset, is_start = offset + size, size < 255
    return samples
