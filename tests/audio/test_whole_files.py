"""All of a file's audio is read, at its true times, whatever its headers say."""

import io
import struct
import sys

import numpy as np
import pytest

import fastvoice as fv
from fastvoice.audio.arrays import to_float
from fastvoice.audio.reader import open_audio
from tests.recordings import RATE, encoded, encoded_by_ffmpeg, save, speech, vowel

TAKE = speech()[: 2 * RATE]
ID3V1 = b"TAGtitle".ljust(128, b"\0")
APE_FIELDS = b"APETAGEX" + struct.pack("<III", 2000, 52, 1)
APE = (
    APE_FIELDS
    + struct.pack("<I8x", 0xA << 28)
    + bytes(20)
    + APE_FIELDS
    + struct.pack("<I8x", 1 << 31)
)


@pytest.fixture(params=["path", "bytes"])
def read(request, tmp_path):
    """Gives the seconds, samples and flags of a file's content."""

    def read(content):
        with open_audio(
            content if request.param == "bytes" else save(tmp_path / "a", content)
        ) as audio:
            samples = np.concatenate([to_float(block) for block in audio.blocks()])
            return len(samples) / audio.sample_rate, samples, audio.flags

    return read


def at_rate(rate, format, subtype=None, channels=1):
    tone = 0.1 * np.sin(2 * np.pi * 200 * np.arange(2 * rate) / rate)
    return encoded(np.tile(tone[:, None], channels), format, subtype, rate)


@pytest.mark.parametrize(
    "parts",
    [
        [(16_000, "MP3")] * 3,
        [(44_100, "MP3"), (48_000, "MP3", None, 2)],
        [(8000, "MP3", None, 2), (44_100, "MP3")],
        [(16_000, "OGG")] * 2,
        [(48_000, "OGG", "OPUS"), (22_050, "OGG", "VORBIS", 2)],
        [(16_000, "FLAC")] * 2,
        [(16_000, "WAV"), (44_100, "WAV", "PCM_24")],
    ],
    ids=str,
)
def test_joined_files_are_read_whole_without_the_media_extra(read, parts, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    tag = ID3V1 if parts[0][1] == "MP3" else b""
    seconds, samples, flags = read(b"".join(at_rate(*part) + tag for part in parts))
    assert (seconds, flags) == (pytest.approx(2 * len(parts), abs=1e-3), ())
    pitch = fv.pitch(samples, parts[0][0]).f0
    assert np.nanpercentile(pitch, [5, 95]) == pytest.approx(200, rel=0.01)


def test_a_change_of_rate_within_aac_is_followed(read):
    pytest.importorskip("av")
    parts = (encoded_by_ffmpeg(vowel(150.0, 2), "adts", "aac", rate) for rate in (44_100, RATE))
    seconds, samples, _ = read(b"".join(parts))
    assert seconds == pytest.approx(4.1, abs=0.1)
    assert np.nanpercentile(fv.pitch(samples, 44_100).f0, [10, 90]) == pytest.approx(150, rel=0.02)


@pytest.mark.parametrize("format", ["MP3", "FLAC"])
def test_a_stated_length_that_is_too_short_is_not_trusted(read, format):
    content = encoded(TAKE, format)
    at = content.index(b"Xing") + 8 if format == "MP3" else 22
    lying = content[:at] + (20 if format == "MP3" else 5000).to_bytes(4) + content[at + 4 :]
    _, samples, flags = read(lying)
    np.testing.assert_allclose(samples, read(content)[1], atol=1e-6)
    assert flags == ()


def riff(description, samples):
    body = b"WAVEfmt " + struct.pack("<I", len(description)) + description
    body += b"data" + struct.pack("<I", len(samples)) + samples
    return b"RIFF" + struct.pack("<I", len(body)) + body


def test_mp3_inside_wav(read):
    content = encoded(TAKE, "MP3", bitrate_mode="VARIABLE", compression_level=0.5)
    wrapped = riff(struct.pack("<HHIIHH", 0x55, 1, RATE, 16_000, 1, 0), content * 2)
    assert read(wrapped)[::2] == (4, ())


@pytest.mark.parametrize("cut", [700, 1001])
def test_an_mp3_that_starts_within_a_frame(read, cut):
    seconds, _, flags = read(encoded(TAKE, "MP3")[cut:])
    assert (seconds, flags) == (pytest.approx(1.95, abs=0.15), ())


@pytest.mark.parametrize("format", ["WAV", "FLAC", "MP3", "OGG", "AIFF"])
@pytest.mark.parametrize("tail", [ID3V1, APE, APE + ID3V1], ids=["ID3", "APE", "both"])
def test_a_tag_at_the_end_is_neither_audio_nor_damage(read, format, tail):
    content = encoded(TAKE, format)
    _, samples, flags = read(content + tail)
    np.testing.assert_array_equal(samples, read(content)[1])
    assert flags == ()


def test_a_note_after_a_wav_file_is_not_audio(read):
    assert read(encoded(TAKE) + b"Recorded in room 2 by the day shift\n")[::2] == (2, ())


def test_a_wav_whose_length_counts_its_header_is_whole(read):
    content = encoded(TAKE)
    assert read(content[:40] + struct.pack("<I", len(content)) + content[44:])[::2] == (2, ())


@pytest.mark.parametrize("is_extensible", [False, True])
@pytest.mark.parametrize("shift", [0, 8], ids=["low", "high"])
def test_24_bits_in_32_keep_their_level(read, is_extensible, shift):
    words = (TAKE.astype(float) * 2**23).astype("<i4") << shift
    description = struct.pack("<HHIIHH", 1, 1, RATE, 4 * RATE, 4, 24)
    if is_extensible:
        description = struct.pack("<HHIIHHHHIH14x", 0xFFFE, 1, RATE, 4 * RATE, 4, 32, 22, 24, 4, 1)
    np.testing.assert_allclose(read(riff(description, words.tobytes()))[1][:, 0], TAKE, atol=2e-7)


def muxed(format, codec, *tracks, lost=range(0)):
    """Write tracks, without the packets that start at a sample in `lost`."""
    av, file = pytest.importorskip("av"), io.BytesIO()
    with av.open(file, "w", format=format) as container:
        streams = [container.add_stream(codec, rate=RATE, layout="mono") for _ in tracks]
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            for packet in [*stream.encode(frame), *stream.encode()]:
                if round(packet.pts * packet.time_base * RATE) not in lost:
                    container.mux(packet)
    return file.getvalue()


@pytest.mark.parametrize(
    ("format", "codec"), [("webm", "libopus"), ("ogg", "libopus"), ("mp4", "aac")]
)
def test_a_gap_in_timestamps_is_a_pause(read, format, codec):
    take = np.concatenate([TAKE, np.zeros(2 * RATE, np.float32), TAKE])
    seconds, _, flags = read(muxed(format, codec, take, lost=range(36_000, 60_000)))
    assert (seconds, flags) == (pytest.approx(6, abs=0.07), ())


def test_ogg_with_gaps_names_the_extra_that_it_needs(monkeypatch):
    content = muxed("ogg", "libopus", np.tile(TAKE, 3), lost=range(36_000, 60_000))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ImportError, match=r"fastvoice\[media\]"):
        fv.extract(content)


