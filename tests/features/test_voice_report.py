"""The voice_report and phonation sets, from samples to values. All voices here are simulated."""

import tracemalloc
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

import fastvoice as fv
from fastvoice import simulate
from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import Frames
from fastvoice.features.sets.voice_report import _Breaks
from fastvoice.simulate import HEALTHY, VOWELS, Voice
from tests import sounds
from tests.batches import context
from tests.oracles import voice_quality as oracle
from tests.oracles.vowels import SOURCES, vowel

RATE = 16_000
SETS = "voice_report,phonation"
NAMES = [name for name, column in fv.catalogue(SETS).items() if column.role != "recording"]
JITTER, SHIMMER = "jitter_local_pct", "shimmer_local_pct"
RATES_AND_PITCHES = [(16_000, 80), (8000, 123), (44_100, 210), (16_000, 350)]


def measure(samples, rate=RATE, **options):
    return fv.extract(samples, rate, features=SETS, **options)


def values(result):
    return np.array([result[name] for name in NAMES])


@cache
def held(seconds=3.0):
    return simulate.vowel(seconds, replace(HEALTHY, f0_hz=140), silence=0.3, snr_db=60).samples


def assert_alike(found, expected, share, decibels):
    for name in (JITTER, SHIMMER, "jitter_ppq5_pct", "shimmer_apq11_pct", "pitch_median_hz"):
        assert found[name] == pytest.approx(expected[name], rel=share), name
    for name in ("hnr_db", "cpps_db", "log_energy_db_mean"):
        assert found[name] == pytest.approx(expected[name], abs=decibels), name


@pytest.mark.parametrize(("rate", "f0"), RATES_AND_PITCHES)
@pytest.mark.parametrize("jitter", [0.2, 1, 3])
def test_jitter_is_recovered(rate, f0, jitter):
    made = vowel("damped", f0, rate=rate, jitter=jitter)
    assert measure(made.samples, rate)[JITTER] == pytest.approx(made.jitter_pct, rel=0.1)


@pytest.mark.parametrize(("rate", "f0"), RATES_AND_PITCHES[:3])
@pytest.mark.parametrize("shimmer", [1, 5, 12])
def test_shimmer_is_recovered(rate, f0, shimmer):
    made = vowel("damped", f0, rate=rate, shimmer=shimmer)
    assert measure(made.samples, rate)[SHIMMER] == pytest.approx(made.shimmer_pct, rel=0.1)


@pytest.mark.parametrize("source", ["impulse", "rosenberg", "lf"])
@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_both_are_recovered_through_formants_that_die_within_a_cycle(source, rate):
    made = vowel(source, 80, rate=rate, jitter=1, shimmer=6, seconds=2)
    found = measure(made.samples, rate)
    assert found[JITTER] == pytest.approx(made.jitter_pct, rel=0.1)
    assert found[SHIMMER] == pytest.approx(made.shimmer_pct, rel=0.1)


@pytest.mark.parametrize("source", ["rosenberg", "damped"])
@pytest.mark.parametrize(("rate", "f0"), RATES_AND_PITCHES)
@pytest.mark.parametrize("hnr", [5, 15, 30])
def test_hnr_is_recovered(source, rate, f0, hnr):
    made = vowel(source, f0, rate=rate, hnr=hnr, seconds=1)
    assert measure(made.samples, rate)["hnr_db"] == pytest.approx(hnr, abs=1.5)


def test_hnr_stops_at_60_db():
    tone = np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE)
    assert measure(tone)["hnr_db"] == pytest.approx(60, abs=0.5)


def test_hnr_hears_only_the_chosen_band():
    made = vowel("rosenberg", 130, rate=48_000, hnr=10)
    found = measure(made.samples, 48_000, band=(0, 2400))
    assert found["hnr_db"] == pytest.approx(20, abs=0.4)  # A tenth of the white noise is left.


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("rate", "f0"), RATES_AND_PITCHES)
def test_a_perfect_vowel_has_no_jitter(source, rate, f0):
    found = measure(vowel(source, f0, rate=rate, seconds=1).samples, rate)
    assert found[JITTER] < 0.01
    assert found[SHIMMER] < 0.1


