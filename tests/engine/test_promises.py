"""What holds for every feature set: chunking and the recording chain do not matter."""

import gc
import io
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fastvoice as fv
from fastvoice import simulate

SPEECH = simulate.speech(4, seed=1).samples
VOWEL = simulate.vowel(2, silence=0.3, snr_db=50).samples
# A voiced run long enough to be cut between batches, then speech.
LONG = np.concatenate([simulate.vowel(11.2, snr_db=50).samples, SPEECH])
VOICE_COLUMNS = [name for name, column in fv.catalogue().items() if column.role == "voice"]


def streamed(chunks, rate=16000, **options):
    stream = fv.Stream(rate, features="all", **options)
    frames = [stream.push(chunk).frames for chunk in chunks] + [stream.flush().frames]
    return stream.finish(), np.concatenate([part.values for part in frames])


@settings(max_examples=12)
@given(
    st.integers(0, 999),
    st.sampled_from([1, 7, 400]),
    st.sampled_from([8000, 16000, 22050, 44100]),
    st.sampled_from([{}, {"enhance": True}, {"band": (300, 3400)}]),
)
@example(0, 1500, 16000, {})
@example(0, 300, 16000, {"enhance": True})
def test_any_chunking_gives_identical_results(seed, cuts, rate, options):
    samples = soxr.resample(LONG, 16000, rate)
    at = np.sort(np.random.default_rng(seed).integers(0, len(samples), cuts))
    result, frames = streamed(np.split(samples, np.repeat(at, 2)), rate, **options)
    whole = fv.extract(samples, rate, features="all", **options)
    assert result == whole
    assert result.flags == whole.flags
    np.testing.assert_array_equal(frames, fv.pitch(samples, rate, **options).values)


def test_single_samples_give_identical_results():
    samples = SPEECH[:12000]
    assert streamed(samples[:, None])[0] == fv.extract(samples, 16000, features="all")


def test_a_file_its_integers_and_its_floats_agree(tmp_path):
    integers = (SPEECH * 32767).astype(np.int16)
    path = tmp_path / "a.flac"
    soundfile.write(path, integers, 16000)
    expected = fv.extract(path, features="all")
    assert fv.extract(integers, 16000, features="all") == expected
    assert fv.extract(integers / 32768, 16000, features="all") == expected
    assert fv.extract(io.BytesIO(path.read_bytes()), features="all") == expected


def test_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: fv.extract(SPEECH, 16000, features="all"), range(6))
    assert others == [first] * 5


def test_a_set_does_not_depend_on_its_company():
    together = fv.extract(SPEECH, 16000, features="all")
    for name in together.features:
        alone = fv.extract(SPEECH, 16000, features=name)
        assert alone == {column: together[column] for column in alone}


@pytest.mark.parametrize("enhance", [False, True])
@pytest.mark.parametrize("gain", [0.7, 2.0**-7, 2.0**-17, 2.0**15])
def test_gain_moves_no_measure_of_the_voice(gain, enhance):
    plain, scaled = (
        fv.extract(SPEECH * g, 16000, features="all", enhance=enhance) for g in (1, gain)
    )
    moved = [
        name
        for name in VOICE_COLUMNS
        if scaled[name] != pytest.approx(plain[name], rel=0.01, abs=0.01, nan_ok=True)
    ]
    assert not moved
    assert scaled["level_dbfs"] - plain["level_dbfs"] == pytest.approx(
        20 * np.log10(gain), abs=0.01
    )