@pytest.mark.parametrize(("format", "codec"), [("mp4", "aac"), ("matroska", "flac")])
def test_a_silent_first_track_does_not_hide_the_second(format, codec):
    row = fv.extract(muxed(format, codec, 0 * TAKE[:RATE], TAKE))
    assert (row, row.channel) == (fv.extract(muxed(format, codec, TAKE)), 2)


def test_a_tag_that_is_not_utf8_and_eight_channels_of_aac_are_read():
    av, file = pytest.importorskip("av"), io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        container.metadata["title"] = "cafXX"
        stream = container.add_stream("aac", rate=RATE, layout="7.1")
        frame = av.AudioFrame.from_ndarray(np.repeat(TAKE, 8)[None], "flt", "7.1")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    row = fv.extract(file.getvalue().replace(b"cafXX", b"caf\xe9\xff"))
    assert row["voiced_s"] == pytest.approx(fv.extract(TAKE, RATE)["voiced_s"], abs=0.1)


def test_kay_and_quicktime_files_are_found_and_rows_name_their_codec(tmp_path):
    pcm = (TAKE * 2**15).astype("<i2")
    header = struct.pack("<I20sIIhh", 32, b"Jan  1 12:00:00 2020", RATE, len(pcm), 0, -1)
    body = (
        b"HEDR" + header + b"NOTE\3\0\0\0abc\0SDA_" + struct.pack("<I", pcm.nbytes) + pcm.tobytes()
    )
    save(tmp_path / "a.nsp", b"FORMDS16" + struct.pack("<I", len(body)) + body)
    save(tmp_path / "b.qta", muxed("mov", "aac", TAKE))
    for name, *form in (
        ("c.flac", "FLAC"),
        ("d.mp3", "MP3"),
        ("e.opus", "OGG", "OPUS"),
        ("f.wav", "WAV", "ULAW"),
    ):
        save(tmp_path / name, encoded(TAKE, *form))
    table = fv.extract_corpus(tmp_path)
    assert table["codec"].tolist() == ["pcm_16", "aac", "flac", "mp3", "opus", "ulaw"]
    assert table["rpde"][0] == fv.extract(pcm, RATE)["rpde"]
    assert fv.extract(pcm, RATE).codec == "array"


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview])
def test_raw_bytes_are_refused_with_the_fix(wrap):
    raw = wrap(b"\xff\xfb\x90\x00" + (TAKE * 2**15).astype("<i2").tobytes())
    for take in (
        fv.Stream(RATE).push,
        lambda x: fv.extract(x, RATE),
        lambda x: fv.enhance(x, RATE),
    ):
        with pytest.raises(ValueError, match="frombuffer"):
            take(raw)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_a_hole_in_an_ogg_file_is_flagged(read, subtype):
    content = encoded(speech(8), "OGG", subtype)
    third = len(content) // 3
    assert "damaged" in read(content[:third] + bytes(third) + content[2 * third :])[2]
