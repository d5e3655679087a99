"""Recordings as people bring them give the clean take's values, or say why not."""

import io
from math import isfinite, isnan

import numpy as np
import pytest
import scipy.io.wavfile
import soxr

import fastvoice as fv
from fastvoice import simulate
from tests.recordings import RATE, encoded, save, speech, vowel

MEASURES = ("voiced_ratio", "rpde", "dfa_alpha")


def measured(samples, subtype="FLOAT", rate=RATE, **options):
    return fv.extract(io.BytesIO(encoded(samples, "WAV", subtype, rate)), **options)


def assert_close(result, clean, tolerance=0.02):
    assert [result[name] for name in MEASURES] == pytest.approx(
        [clean[name] for name in MEASURES], abs=tolerance
    )


@pytest.mark.parametrize("rate", [16_000, 22_050, 44_100, 48_000, 384_000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32"])
def test_rate_and_depth_leave_the_values(rate, subtype):
    result = measured(soxr.resample(speech(), RATE, rate), subtype, rate)
    assert_close(result, measured(speech()))
    assert (result.sample_rate, result.flags) == (rate, ())


def test_floats_may_peak_above_one():
    result = measured(speech() * 100)
    assert_close(result, measured(speech()), 1e-3)
    assert result.flags == ()


@pytest.mark.parametrize(
    ("rate", "subtype"), [(8000, "PCM_16"), (8000, "ULAW"), (44_100, "PCM_16")]
)
def test_a_call_has_its_true_bandwidth(rate, subtype):
    call = soxr.resample(soxr.resample(speech(), RATE, 8000), 8000, rate)
    result = measured(call, subtype, rate, features="voicing,nonlinear,articulation")
    assert all(isfinite(result[name]) for name in MEASURES)
    assert 3500 < result["bandwidth_high_hz"] < 4300
    assert "narrowband" in result.flags
    wide = measured(speech(), features="articulation")
    lost = [name for name in wide if isnan(result[name]) and not isnan(wide[name])]
    assert "onset_bark22_db_mean" in lost
    assert "onset_bark05_db_mean" not in lost


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT"])
@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_an_array_from_scipy_equals_its_file(tmp_path, subtype):
    path = save(tmp_path / "a.wav", speech(), subtype=subtype)
    rate, samples = scipy.io.wavfile.read(path)
    assert fv.extract(samples, rate) == fv.extract(path)


@pytest.mark.parametrize(
    ("samples", "rate", "fix"),
    [
        (np.zeros(1000), None, "sample_rate=16000"),
        (np.zeros((2, 1000)), RATE, r"x\.T"),
        (bytearray(1000), RATE, "numpy.frombuffer"),
        (bytes(range(256)) * 9, RATE, "numpy.frombuffer"),
        (np.array([0, np.nan, 0]), RATE, "nan_to_num"),
        (np.array([0, np.inf, 0]), RATE, "must be finite"),
        (np.arange(1000), RATE, "pass floats"),
        (np.zeros(1000), 16, "4000 to 384000"),
    ],
)
def test_a_bad_array_is_refused_with_the_fix(samples, rate, fix):
    with pytest.raises(ValueError, match=fix):
        fv.extract(samples, rate)


@pytest.mark.parametrize(
    ("gains", "channel"), [((1, 0), 1), ((0, 1), 2), ((1, -1), 1), ((1, 1), 1), ((0, 0.1, 1), 3)]
)
def test_stereo_gives_the_mono_values(gains, channel):
    result = measured(speech()[:, None] * np.float32(gains))
    assert result == measured(speech())
    assert (result.channel, result.flags) == (channel, ())


def test_an_offset_does_not_make_a_channel_the_strongest():
    assert measured(np.column_stack([np.full_like(speech(), 0.5), speech()])).channel == 2


def test_a_call_with_one_talker_a_side(tmp_path):
    first, second = vowel(110.0, 2), 0.7 * vowel(220.0, 2)
    sides = np.concatenate([first, 0 * second]), np.concatenate([0 * first, second])
    path = save(tmp_path / "call.wav", np.column_stack(sides))
    assert "other_channel_active" in fv.extract(path).flags
    table = fv.extract_corpus(path, channel="each", features="prosody")
    assert table["channel"].tolist() == [1, 2]
    assert table["f0_mean_hz"].tolist() == pytest.approx([110, 220], rel=0.01)
    assert fv.extract(path, channel=2, features="prosody")["f0_mean_hz"] == table["f0_mean_hz"][1]
    with pytest.raises(ValueError, match="has only 2"):
        fv.extract(path, channel=3)


@pytest.mark.parametrize(
    ("samples", "flag"),
    [
        (np.zeros(RATE), "silent"),
        (np.random.default_rng(0).normal(0, 0.1, 2 * RATE), "no_voicing"),
        (vowel()[2000:2320], "too_short"),
        (np.zeros(0), "no_samples"),
    ],
    ids=["silence", "noise", "20 ms", "no samples"],
)
def test_nothing_to_measure_is_nan_with_a_reason(tmp_path, samples, flag):
    (row,) = fv.iter_corpus(save(tmp_path / "a.wav", samples))
    assert all(isnan(row[name]) for name in MEASURES)
    assert row["status"] == "ok"
    assert flag in row["flags"].split()
    assert row["message"]


def with_click(samples):
    clicked = samples.copy()
    clicked[len(samples) // 3] = 3 * np.abs(samples).max()
    return clicked


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x[RATE // 2 : -RATE // 2],
        lambda x: np.pad(x, (RATE, 0)),
        with_click,
        lambda x: x + 0.2,
    ],
    ids=["no silence", "leading zeros", "click", "offset"],
)
def test_a_held_vowel_keeps_its_values(change):
    voice = simulate.Voice(jitter_pct=0.5, shimmer_pct=2, hnr_db=25)
    clean = simulate.vowel(3, voice, silence=0.5, snr_db=50).samples
    assert_close(measured(change(clean)), measured(clean))


@pytest.mark.parametrize("flag", ["clipped", "noisy"])
def test_poor_audio_has_values_and_a_flag(flag):
    clipped = np.clip(4 * speech() / np.abs(speech()).max(), -1, 1)
    result = measured(
        clipped if flag == "clipped" else simulate.speech(3, snr_db=5).samples, "PCM_16"
    )
    assert all(isfinite(result[name]) for name in MEASURES)
    assert flag in result.flags


def test_a_file_cut_short_is_flagged_in_its_row(tmp_path):
    (row,) = fv.iter_corpus(save(tmp_path / "a.wav", encoded(speech())[: 44 + 4 * RATE]))
    assert (row["status"], row["flags"], row["duration_s"]) == ("ok", "truncated", 2)
