"""Which files are audio, and in what format."""

import re
from typing import IO, NamedTuple

_SUFFIXES = (
    ".wav .wave .bwf .rf64 .w64 .flac .mp3 .mp2 .ogg .oga .opus .aif .aiff .aifc .au .snd .caf "
    ".sph .nist .m4a .m4b .mp4 .mov .aac .3gp .3gpp .3g2 .3ga .amr .awb .webm .weba .mka .mkv .wma"
)
AUDIO_SUFFIXES = frozenset(_SUFFIXES.split())
PLACEHOLDER_SIZES = 0x7F00_0000  # From here up lie the "unknown length" of sox, arecord and FFmpeg.


class Format(NamedTuple):
    name: str
    demuxer: str  # FFmpeg's name for it.
    needs_media: bool = False


WAV, MP3, SPHERE = Format("WAV", "wav"), Format("MP3", "mp3"), Format("SPHERE", "nistsphere")
_SIGNATURES = (
    (rb"(RIFF|RF64|BW64)....WAVE", WAV),
    (rb"fLaC", Format("FLAC", "flac")),
    (rb"OggS", Format("Ogg", "ogg")),
    (rb"FORM....AIF", Format("AIFF", "aiff")),
    (rb"NIST_1A", SPHERE),
    (rb"caff", Format("CAF", "caf")),
    (rb"....ftyp3g", Format("3GP", "mp4", True)),
    (rb"....(ftyp|moov|mdat)", Format("M4A/MP4", "mp4", True)),
    (rb"#!AMR", Format("AMR", "amr", True)),
    (rb"\x1a\x45\xdf\xa3", Format("WebM/Matroska", "matroska", True)),
    (rb"\x30\x26\xb2\x75", Format("WMA", "asf", True)),
    (rb"\xff[\xf0\xf1\xf8\xf9]", Format("AAC", "aac", True)),
    (rb"\xff[\xe2-\xe5\xf2-\xf5\xfa-\xfd]", MP3),
)
_SIGNATURE = re.compile(
    b"|".join(b"(?P<f%d>%s)" % (i, pattern) for i, (pattern, _) in enumerate(_SIGNATURES)), re.S
)


class Opening(NamedTuple):
    format: Format | None
    start: int  # Past any ID3 tags.
    head: bytes  # The first bytes from there.


def identify(file: IO[bytes]) -> Opening:
    """Tell the format from the first bytes: extensions are often wrong."""
    start, head = 0, file.read(44)
    while head[:3] == b"ID3" and len(head) >= 10 and head[3] < 5:
        start += 10 + sum((byte & 127) << 7 * i for i, byte in enumerate(head[9:5:-1]))
        file.seek(start)
        head = file.read(44)
    if match := _SIGNATURE.match(head):
        return Opening(_SIGNATURES[int(str(match.lastgroup)[1:])][1], start, head)
    return Opening(MP3 if start else None, start, head)


def sphere_frames(file: IO[bytes]) -> int:
    """Give the length that a SPHERE header states, or 0."""
    file.seek(0)
    stated = re.search(rb"sample_count -i (\d+)", file.read(1024))
    return int(stated[1]) if stated else 0