@pytest.mark.parametrize("f0", [100, 220])
def test_vibrato_adds_only_its_own_change_of_period(f0):
    made = vowel("rosenberg", f0, vibrato=3)
    assert measure(made.samples)[JITTER] == pytest.approx(made.jitter_pct, rel=0.05)


def test_every_perturbation_column_follows_its_definition():
    made = simulate.vowel(4, Voice(80, jitter_pct=1, shimmer_pct=6))
    found, periods = measure(made.samples), np.diff(made.cycle_times)

    def percent(series, points):
        return 100 * oracle.departures(series, points, 2) / series.mean()

    amplitudes = made.cycle_amplitudes
    expected = {
        "jitter_absolute_us": 1e6 * np.abs(np.diff(periods)).mean(),
        "jitter_rap_pct": percent(periods, 3).mean(),
        "jitter_ppq5_pct": percent(periods, 5).mean(),
        "jitter_ddp_pct": 100 * np.abs(np.diff(periods, 2)).mean() / periods.mean(),
        "shimmer_db": np.abs(np.diff(20 * np.log10(amplitudes))).mean(),
        **{f"shimmer_apq{n}_pct": percent(amplitudes, n).mean() for n in (3, 5, 11)},
        "shimmer_dda_pct": 100 * np.abs(np.diff(amplitudes, 2)).mean() / amplitudes.mean(),
    }
    terms = {"jitter": (periods, 2), "ppq": (periods, 5)}
    for name, term in (terms | {"shimmer": (amplitudes, 2), "apq": (amplitudes, 11)}).items():
        expected[f"{name}_pct_mean"] = percent(*term).mean()
        expected[f"{name}_pct_sd"] = percent(*term).std()
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.1)


def test_alternating_amplitude_is_shimmer():
    made = simulate.vowel(2, Voice(90, alternation=0.1))
    assert measure(made.samples)[SHIMMER] == pytest.approx(10.5, rel=0.15)


def test_cpps_falls_as_noise_rises_and_can_be_left_out():
    voices = [vowel("rosenberg", 130, hnr=hnr).samples for hnr in (40, 25, 10)]
    assert np.all(np.diff([measure(voice)["cpps_db"] for voice in voices]) < -2)
    full, quick = measure(held()), measure(held(), cpps=False)
    left_out = {name: full[name] for name in ("cpps_db", "cpps_all_db")}
    assert dict(quick) | left_out == pytest.approx(dict(full), abs=0, nan_ok=True)
    assert "cpps" in quick.reasons["cpps_db"]


@pytest.mark.parametrize(("f0", "least"), [(45, 8), (55, 11), (400, 9), (700, 5.5)])
def test_cpps_follows_the_voices_range(f0, least):
    assert measure(simulate.vowel(2, replace(HEALTHY, f0_hz=f0)).samples)["cpps_db"] > least


def test_cpps_on_all_frames_takes_in_pauses_but_not_the_silence_at_the_ends():
    vowel, rest = simulate.vowel(3).samples, sounds.room(3)
    bare = measure(vowel)
    assert bare["cpps_all_db"] == pytest.approx(bare["cpps_db"], abs=0.1)
    padded = measure(np.concatenate([rest, vowel, *[rest] * 8]))
    assert padded["cpps_all_db"] == pytest.approx(bare["cpps_all_db"], abs=0.1)
    paused = measure(np.concatenate([vowel, *[rest] * 6, vowel]))
    assert paused["cpps_db"] == pytest.approx(bare["cpps_db"], abs=0.1)
    assert paused["cpps_all_db"] == pytest.approx((bare["cpps_db"] + 3 * 3.1) / 4, abs=0.3)


