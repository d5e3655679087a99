"""Which files are audio, and in what format."""

import re
from typing import IO, NamedTuple

from fastvoice.audio.tags import id3_size

_SUFFIXES = (
    ".wav .wave .bwf .rf64 .w64 .flac .mp3 .mp2 .ogg .oga .opus .aif .aiff .aifc .au .snd .caf "
    ".sph .nist .m4a .m4b .mp4 .mov .aac .3gp .3gpp .3g2 .3ga .amr .awb .webm .weba .mka .mkv .wma "
    ".nsp .qta"
)
AUDIO_SUFFIXES = frozenset(_SUFFIXES.split())
PLACEHOLDER_SIZES = 0x7F00_0000  # From here up lie the "unknown length" of sox, arecord and FFmpeg.
HEADER_SLACK = 128  # Some writers count the header among the samples, or leave out the padding.


class Format(NamedTuple):
    name: str
    demuxer: str  # FFmpeg's name for it.
    needs_media: bool = False


WAV, MP3, SPHERE = Format("WAV", "wav"), Format("MP3", "mp3"), Format("SPHERE", "nistsphere")
FLAC, OGG, NSP = Format("FLAC", "flac"), Format("Ogg", "ogg"), Format("NSP", "nsp")
_SIGNATURES = (
    (rb"(RIFF|RF64|BW64)....WAVE", WAV),
    (rb"fLaC", FLAC),
    (rb"OggS", OGG),
    (rb"FORMDS16", NSP),
    (rb"FORM....AIF", Format("AIFF", "aiff")),
    (rb"NIST_1A", SPHERE),
    (rb"caff", Format("CAF", "caf")),
    (rb"riff\x2e\x91", Format("W64", "w64")),
    (rb"RIFX....WAVE", Format("big-endian WAV", "wav")),
    (rb"\.snd|dns\.", Format("AU", "au")),
    (rb"....ftyp3g", Format("3GP", "mp4", True)),
    (rb"....(ftyp|moov|mdat|wide|free)", Format("M4A/MP4", "mp4", True)),
    (rb"#!AMR", Format("AMR", "amr", True)),
    (rb"\x1a\x45\xdf\xa3", Format("WebM/Matroska", "matroska", True)),
    (rb"\x30\x26\xb2\x75", Format("WMA", "asf", True)),
    (rb"\xff[\xf0\xf1\xf8\xf9]", Format("AAC", "aac", True)),
)
_SIGNATURE = re.compile(
    b"|".join(b"(?P<f%d>%s)" % (i, pattern) for i, (pattern, _) in enumerate(_SIGNATURES)), re.S
)


class Opening(NamedTuple):
    format: Format | None
    start: int  # Past any ID3 tags.
    head: bytes  # The first bytes from there.


def identify(file: IO[bytes]) -> Opening:
    """Tell the format from the bytes where the file stands: extensions are often wrong.

    MP3 has no signature, and is among the files that get None.
    """
    origin, start, head = file.tell(), 0, file.read(44)
    while size := id3_size(head):
        file.seek(origin + (start := start + size))
        head = file.read(44)
    match = _SIGNATURE.match(head)
    return Opening(_SIGNATURES[int(str(match.lastgroup)[1:])][1] if match else None, start, head)


def is_cut(file: IO[bytes], kind: Format, size: int) -> bool | None:
    """Tell whether a container's own sizes reach past its end; None if it states none."""
    file.seek(0)
    if kind.demuxer == "matroska":
        head = file.read(256)
        at = head.find(b"\x18\x53\x80\x67") + 4  # The size of the segment follows.
        width = 9 - int.from_bytes(head[at : at + 1]).bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[at : at + width]) & unknown
        return None if length == unknown else at + width + length > size
    if kind.demuxer != "mp4":
        return None
    position = 0
    while position < size:
        file.seek(position)
        box = file.read(16)
        length = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if length < 8 or not box[4:8].isalpha() or not box[4:8].islower() or box[:3] == b"TAG":
            return False if length else None  # A tag follows, or the box runs to an unstated end.
        position += length
    return position > size


def sphere_frames(file: IO[bytes]) -> int:
    """Give the length that a SPHERE header states, or 0."""
    file.seek(0)
    stated = re.search(rb"sample_count -i (\d+)", file.read(1024))
    return int(stated[1]) if stated else 0