def with_click(samples, rate):
    clicked = samples.copy()
    clicked[len(samples) // 2] = 3 * np.abs(samples).max()
    return clicked, rate


CHAINS = {
    "gain": lambda x, rate: (x / 100, rate),
    "offset": lambda x, rate: (x + 0.2, rate),
    "click": with_click,
    "zeros": lambda x, rate: (np.concatenate([np.zeros(rate, x.dtype), x]), rate),
    "44.1 kHz": lambda x, rate: (soxr.resample(x, rate, 44100), 44100),
}
THREE = {"voiced_ratio": 0.02, "rpde": 0.02, "dfa_alpha": 0.02}
TOLERANCES = THREE | {
    "f0_mean_hz": 0.5,
    "f0_sd_st": 0.05,
    "energy_max_db": 0.5,
    "syllable_rate_hz": 0.05,
    "pause_duration_mean_ms": 10,
    "jitter_local_pct": 0.06,
    "shimmer_local_pct": 0.3,
    "hnr_db": 0.5,
    "cpps_db": 0.3,
}


def changes(before, after, tolerances):
    return {
        name: (before[name], after[name])
        for name, tolerance in tolerances.items()
        if after[name] != pytest.approx(before[name], abs=tolerance, nan_ok=True)
    }


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.parametrize("samples", [SPEECH, VOWEL, VOWEL[6000:-6000]], ids=["speech", "a", "bare"])
def test_the_recording_chain_hardly_matters(samples, chain):
    before = fv.extract(samples, 16000, features="all")
    after = fv.extract(*CHAINS[chain](samples, 16000), features="all")
    assert not changes(before, after, TOLERANCES)


@pytest.mark.parametrize("name", ["ec01_s1_read_phrases", "pd04_s1_vowel_a", "pd17_s1_ddk_ta"])
def test_the_recording_chain_hardly_matters_on_real_voices(data, name):
    samples, rate = soundfile.read(data / f"italian/audio/it_{name}_1.flac", dtype="float32")
    before = fv.extract(samples, rate)
    for chain in CHAINS.values():
        assert not changes(before, fv.extract(*chain(samples, rate)), THREE)


@pytest.mark.parametrize("options", [{}, {"enhance": True, "band": (100, 7000), "window": 3}])
def test_memory_does_not_grow_with_duration(options):
    stream = fv.Stream(16000, features="all", **options)
    held = []
    stream.push(LONG)
    tracemalloc.start()
    for _ in range(12):
        stream.push(LONG)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # The tapes breathe by a few seconds of audio; one copy kept of each push would add 6 MB.
    assert np.mean(held[-4:]) - np.mean(held[2:6]) < 2e6


NOISE = np.random.default_rng(0).standard_normal(32000).astype(np.float32) / 10


@pytest.mark.parametrize(
    ("samples", "flag"),
    [
        (np.zeros(0), "no_samples"),
        (np.zeros(16000), "silent"),
        (np.full(16000, 0.3), "silent"),
        (NOISE, "no_voicing"),
        (VOWEL[8000:8320], "too_short"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"enhance": True, "band": (300, 3400)}])
def test_no_voice_is_nan_with_a_reason(samples, flag, options):
    result = fv.extract(samples, 16000, features="all", **options)
    assert flag in result.flags
    assert result.message
    assert [name for name in VOICE_COLUMNS if not np.isnan(result[name])] == []
    assert set(VOICE_COLUMNS) <= set(result.reasons)


@settings(max_examples=40)
@given(
    st.one_of(st.integers(0, 700), st.integers(0, 20000)),
    st.sampled_from([4000, 8000, 11025, 16000, 48000, 384000]),
    st.sampled_from([(40, 50), (40, 1000), (60, 500), (800, 1000)]),
    st.sampled_from([1e-30, 1e-6, 1, 4e9]),
    st.booleans(),
)
def test_extreme_input_gives_a_finite_value_or_nan(length, rate, f0_range, gain, enhance):
    options = {"f0_min": f0_range[0], "f0_max": f0_range[1], "enhance": enhance}
    result = fv.extract(VOWEL[4000 : 4000 + length] * gain, rate, features="all", **options)
    assert list(result) == list(fv.catalogue())
    assert all(type(value) is float and not np.isinf(value) for value in result.values())


def test_results_settings_and_errors_pickle():
    result = fv.extract(VOWEL, 16000, features="all")
    copy = pickle.loads(pickle.dumps(result))
    assert (copy, copy.flags, copy.message) == (result, result.flags, result.message)
    chosen = fv.Settings.of(band=[300, 3400], features="prosody")
    assert pickle.loads(pickle.dumps(chosen)) == chosen == fv.Settings.of(**chosen.to_dict())
    with pytest.raises(ValueError, match="did you mean 'prosody'") as caught:
        fv.extract(VOWEL, 16000, features=["prosdy"])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