def test_a_voice_that_turns_to_breath_scores_worse_and_says_how_much_is_unmeasured():
    vowel = simulate.vowel(2).samples
    clear, half = measure(vowel), measure(np.concatenate([vowel, 0.4 * sounds.whisper(2)]))
    assert clear["unmeasured_pct"] == 0
    assert half["unmeasured_pct"] == pytest.approx(50, abs=3)
    assert half["hnr_db"] < clear["hnr_db"] - 10
    assert half["cpps_db"] == pytest.approx((clear["cpps_db"] + 3) / 2, abs=0.5)
    aphonic = measure(sounds.whisper(2))
    assert aphonic["unmeasured_pct"] == 100
    assert max(aphonic["cpps_db"], aphonic["cpps_all_db"]) < 4


def test_jitter_is_measured_through_a_stretch_too_rough_to_track():
    steady = simulate.vowel(1.5, Voice(200, 0.3, 2, 30, VOWELS["u"])).samples
    rough = simulate.vowel(1, Voice(200, 14, 25, 8, VOWELS["u"], aspirated=True)).samples
    both = np.concatenate([rough, steady])
    assert fv.pitch(both, RATE).voiced[:100].mean() < 0.6
    assert measure(both)[JITTER] > 4 * measure(steady)[JITTER]


def test_a_voice_break_is_as_long_in_the_widest_range():
    values = np.full((100, 4), (150, 1, 1, 1), dtype=np.float32)
    values[[20, 50, 51], 0] = np.nan  # With a period, gaps of 17 and 27 ms.
    flags = dict.fromkeys(("first", "last", "resumes", "continues"), False)
    for f0_min, count in (40, 1), (60, 1), (100, 2):
        breaks = _Breaks(f0_min)
        breaks.add(Batch(Frames(0, values), None, context(), **flags))
        assert breaks.values()[0] == count


def test_pitch_statistics_and_differences_follow_a_vibrato():
    found = measure(simulate.vowel(4, Voice(200, vibrato_hz=4, vibrato_pct=5)).samples)
    assert [found["pitch_median_hz"], found["pitch_mean_hz"]] == pytest.approx([200, 200], abs=1.5)
    assert found["pitch_sd_hz"] == pytest.approx(10 / np.sqrt(2), rel=0.01)
    assert found["pitch_range_st"] == pytest.approx(12 * np.log2(209.9 / 190.1), rel=0.03)
    assert [found["pitch_min_hz"], found["pitch_max_hz"]] == pytest.approx([190, 210], rel=0.05)
    assert found["df0_hz_sd"] == pytest.approx(10 * 2 * np.pi * 0.04 / np.sqrt(2), rel=0.02)
    assert found["df0_hz_kurtosis"] == pytest.approx(-1.5, abs=0.2)  # That of a sine.


