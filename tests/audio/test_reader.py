"""The reader gives all the samples, whatever the format, source or block size."""

import hashlib
import io
import signal
import sys
import threading

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.audio import views
from fastvoice.audio.arrays import to_float
from fastvoice.audio.channels import ChannelPicker
from fastvoice.audio.reader import open_audio
from tests.recordings import RATE, encoded, encoded_by_ffmpeg, save, speech

LOSSLESS = [
    *(("WAV", kind) for kind in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
    *(("WAV", kind) for kind in ("ULAW", "ALAW")),
    *((format, "PCM_16") for format in ("WAVEX", "RF64", "W64", "FLAC", "AIFF", "NIST", "AU")),
    ("FLAC", "PCM_24"),
]
LOSSY = [("WAV", "IMA_ADPCM"), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", None)]
PHONE = {
    "M4A": ("ipod", "aac"),
    "3GP": ("3gp", "aac"),
    "AAC": ("adts", "aac"),
    "WebM": ("webm", "libopus", 48_000),
}


class Pipe(io.RawIOBase):
    def __init__(self, content):
        self._file = io.BytesIO(content)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._file.readinto(memoryview(buffer)[:1001])


class Watched(io.BytesIO):
    """Counts the bytes read, and calls `trouble` once half of them have been."""

    def __init__(self, content, trouble=None):
        super().__init__(content)
        self.taken, self._half, self._trouble = 0, len(content) // 2, trouble

    def read(self, size=-1):
        if self.taken > self._half and self._trouble:
            trouble, self._trouble = self._trouble, None
            trouble()
        self.taken += len(data := super().read(size))
        return data


@pytest.fixture(params=["path", "file object", "pipe"])
def source_of(request, tmp_path):
    """Turns bytes into one kind of source. The path's suffix is always wrong."""
    return {
        "path": lambda content: save(tmp_path / "take.raw", content),
        "file object": io.BytesIO,
        "pipe": Pipe,
    }[request.param]


@pytest.fixture
def without_media(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)


def decode(source, frames=None, **excerpt):
    with open_audio(source) as audio:
        blocks = [to_float(block)[:, 0] for block in audio.blocks(frames, **excerpt)]
        return np.concatenate([np.empty(0, np.float32), *blocks]), audio.flags


def whole(content):
    return soundfile.read(io.BytesIO(content), dtype="float32")[0]


def with_length(content, length):
    at = content.index(b"data") + 4
    return content[:at] + length.to_bytes(4, "little") + content[at + 4 :]


def without_xing(content):
    second_frame = content.index(content[:2], content.index(b"LAME"))
    return content[second_frame:]


@pytest.mark.parametrize(("format", "subtype"), LOSSLESS + LOSSY)
def test_formats_decode_whole_at_any_block_size(source_of, without_media, format, subtype):
    content = encoded(speech(), format, subtype)
    samples, flags = decode(source_of(content))
    np.testing.assert_allclose(samples, whole(content), atol=1e-7 if format == "MP3" else 0)
    np.testing.assert_array_equal(decode(source_of(content), 777)[0], samples)
    assert flags == ()


@pytest.mark.parametrize(("format", "subtype"), LOSSLESS + LOSSY)
def test_a_pipe_may_be_longer_than_the_part_that_is_kept(monkeypatch, format, subtype):
    monkeypatch.setattr(views, "_KEPT_BYTES", 12_000)
    content = encoded(speech(8), format, subtype)
    assert len(content) > 24_000
    samples, flags = decode(Pipe(content))
    assert (len(samples), flags) == (len(whole(content)), ())


def test_a_long_m4a_in_a_pipe_is_refused(monkeypatch):
    pytest.importorskip("av")
    monkeypatch.setattr(views, "_KEPT_BYTES", 12_000)
    with pytest.raises(ValueError, match="cannot be read from a pipe"):
        decode(Pipe(encoded_by_ffmpeg(np.tile(speech(), 8), *PHONE["M4A"])))


@pytest.mark.parametrize("length", [0, 1000, 1001, 0x7FFF_FFFF, 0xFFFF_FFFF])
def test_a_wrong_wav_length_loses_nothing(source_of, length):
    content = encoded(speech())
    samples, flags = decode(source_of(with_length(content, length)))
    np.testing.assert_array_equal(samples, whole(content))
    assert flags == ()


def test_a_compressed_wav_of_length_zero_loses_nothing(tmp_path):
    content = encoded(speech(), subtype="IMA_ADPCM")
    samples, _ = decode(save(tmp_path / "a.wav", with_length(content, 0)))
    np.testing.assert_array_equal(samples, whole(content))


@pytest.mark.parametrize("tail", [b"LIST\4\0\0\0INFO", b"cue \4\0\0\0\0\0\0\0", b"TAG".ljust(128)])
def test_metadata_after_the_samples_is_not_audio(source_of, tail):
    content = encoded(speech())
    np.testing.assert_array_equal(decode(source_of(content + tail))[0], whole(content))


def test_flac_of_unknown_length(source_of, without_media):
    content = encoded(speech(), "FLAC")
    samples, flags = decode(source_of(content[:22] + bytes(4) + content[26:]), 5000)
    np.testing.assert_array_equal(samples, whole(content))
    assert flags == ()


@pytest.mark.parametrize("tagged", [False, True])
def test_vbr_mp3_without_a_xing_header(source_of, without_media, tagged):
    # A loud opening has large frames, so a length guessed from the first one is too short.
    noise = np.random.default_rng(0).uniform(-0.9, 0.9, 4000).astype(np.float32)
    take = np.concatenate([noise, speech()])
    content = without_xing(encoded(take, "MP3", bitrate_mode="VARIABLE", compression_level=0.5))
    assert len(whole(content)) < 0.9 * len(take)
    if tagged:
        content = b"ID3\4\0\0\0\0\0\x20" + bytes(32) + content + b"TAG".ljust(128, b"\0")
    samples, flags = decode(source_of(content))
    assert 0 <= len(samples) - len(take) < 2500  # The encoder's padding is no longer known.
    np.testing.assert_array_equal(decode(source_of(content), 999)[0], samples)
    assert flags == ()


@pytest.mark.parametrize(("format", "subtype"), [*LOSSLESS[1:], *LOSSY, ("no Xing", None)])
def test_a_file_cut_short_gives_what_is_there_flagged(tmp_path, format, subtype):
    take = speech(8)
    if format == "no Xing":
        content = without_xing(encoded(take, "MP3"))
    else:
        content = encoded(take, format, subtype)
    samples, flags = decode(save(tmp_path / "cut", content[: len(content) * 7 // 10]))
    assert 0.5 < len(samples) / len(take) < 0.75
    np.testing.assert_array_equal(
        samples[:-1100], decode(io.BytesIO(content))[0][: len(samples) - 1100]
    )
    assert flags == ("truncated",)


@pytest.mark.parametrize("name", PHONE)
def test_phone_formats_are_read_with_the_media_extra(source_of, name, monkeypatch):
    pytest.importorskip("av")
    content = encoded_by_ffmpeg(speech(), *PHONE[name])
    samples, flags = decode(source_of(content))
    rate = 48_000 if name == "WebM" else RATE
    assert len(samples) / rate == pytest.approx(len(speech()) / RATE, abs=0.13)
    assert samples.std() == pytest.approx(speech().std(), rel=0.1)
    assert flags == ()
    np.testing.assert_array_equal(decode(source_of(content), 500)[0], samples)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ImportError, match=rf"{name}.*fastvoice\[media\]"):
        decode(source_of(content))


def test_amr_keeps_its_pauses(source_of):
    pytest.importorskip("av")
    voice, comfort_noise, no_data = b"\x3c" + bytes(range(31)), b"\x44" + bytes(5), b"\x7c"
    samples, flags = decode(
        source_of(b"#!AMR\n" + voice * 20 + comfort_noise + no_data * 29 + voice * 10)
    )
    assert (len(samples), flags) == (60 * 160, ())


def test_a_webm_cut_short_is_flagged():
    pytest.importorskip("av")
    content = encoded_by_ffmpeg(speech(), *PHONE["WebM"])
    assert decode(io.BytesIO(content[: len(content) // 2]))[1] == ("truncated",)


def test_unusual_flac_files_match_their_own_checksums(data):
    pytest.importorskip("av")
    paths = sorted((data / "formats").glob("*.flac"))
    assert paths
    for path in paths:
        header = path.read_bytes()[:42]
        bits = (int.from_bytes(header[20:22]) >> 4 & 31) + 1
        with open_audio(path) as audio:
            samples = np.concatenate([to_float(block) for block in audio.blocks()])
        integers = (samples * 2 ** (bits - 1)).astype(f"<i{-(-bits // 8)}")
        assert (hashlib.md5(integers).digest(), audio.flags) == (header[26:], ()), path.name


@pytest.mark.parametrize(("format", "subtype"), [*LOSSLESS[1:3], ("FLAC", None), ("OGG", None)])
@given(st.integers(0, 70_000), st.none() | st.integers(1, 70_000), st.sampled_from([None, 1000]))
def test_an_excerpt_is_that_part_of_the_whole(format, subtype, start, length, frames):
    content = encoded(speech()[:50_000], format, subtype)
    stop = length and start + length
    samples, flags = decode(io.BytesIO(content), frames, start=start, stop=stop)
    np.testing.assert_array_equal(samples, whole(content)[start:stop])
    assert flags == ()


@pytest.mark.parametrize("format", ["WAV", "FLAC", "AIFF"])
def test_an_excerpt_skips_what_precedes_it(format):
    take = np.tile(speech(), 40)
    file = Watched(encoded(take, format))
    assert len(decode(file, start=len(take) - 2 * RATE, stop=len(take) - RATE)[0]) == RATE
    assert file.taken < len(file.getvalue()) / 10


def test_a_failed_read_is_not_the_end_of_the_file():
    def fail():
        raise ConnectionResetError("the share went away")

    with pytest.raises(ConnectionResetError):
        decode(Watched(encoded(speech(8), "FLAC"), fail))


def test_ctrl_c_is_not_the_end_of_the_file():
    def interrupt():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            decode(Watched(encoded(speech(8), "FLAC"), interrupt))
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"path,speaker\n", "not audio"),
        (encoded(np.zeros(9))[:30], "header is damaged"),
        (encoded(np.zeros(9), rate=3999), "4000 to 384000"),
        (encoded(np.zeros(9), rate=768_000), "4000 to 384000"),
        (encoded(np.zeros((9, 65))), "65 channels; 1 to 64"),
    ],
    ids=["empty", "text", "header", "low rate", "high rate", "channels"],
)
def test_what_cannot_be_read_is_refused_with_its_cause(source_of, content, message):
    with pytest.raises(ValueError, match=message):
        decode(source_of(content))


@given(st.sampled_from(LOSSLESS + LOSSY), st.integers(0, 120), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_samples_or_a_plain_error(kind, position, damage):
    pytest.importorskip("av")
    content = bytearray(encoded(speech()[:8000], *kind))
    content[position : position + len(damage)] = damage
    try:
        samples, _ = decode(io.BytesIO(content))
    except ValueError as error:
        assert str(error)
    else:
        assert np.isfinite(samples).all()


@given(st.lists(st.integers(0, 60_000), max_size=6), st.integers(0, 5000))
def test_the_channel_picked_does_not_depend_on_chunking(cuts, silence):
    stereo = np.random.default_rng(0).standard_normal((60_000, 2)).astype(np.float32) * [0.1, 0.3]
    stereo = stereo.astype(np.float32)
    stereo[:silence] = 0
    picker = ChannelPicker(4000, 2)
    picked = np.concatenate([*map(picker.push, np.split(stereo, sorted(cuts))), picker.finish()])
    np.testing.assert_array_equal(picked, stereo[:, 1])
    assert (picker.channel, picker.flags) == (2, ())
