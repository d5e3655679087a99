"""Every form of TextGrid gives its intervals, and one that is cut short gives none."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvoice as fv
from fastvoice.corpus.textgrids import TextGrid, write_tiers
from tests.recordings import RATE, save, speech

LABELS = st.text('ab é"!<1.5\n[]=😀', min_size=1, max_size=6).map(lambda text: f"x{text}x")
TIMES = st.lists(st.floats(-1, 100) | st.just(6.25e-05), min_size=2, max_size=6, unique=True)
INTERVALS = st.builds(
    lambda times, labels: list(zip(sorted(times), sorted(times)[1:], labels, strict=False)),
    TIMES,
    st.lists(LABELS, min_size=5, max_size=5),
)


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def short(intervals):
    words = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", -1, 100, "<exists>", 2]
    words += ['"TextTier"', '"tones"', -1, 100, 1, 0.5, '"H*"', "! 2 comments"]
    words += ['"IntervalTier"', '"words"', -1, 100, len(intervals)]
    words += [word for start, end, label in intervals for word in (start, end, "", quoted(label))]
    return "\n".join(map(str, words)).encode()


def chronological(intervals):
    intervals = [*intervals, (100, 100, "")]
    text = '"Praat chronological TextGrid text file"\n-1 100 ! Time domain.\n2 ! Number of tiers.\n'
    text += '"TextTier" "tones" -1 100\n"IntervalTier" "words" -1 100\n! tones:\n1 0.5\n"H*"\n'
    return (text + "".join(f"2 {a} {b}\n{quoted(label)}\n" for a, b, label in intervals)).encode(
        "utf-16"
    )


def binary(intervals):
    def string(text):
        if text.isascii():
            return struct.pack(">H", len(text)) + text.encode()
        return struct.pack(">HH", 0xFFFF, len(text)) + text.encode("utf-16-be")

    content = b"ooBinaryFile\x08TextGrid" + struct.pack(">dd?i", -1, 100, True, 2)
    content += (
        b"\x08TextTier" + string("tones") + struct.pack(">ddid", -1, 100, 1, 0.5) + string("H*")
    )
    content += b"\x0cIntervalTier" + string("words") + struct.pack(">ddi", -1, 100, len(intervals))
    return content + b"".join(struct.pack(">dd", a, b) + string(label) for a, b, label in intervals)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("grids") / "a.TextGrid"
    return lambda content: TextGrid(str(save(path, content))).tier("words")


@given(
    st.sampled_from([short, chronological, binary]), INTERVALS, st.floats(0, 100), st.floats(0, 50)
)
def test_each_form_gives_the_intervals_within_an_excerpt(read, form, intervals, start, length):
    wanted = [
        (max(a, 0), b, label)
        for a, b, label in intervals
        if b > start and max(a, 0) < start + length
    ]
    assert read(form(intervals)).within(start, start + length) == wanted


@given(INTERVALS)
def test_what_we_write_reads_back(read, tmp_path_factory, intervals):
    intervals = [interval for interval in intervals if interval[0] >= 0]
    write_tiers(path := tmp_path_factory.getbasetemp() / "ours", {"words": intervals}, 100)
    assert read(path.read_bytes()).within(0, None) == intervals


@given(st.sampled_from([short, binary, chronological]), st.floats(0, 0.98))
def test_a_grid_that_is_cut_anywhere_is_refused(read, form, share):
    content = form([(0, 1, "one"), (1, 2, "two")])
    with pytest.raises(ValueError, match="cannot be read"):
        read(content[: int(share * len(content))])


def test_latin_1(read):
    content = short([(0, 1, "süß été")]).decode().encode("latin-1")
    assert read(content).within(0, None) == [(0, 1, "süß été")]


@pytest.mark.parametrize("option", ["speech_tier", "interval_tier"])
def test_a_grid_that_is_much_shorter_than_its_audio_fails_its_row(tmp_path, option):
    audio = save(tmp_path / "a.wav", speech(9)[: 8 * RATE])
    for end_s, status in ((7.5, "ok"), (3, "failed")):
        write_tiers(tmp_path / "a.TextGrid", {"words": [(0.5, 2, "one")]}, end_s)
        (row,) = fv.iter_corpus(audio, **{option: "words"})
        assert row["status"] == status
    assert "covers 0-3 s, but the audio 0-8 s" in row["message"]