def test_no_difference_spans_a_gap_and_each_gap_is_a_break():
    parts = [
        gain * simulate.vowel(0.8, Voice(f0), silence=0.1, snr_db=70).samples
        for f0, gain in ((110, 1), (135, 0.7), (115, 1))
    ]
    found = measure(np.concatenate(parts))
    assert found["voice_breaks"] == 2
    assert found["voice_breaks_pct"] == pytest.approx(100 * 0.4 / 2.8, abs=2)
    assert max(found["jitter_pct_sd"], found["shimmer_pct_sd"], found["df0_hz_sd"]) < 0.03
    assert found["log_energy_db_sd"] == pytest.approx(np.std([0, -3.1, 0]), abs=0.1)


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
@pytest.mark.parametrize("offset", [0, 0.01])
@pytest.mark.parametrize("f0", [220, 330])
def test_dropouts_add_no_jitter(rate, offset, f0):
    voice = Voice(f0_hz=f0, jitter_pct=0.3, shimmer_pct=2, hnr_db=30)
    whole = simulate.vowel(3, voice, sample_rate=rate).samples + np.float32(offset)
    broken = whole.copy()
    for start_s in np.arange(0.3, 2.8, 0.237):
        broken[round(start_s * rate) :][: rate // 50] = 0
    assert measure(broken, rate)[JITTER] == pytest.approx(measure(whole, rate)[JITTER], rel=0.1)


def test_a_faint_voice_on_a_drifting_baseline_is_no_dropout():
    samples = simulate.vowel(3, replace(HEALTHY, f0_hz=220)).samples
    drift = 0.5 * np.sin(np.pi * np.arange(len(samples)) / RATE)
    assert measure(0.005 * samples / np.abs(samples).max() + drift)["unmeasured_pct"] < 2


def test_a_vowel_longer_than_a_batch_has_no_break():
    found = measure(held(12.0))
    assert found["voice_breaks"] == 0
    assert_alike(found, measure(held(12.0)[: 10 * RATE]), 0.03, 0.2)


@pytest.mark.parametrize("gain", [1e-4, 0.37, 1000])
@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_gain_changes_nothing(gain, rate):
    x = soxr.resample(held(), RATE, rate)
    assert_alike(measure(gain * x, rate), measure(x, rate), 1e-3, 0.05)


def test_offset_silence_and_a_click_change_little():
    x, clean = held(), measure(held())
    assert_alike(measure(x + 0.3), clean, 1e-3, 0.01)
    assert_alike(measure(np.pad(x, (12_345, 0))), clean, 0.02, 0.2)
    for height in (0.3, 10):
        clicked = x.copy()
        clicked[RATE] += height
        assert_alike(measure(clicked), clean, 0.03, 0.2)


def test_where_a_vowel_starts_does_not_decide_between_two_equal_peaks():
    x = simulate.vowel(2, silence=0.3, snr_db=50).samples[6000:-6000]
    found = [measure(np.pad(x[cut:], (RATE, 0)))[SHIMMER] for cut in range(0, 133, 19)]
    assert np.ptp(found) < 0.04 * np.mean(found)


@pytest.mark.parametrize("rate", [22_050, 44_100, 48_000, 192_000])
def test_sample_rate_changes_little(rate):
    assert_alike(measure(soxr.resample(held(), RATE, rate), rate), measure(held()), 0.02, 0.3)


@cache
def long_take(rate):
    x = np.concatenate([simulate.speech(2).samples, held(12.0)])
    x = soxr.resample(x, RATE, rate)
    return x, values(measure(x, rate))


@given(st.sampled_from([8000, 16_000, 22_050]), st.lists(st.floats(0, 1), max_size=30))
def test_chunking_never_matters(rate, cuts):
    x, expected = long_take(rate)
    stream = fv.Stream(rate, features=SETS)
    for chunk in np.split(x, sorted(int(cut * len(x)) for cut in cuts)):
        stream.push(chunk)
    np.testing.assert_array_equal(values(stream.finish()), expected)


def test_memory_is_flat():
    stream, peaks = fv.Stream(RATE, features=SETS), []
    tracemalloc.start()
    for _ in range(3):
        tracemalloc.reset_peak()
        for _ in range(8):
            stream.push(long_take(RATE)[0])
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peaks[2] < 1.05 * peaks[1]


@pytest.mark.parametrize("x", [np.zeros(RATE), np.random.default_rng(0).normal(0, 0.1, RATE)])
def test_without_voice_every_value_is_nan_with_a_reason(x):
    found = measure(x)
    assert np.isnan(values(found)).all()
    assert set(NAMES) <= set(found.reasons)


@given(
    st.sampled_from([8000, 11_025, 16_000, 96_000]),
    st.floats(40, 1000),
    st.floats(0.002, 0.3),
    st.sampled_from(SOURCES),
)
def test_extreme_voices_give_sane_values_or_nan(rate, f0, seconds, source):
    x = vowel(source, f0, rate=rate, jitter=2, shimmer=8, hnr=25, seconds=seconds).samples
    found = measure(x, rate, f0_min=40, f0_max=1000)
    assert not np.isinf(values(found)).any()
    assert not any(found[name] < 0 or found[name] > 60 for name in (JITTER, SHIMMER))
