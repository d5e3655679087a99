import io
import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import fastvoice as fv
from fastvoice.cli.app import build_app
from fastvoice.dsp.enhancement.enhancer import Enhancer
from fastvoice.dsp.enhancement.noise import Stretch, _hushed_opening, _periodicity
from fastvoice.engine import enhancement
from fastvoice.simulate import Voice, speech, vowel
from tests.oracles import logmmse as oracle

RATE = 16_000
RULES = ["quietest", "first"]


def white(length, level, seed=0):
    return np.random.default_rng(seed).normal(0, level, length).astype(np.float32)


def db(x):
    return 10 * np.log10(np.mean(np.square(x, dtype=float)))


def mixture(rate=RATE, seconds=5):
    """Speech from its first voiced sample, and the same in white noise at 5 dB."""
    take = speech(seconds, sample_rate=rate)
    clean = take.samples[round(take.voiced_spans[0][0] * rate) :]
    return clean, clean + white(len(clean), 0.56 * clean.std())


CLEAN, NOISY = mixture()
HISS = (NOISY - CLEAN).std()


def snr_gain(enhanced, clean=CLEAN, noisy=NOISY):
    return db(noisy - clean) - db(enhanced[-len(clean) :] - clean)


def streamed(x, rate, cuts, noise="quietest"):
    enhancer = Enhancer(rate, noise)
    return np.concatenate([*map(enhancer.push, np.split(x, sorted(cuts))), enhancer.finish()])


