"""The frames of MP3 files, which may be joined, cut, or wrong about their length."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import IO

from fastvoice.audio import tags
from fastvoice.audio.views import Walk

_RATES_HZ = (44_100, 48_000, 32_000)
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # By version: MPEG 1, 2 and 2.5.
_KILOBITS = {  # By whether the version is MPEG 1, and whether the layer is III.
    (True, True): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (True, False): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (False, True): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_IN_A_ROW = 4  # So many like frames, end to end, are no accident.
OPENING_BYTES = 9000  # They hold such a run after any part of a frame.
_MISCOUNT = 2  # Encoders differ on whether the header's own frame counts.

Form = tuple[int, int, bool]  # Layer, sample rate, and whether it is mono.


@lru_cache(maxsize=1024)
def _frame(header: bytes) -> tuple[int, Form] | None:
    """Give the size and form of the frame that opens with four bytes, if one does."""
    if len(header) < 4 or header[0] != 0xFF or header[1] < 0xE0:
        return None
    version, layer = header[1] >> 3 & 3, 4 - (header[1] >> 1 & 3)
    bit_rate, rate, padding = header[2] >> 4, header[2] >> 2 & 3, header[2] >> 1 & 1
    if version == 1 or layer not in (2, 3) or bit_rate in (0, 15) or rate == 3:
        return None
    hz = _RATES_HZ[rate] // _RATE_DIVISORS[version]
    kilobits = _KILOBITS[version == 3, layer == 3 or version != 3][bit_rate - 1]
    samples = 576 if layer == 3 and version != 3 else 1152
    return samples * kilobits * 125 // hz + padding, (layer, hz, header[3] >> 6 == 3)


def first_frame(data: bytes) -> int:
    """Find where a run of frames starts, or give -1."""
    start = -1
    while (start := data.find(b"\xff", start + 1)) >= 0:
        position, forms = start, list[Form]()
        while len(forms) < _IN_A_ROW and (frame := _frame(data[position : position + 4])):
            position += frame[0]
            forms.append(frame[1])
        if len(set(forms)) == 1 and (len(forms) == _IN_A_ROW or position == len(data) > start + 99):
            return start
    return -1


def is_free_format(data: bytes) -> bool:
    """Tell whether a header that states no bit rate opens the data, and soon comes again."""
    return data[1:2] >= b"\xe0" and data[2:3] < b"\x10" and data.count(data[:3], 0, 5000) > 2


class Mp3Walk(Walk):
    """A part ends where the form changes, or another file's header follows.

    A decoder stops at the count in a part's header. `true_counts` put that right; without them,
    the frames beyond it make a part of their own.
    """

    def __init__(self, file: IO[bytes], true_counts: Sequence[int] | None = None) -> None:
        super().__init__(file)
        self._true_counts = true_counts
        self.counts: list[int] = []  # Of each part's frames of audio.
        self.is_plain = True  # Whether this is one whole stream, as its header describes it.

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        form, stated = None, 0
        for frame, frame_form, follows_junk in self._frames():
            count_at = _count_offset(frame)
            is_spent = self._true_counts is None and stated and self.counts[-1] == stated
            if count_at or frame_form != form or is_spent:
                self._check_count(stated)
                form = frame_form
                stated = int.from_bytes(frame[count_at : count_at + 4]) if count_at else 0
                self.is_plain &= not self.counts and stated > 0 and not follows_junk
                self.counts.append(0)
            elif follows_junk:
                self.flags.add("damaged")
            if count_at:
                count = self._true_counts[len(self.counts) - 1] if self._true_counts else stated
                frame = _restated(frame, count_at, count)
            self.counts[-1] += not count_at
            if not count_at or stated:
                yield len(self.counts), frame
        self._check_count(stated)
        self.is_plain &= self.counts == [stated] and not self.flags

    def _check_count(self, stated: int) -> None:
        if stated and self.counts[-1] < stated - _MISCOUNT and "damaged" not in self.flags:
            self.flags.add("truncated")

    def _frames(self) -> Iterator[tuple[bytes, Form, bool]]:
        """Yield each frame, its form, and whether it follows bytes that are no frame and no tag."""
        is_in_step = follows_junk = False
        while head := self.peek(10):
            if is_in_step and (found := _frame(head[:4])):
                if len(frame := self.take(found[0])) < found[0]:
                    self.flags.add("truncated")
                    return
                yield frame, found[1], follows_junk
                follows_junk = False
            elif size := tags.id3_size(head) or 128 * head.startswith(b"TAG"):
                self.take(size)
            else:
                ahead = self.peek(2 * OPENING_BYTES)
                start = first_frame(ahead)
                is_in_step = start >= 0
                follows_junk |= bool(self.take(start if is_in_step else OPENING_BYTES))


def _count_offset(frame: bytes) -> int:
    """Find the count of frames in an encoder's header, or give 0 if this frame is audio."""
    start = max(frame.find(b"Xing", 13, 42), frame.find(b"Info", 13, 42))
    has_count = 0 < start < len(frame) - 12 and frame[start + 7] & 1
    return start + 8 if has_count else 0


def _restated(header: bytes, count_at: int, count: int) -> bytes:
    """Put `count` in a header, and take out its size in bytes, about which a decoder would warn."""
    flags, rest = header[count_at - 1], header[count_at + 4 :]
    rest = rest[4:] + bytes(4) if flags & 2 else rest
    return header[: count_at - 1] + bytes([flags & ~2]) + count.to_bytes(4) + rest