@pytest.mark.parametrize(("rate", "hop"), [(8000, 128), (16_000, 256), (44_100, 720)])
def test_it_matches_the_definition(rate, hop):
    clean, noisy = mixture(rate, 2)
    x = np.concatenate([white(rate // 2, (noisy - clean).std(), 1), noisy])
    hops = x[: len(x) // hop * hop].reshape(-1, hop)
    x = (hops - hops.mean(axis=1, keepdims=True)).ravel()
    expected = oracle.enhance(x, hop)[: -2 * hop]
    assert db(fv.enhance(x, rate, noise="first")[: -2 * hop] - expected) < db(expected) - 70


@settings(max_examples=60)
@given(
    st.sampled_from([4000, 8000, 11_025, 16_000, 44_100, 192_000, 384_000]),
    st.sampled_from([0, 1, 255, 7936, 8191, 8192, 8193]) | st.integers(0, len(NOISY)),
    st.lists(st.integers(0, len(NOISY)), max_size=30),
    st.sampled_from(RULES),
    st.sampled_from([1e-42, 1e-19, 1, 4e9]),
)
def test_any_chunking_gives_the_same_finite_samples(rate, length, cuts, noise, gain):
    x = NOISY[:length] * np.float32(gain)
    x[length // 3 : length // 2] = 0
    whole = streamed(x, rate, [], noise)
    assert whole.shape == x.shape
    assert np.isfinite(whole).all()
    np.testing.assert_array_equal(streamed(x, rate, cuts, noise), whole)


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (0.01, 0), (30_000, 0), (1, 0.3)])
def test_gain_and_offset_pass_through(gain, offset):
    expected = fv.enhance(NOISY, RATE)
    restored = (fv.enhance(NOISY * gain + offset, RATE) - offset) / gain
    assert db(restored - expected) < db(expected) - 80


@pytest.mark.parametrize("rate", [8000, 22_050, 48_000, 192_000])
def test_noise_falls_at_any_rate(rate):
    clean, noisy = mixture(rate, 2)
    assert snr_gain(fv.enhance(noisy, rate), clean, noisy) > 7


@pytest.mark.parametrize(
    "opening",
    [np.zeros(0), np.zeros(1000), np.zeros(5 * RATE), np.full(RATE, 1e-3), white(RATE, HISS / 1e3)],
    ids=["speech", "zeros", "long zeros", "a constant", "dither"],
)
def test_the_opening_hardly_matters(opening):
    usual = snr_gain(fv.enhance(np.concatenate([white(RATE, HISS, 1), NOISY]), RATE))
    assert usual > 8
    assert snr_gain(fv.enhance(np.concatenate([opening, NOISY]), RATE)) > usual - 1


@pytest.mark.parametrize(
    ("rise_db", "steady", "wobble_db", "hushed"),
    [(15.5, 25, 1.9, True), (14.5, 25, 0, False), (20, 24, 0, False), (20, 25, 2.1, False)],
)
def test_an_opening_is_hushed_if_a_steady_floor_follows_well_above_it(
    rise_db, steady, wobble_db, hushed
):
    floor_db = rise_db + wobble_db * (np.arange(2 + steady) % 2)
    levels_db = np.concatenate([np.zeros(10), floor_db, np.full(20, 50)])
    bands = np.ones((len(levels_db), 13))
    bands[:, 1] = 10**levels_db  # It lifts the mean of the voice's ten bands by `levels_db`.
    bands[:, [0, 11]] = 10 ** -levels_db[:, None]
    assert _hushed_opening(bands) == (12 if hushed else 0)


def test_periodicity_is_the_median_of_twelve_probes():
    samples = vowel(1).samples[: 33 * 256] + white(33 * 256, 1) * np.geomspace(0.01, 1, 33 * 256)
    stretches = [Stretch(samples, np.empty((32, 257), complex), np.ones(32, bool))]
    each = [_periodicity(stretches, np.array([frame])) for frame in np.arange(12) * 29 // 12]
    assert _periodicity(stretches, np.arange(29)) == pytest.approx(sorted(each)[6])
    assert max(each) > 0.6 > 0.2 > min(each)


def test_the_first_rule_passes_over_zeros_and_learns_whatever_follows():
    opening = [np.zeros(RATE), white(RATE // 4, HISS, 1)]
    assert snr_gain(fv.enhance(np.concatenate([*opening, NOISY]), RATE, noise="first")) > 8
    held = vowel(2).samples
    assert db(fv.enhance(held, RATE, noise="first")) < db(held) - 10


@pytest.mark.parametrize("change_db", [-20, 20])
def test_the_estimate_follows_a_change_of_noise(change_db):
    before = white(4 * RATE, HISS / 10 ** (change_db / 20), 1)
    enhanced = fv.enhance(np.concatenate([before, NOISY, NOISY]), RATE)
    assert snr_gain(enhanced) > snr_gain(fv.enhance(NOISY, RATE)) - 1


@pytest.mark.parametrize(
    ("voice", "snr_db"),
    [
        (Voice(), np.inf),
        (Voice(65), 40),
        (Voice(450, vibrato_pct=3), 40),
        (Voice(110, jitter_pct=3, shimmer_pct=12, hnr_db=6), 30),
        (Voice(200), 5),
    ],
)
def test_a_trimmed_vowel_comes_back_unchanged_with_a_warning(voice, snr_db):
    held = vowel(5, voice, snr_db=snr_db).samples[RATE // 4 : -RATE // 4]
    with pytest.warns(UserWarning, match="no noise was found"):
        np.testing.assert_array_equal(fv.enhance(held, RATE), held)


@pytest.mark.parametrize(("silence", "snr_db"), [(0, np.inf), (0.5, np.inf), (0.5, 40), (0.5, 10)])
def test_a_long_vowel_is_never_learnt_as_noise(silence, snr_db):
    held = vowel(10, silence=silence, snr_db=snr_db).samples
    enhanced = streamed(held, RATE, [])
    for second in range(1, 10):
        part = slice(second * RATE, (second + 1) * RATE)
        assert db(enhanced[part]) == pytest.approx(db(held[part]), abs=1)


def test_digital_silence_stays_silent():
    assert not fv.enhance(np.zeros(RATE), RATE).any()
    gapped = fv.enhance(np.concatenate([NOISY, np.zeros(RATE), NOISY]), RATE)
    assert not gapped[len(NOISY) + 512 : len(NOISY) + RATE - 512].any()


@pytest.mark.parametrize("x", [NOISY, vowel(1).samples[4000:12_000]], ids=["speech", "vowel"])
def test_look_ahead_and_memory_are_bounded(x):
    enhancer, owed = Enhancer(RATE), 0
    tracemalloc.start()
    for chunk in np.array_split(x, len(x) // 1600) * (60 * RATE // len(x)):
        owed += len(chunk) - len(enhancer.push(chunk))
        assert owed < 3.1 * RATE
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.8e6


def test_measures_of_enhanced_audio_ignore_chunking_and_gain():
    options = {"features": "all", "enhance": True}
    row, stream = fv.extract(NOISY, RATE, **options), fv.Stream(RATE, **options)
    for chunk in np.array_split(NOISY, 97):
        stream.push(chunk)
    np.testing.assert_equal(dict(stream.finish()), dict(row))
    faint, plain = fv.extract(NOISY / 100, RATE, **options), fv.extract(NOISY, RATE)
    for name in "voiced_ratio", "rpde", "dfa_alpha":
        assert faint[name] == pytest.approx(row[name], abs=2e-4)
    assert row["rpde"] < plain["rpde"] - 0.05


def test_channels_are_separate_and_integers_are_scaled():
    channels = [NOISY, np.zeros_like(NOISY), np.resize(vowel(9).samples[RATE:], len(NOISY))]
    pcm = np.tile((np.column_stack(channels) * 2**14).astype(np.int16), (2, 1))
    enhanced = fv.enhance(pcm, RATE)
    assert enhanced.dtype == np.float32
    for given_channel, channel in zip(pcm.T, enhanced.T, strict=True):
        np.testing.assert_array_equal(channel, streamed(given_channel / 2**15, RATE, []))


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((NOISY,), {}, "sample rate"),
        (("a.wav",), {}, "takes an array"),
        ((np.zeros((2, 999)), RATE), {}, "transpose"),
        (([0.0, np.nan], RATE), {}, "NaN"),
        ((NOISY, RATE), {"noise": "quiet"}, "did you mean 'quietest'"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, options, cause):
    with pytest.raises(ValueError, match=cause):
        fv.enhance(*arguments, **options)


def command(*arguments, **options):
    words = ["enhance", *map(str, arguments)]
    return CliRunner().invoke(build_app(), words, catch_exceptions=False, **options)


@pytest.fixture
def recording(tmp_path):
    soundfile.write(tmp_path / "in.wav", np.column_stack([NOISY, NOISY[::-1]]) / 2, RATE)
    return tmp_path / "in.wav"


@pytest.mark.parametrize(("name", "error"), [("a.WAV", 0), ("a.w64", 0), ("new/a.flac", 2**-22)])
def test_the_command_writes_what_the_function_gives(recording, name, error):
    assert command(recording, "-o", recording.parent / name).exit_code == 0
    written, rate = soundfile.read(recording.parent / name, dtype="float32")
    assert rate == RATE
    expected = fv.enhance(*soundfile.read(recording))
    np.testing.assert_allclose(written, expected, rtol=0, atol=error)


def test_the_command_reads_a_pipe_and_says_when_it_finds_no_noise(tmp_path):
    held, pipe = vowel(2).samples[4000:-4000], io.BytesIO()
    soundfile.write(pipe, held, RATE, "FLOAT", format="WAV")
    done = command("-", "-o", tmp_path / "out.wav", input=pipe.getvalue())
    assert "no noise was found" in done.stderr
    np.testing.assert_array_equal(soundfile.read(tmp_path / "out.wav")[0], held)


def test_the_command_replaces_nothing_unasked(recording):
    before, link, old = recording.read_bytes(), *map(recording.with_name, ["link.wav", "old.wav"])
    link.hardlink_to(recording)
    old.write_text("kept")
    for output in recording, link:
        with pytest.raises(ValueError, match="is the input"):
            command(recording, "-o", output, "--overwrite")
    with pytest.raises(FileExistsError, match="--overwrite"):
        command(recording, "-o", old)
    assert (recording.read_bytes(), old.read_text()) == (before, "kept")
    command(recording, "-o", old, "--overwrite")
    assert soundfile.info(old).frames == len(NOISY)


@pytest.mark.parametrize(
    ("name", "cause"), [("old.flac", "would clip"), ("old.wav", "4 GB"), ("old.mp3", "must end in")]
)
def test_what_a_format_cannot_hold_is_refused_and_leaves_no_trace(
    tmp_path, monkeypatch, name, cause
):
    monkeypatch.setattr(enhancement, "MOST_WAV_SAMPLES", RATE)
    soundfile.write(tmp_path / "loud.wav", 20 * NOISY, RATE, "FLOAT")
    (tmp_path / name).write_text("kept")
    with pytest.raises(ValueError, match=cause):
        command(tmp_path / "loud.wav", "-o", tmp_path / name, "--overwrite")
    assert {path.name for path in tmp_path.iterdir()} == {"loud.wav", name}
    assert (tmp_path / name).read_text() == "kept"


def test_too_many_channels_for_flac_are_refused_by_name(tmp_path):
    soundfile.write(tmp_path / "many.wav", np.zeros((100, 9)), RATE)
    with pytest.raises(ValueError, match="8 channels"):
        command(tmp_path / "many.wav", "-o", tmp_path / "many.flac")
