"""The pitch track on signals whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import fastvoice as fv
from fastvoice import simulate
from fastvoice.dsp._frames import runs
from fastvoice.dsp.pitch.tracker import PitchTracker
from fastvoice.simulate import HEALTHY, VOWELS
from tests import sounds
from tests.oracles import vowels

RATE = 16_000
SPEECH = simulate.speech(4, seed=1, snr_db=35)


def share_at(f0_hz, samples, rate=RATE, **options):
    """Give the share of frames that are voiced and within 10% of `f0_hz`."""
    return np.mean(np.abs(fv.pitch(samples, rate, **options).f0 / f0_hz - 1) < 0.1)


def frame_error(track, take):
    truth = take.f0_at(track.times)
    return np.mean((np.isfinite(truth) != track.voiced) | (np.abs(track.f0 / truth - 1) > 0.2))


def held(seconds, f0_hz, quality="a", rate=RATE, **voice):
    voice = replace(HEALTHY, f0_hz=f0_hz, formants=VOWELS[quality], **voice)
    return simulate.vowel(seconds, voice, sample_rate=rate).samples


def telephone(samples):
    band = signal.butter(4, [300, 3400], "band", fs=RATE, output="sos")
    return soxr.resample(signal.sosfiltfilt(band, samples), RATE, 8000)


def tracked(chunks, f0_min=40, f0_max=1000):
    tracker = PitchTracker(f0_min, f0_max)
    return np.concatenate([*map(tracker.push, chunks), tracker.push(np.empty(0, "f4"), last=True)])


@pytest.mark.parametrize("f0_hz", [85, 120, 200, 290])
def test_speech_has_the_true_pitch_and_unbiased_edges(f0_hz):
    take = simulate.speech(8, replace(HEALTHY, f0_hz=f0_hz), seed=f0_hz)
    track = fv.pitch(take.samples, RATE)
    cents = 1200 * np.log2(track.f0 / take.f0_at(track.times))
    assert np.nanmean(np.abs(cents)) < 5
    assert np.nanmax(np.abs(cents)) < 50
    errors = (runs(track.voiced) - 0.5) / 100 - take.voiced_spans
    assert np.abs(errors.mean(axis=0)).max() < 0.003
    assert np.abs(errors).max() < 0.015
    assert track.voiced.sum() / track.speech.sum() == pytest.approx(take.voiced_ratio, abs=0.01)


@pytest.mark.parametrize("quality", "aiu")
@pytest.mark.parametrize("f0_hz", [65, 110, 220, 350, 480])
def test_a_short_vowel_without_silence_is_voiced_throughout(f0_hz, quality):
    assert share_at(f0_hz, held(0.5, f0_hz, quality)) > 0.97


@pytest.mark.parametrize("partials", [1, 3, 40])
def test_tones_are_tracked_over_the_whole_range(partials):
    times = np.arange(RATE) / RATE
    for f0_hz in np.geomspace(41, 990, 25):
        numbers = np.arange(1, min(partials, 7900 // f0_hz) + 1)
        tone = 0.1 * np.sin(2 * np.pi * f0_hz * times[:, None] * numbers) @ (1 / numbers)
        f0 = fv.pitch(tone, RATE).f0
        assert np.mean(np.abs(f0 / f0_hz - 1) < 0.02) > 0.9, f0_hz
        assert np.nanmedian(f0) == pytest.approx(f0_hz, rel=0.002)


@pytest.mark.parametrize("f0_hz", [42, 50, 130, 550, 700, 850, 980])
def test_vowels_are_tracked_over_the_whole_range(f0_hz):
    assert share_at(f0_hz, held(1, f0_hz)) >= 0.95


@pytest.mark.parametrize("source", vowels.SOURCES)
@pytest.mark.parametrize("fault", [{"hnr": 5}, {"jitter": 3}, {"shimmer": 12}], ids=str)
def test_vowels_from_another_synthesiser(source, fault):
    for f0_hz in 80, 150, 220, 350:
        assert share_at(f0_hz, vowels.vowel(source, f0_hz, **fault).samples) > 0.95, f0_hz


@pytest.mark.parametrize("quality", "aiu")
@pytest.mark.parametrize("f0_hz", [80, 120, 180, 250, 330])
class TestDisorderedVoices:
    def test_alternating_cycles_do_not_halve_f0(self, f0_hz, quality):
        assert share_at(f0_hz, held(2, f0_hz, quality, alternation=0.3)) > 0.97

    @pytest.mark.parametrize("aspirated", [False, True])
    def test_a_breathy_vowel_stays_voiced(self, f0_hz, quality, aspirated):
        samples = held(2, f0_hz, quality, hnr_db=5, aspirated=aspirated)
        assert fv.pitch(samples, RATE).voiced.mean() > 0.97
        if (f0_hz, quality, aspirated) != (330, "u", True):  # One harmonic in a band of noise.
            assert share_at(f0_hz, samples) > 0.95

    def test_a_hoarse_vowel_stays_voiced_on_the_telephone(self, f0_hz, quality):
        samples = held(2, f0_hz, quality, hnr_db=12, jitter_pct=2, shimmer_pct=10)
        assert share_at(f0_hz, telephone(samples), 8000) > 0.98

    def test_tremor_keeps_its_depth(self, f0_hz, quality):
        f0 = fv.pitch(held(3, f0_hz, quality, vibrato_hz=8, vibrato_pct=5), RATE).f0[25:275]
        depth = 2 * np.abs(np.mean(f0 * np.exp(2j * np.pi * 0.08 * np.arange(250)))) / f0_hz
        assert 0.95 < depth / 0.05 < 1.03


@pytest.mark.parametrize("hnr_db", [5, 28])
def test_a_long_vowel_stays_voiced_to_its_end(hnr_db):
    assert fv.pitch(held(30, 130, hnr_db=hnr_db), RATE).voiced[2:-2].all()


@pytest.mark.parametrize("pair", [(100, 200), (200, 100), (120, 240), (130, 180), (300, 190)])
def test_a_leap_without_a_pause_is_followed(pair):
    samples = np.concatenate([held(1, f0_hz) for f0_hz in pair])
    assert share_at(np.repeat(pair, 100), samples) > 0.95


def doubling(depths, f0_hz=220):
    """Hold a vowel with a subharmonic at every half harmonic, of each depth for a second."""
    phase = (
        np.pi * np.cumsum(f0_hz * (1 + 0.004 * np.sin(np.arange(len(depths) * RATE) / 500))) / RATE
    )
    harmonics, halves = (
        sum(np.sin(k * phase) / max(k, 3) for k in range(n, 14, 2)) for n in (2, 1)
    )
    halves -= np.sin(phase) / 6  # The lowest is the weakest, as in a real voice.
    noise = np.random.default_rng(0).normal(0, 0.01, len(phase))
    return 0.1 * (harmonics + np.repeat(depths, RATE) * halves + noise)


def test_a_voice_whose_period_doubles_keeps_its_octave():
    assert share_at(110, doubling([0.6])) > 0.9
    assert share_at(220, doubling([0, 0.6, 0.6, 0])) > 0.97


def test_a_row_carries_the_held_octave_back_to_the_start():
    row = fv.extract(doubling([0.6, 0.6, 0]), RATE, features="voice_report")
    assert row["pitch_min_hz"] > 200


def test_a_glide_is_followed_to_the_top():
    f0_hz = np.geomspace(180, 900, 3 * RATE)
    assert share_at(f0_hz[::160], sounds.harmonics(f0_hz, 8)) > 0.97


@pytest.mark.parametrize("seconds", [0.5, 2.52, 2.6, 20])
def test_speech_resumes_after_digital_silence(seconds):
    gap = np.zeros(round(seconds * RATE), np.float32)
    f0 = tracked([SPEECH.samples[: 3 * RATE], gap, SPEECH.samples])[300:, 0]
    assert np.isnan(f0[2 : len(gap) // 160]).all()
    again, alone = f0[len(gap) // 160 :], tracked([SPEECH.samples])[:, 0]
    assert np.mean(np.isnan(again) != np.isnan(alone)) < 0.005
    assert np.nanmax(np.abs(again / alone - 1)) < 0.002


def test_a_vowel_that_a_telephone_turns_down_stays_voiced():
    samples = held(3, 125, rate=8000) * np.repeat([1, 0.1, 1], 8000)
    assert share_at(125, samples, 8000) > 0.95


@pytest.mark.parametrize("drop_db", [15, 30])
def test_a_soft_passage_after_a_loud_one_stays_voiced(drop_db):
    loud, soft = (simulate.speech(4, seed=seed, snr_db=np.inf) for seed in (1, 2))
    samples = np.concatenate([loud.samples, soft.samples * 10 ** (-drop_db / 20)])
    track = fv.pitch(samples + np.random.default_rng(0).normal(0, 8e-5, len(samples)), RATE)
    assert (
        track.voiced[np.isfinite(soft.f0_at(track.times - len(loud.samples) / RATE))].mean() > 0.95
    )


def test_the_talker_is_followed_through_babble_and_on_the_telephone():
    take = simulate.speech(8, replace(HEALTHY, f0_hz=140), seed=0)
    others = [
        simulate.speech(9, replace(HEALTHY, f0_hz=f0_hz), seed=f0_hz).samples
        for f0_hz in (95, 110, 125, 170, 200, 230)
    ]
    babble = sum(np.resize(np.roll(x, 9000 * i), len(take.samples)) for i, x in enumerate(others))
    mixed = take.samples + babble * take.samples.std() / babble.std() * 10 ** (-10 / 20)
    assert frame_error(fv.pitch(mixed, RATE), take) < 0.045
    assert frame_error(fv.pitch(telephone(take.samples), 8000), take) < 0.012


@pytest.mark.parametrize("pole", [0, 0.9, 0.999, -0.9])
def test_noise_is_unvoiced(pole):
    noise = signal.lfilter([1], [1, -pole], np.random.default_rng(0).normal(0, 0.01, 30 * RATE))
    track = fv.pitch(noise, RATE)
    assert not track.voiced.any()
    assert track.confidence.mean() < 0.005


@pytest.mark.parametrize("value", [0, 0.3, -1e-20])
def test_a_constant_is_unvoiced(value):
    f0, confidence = tracked([np.full(RATE, value, np.float32)]).T
    assert np.isnan(f0).all()
    assert confidence.max() < 1e-6


def _with_click(samples):
    return np.where(np.arange(len(samples)) == 2000, 3 * np.abs(samples).max(), samples)


@pytest.mark.parametrize(
    ("change", "rate", "delay"),
    [
        pytest.param(lambda x: x * 0.01, RATE, 0, id="-40 dB"),
        pytest.param(lambda x: x * 1e-9, RATE, 0, id="-180 dB"),
        pytest.param(lambda x: x * 2**31, RATE, 0, id="+187 dB"),
        pytest.param(lambda x: x + 0.5, RATE, 0, id="DC"),
        pytest.param(_with_click, RATE, 0, id="click"),
        pytest.param(lambda x: np.pad(x, (RATE, 0)), RATE, 100, id="zeros"),
        pytest.param(lambda x: np.pad(x, (160 * 3001, 0)), RATE, 3001, id="more zeros"),
        pytest.param(lambda x: soxr.resample(x, RATE, 44_100), 44_100, 0, id="44.1 kHz"),
    ],
)
def test_the_recording_chain_leaves_the_track_alone(change, rate, delay):
    before = fv.pitch(SPEECH.samples, RATE).f0
    after = fv.pitch(change(SPEECH.samples), rate).f0[delay:][: len(before)]
    assert np.count_nonzero(np.isnan(before) != np.isnan(after)) <= 2
    assert np.nanmax(np.abs(after / before - 1)) < 0.002


@pytest.mark.parametrize("start", range(0, 40_000, 4006))
@pytest.mark.parametrize("level", [0, 0.01])
def test_rounding_does_not_decide_where_a_sound_meets_a_constant(start, level):
    """The ends are held, so they are constants too. A gain of 0.7 rounds every sum afresh."""
    cut = simulate.speech(4, seed=1, snr_db=10).samples[start : start + 8000]
    samples = np.concatenate([cut, np.full(3000, level, np.float32), cut[:4000]])
    plain, softer = (tracked([samples * np.float32(gain)]) for gain in (1, 0.7))
    np.testing.assert_allclose(softer[:, 0], plain[:, 0], rtol=1e-3)
    np.testing.assert_allclose(softer[:, 1], plain[:, 1], atol=1e-3)


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 22_050])
@pytest.mark.parametrize("gain", [2.0**-6, 2.0**-12])
def test_gain_does_not_decide_where_a_noise_gate_opens(rate, gain):
    hops = soxr.resample(SPEECH.samples, RATE, rate)[: 380 * (rate // 100)].reshape(380, -1)
    levels = hops.std(axis=1, keepdims=True)
    gated = np.pad((hops * (levels > 0.1 * levels.max())).ravel(), (rate // 5, 0))
    plain, softer = fv.pitch(gated, rate), fv.pitch(gated * gain, rate)
    np.testing.assert_allclose(softer.confidence, plain.confidence, atol=1e-3)


@given(st.lists(st.integers(0, 90_000), max_size=30))
def test_any_chunking_gives_the_same_bits(cuts):
    samples = np.tile(np.pad(SPEECH.samples[:12_000], (5000, 39_000)), 2)
    assert tracked(np.split(samples, sorted(cuts))).tobytes() == tracked([samples]).tobytes()


def test_frames_are_final_within_200_ms():
    tracker, given_so_far = PitchTracker(60, 500), 0
    for count, chunk in enumerate(SPEECH.samples[:RATE].reshape(-1, 160), 1):
        given_so_far += len(tracker.push(chunk))
        assert count - given_so_far < 20


@given(
    length=st.sampled_from([0, 1, 159, 160, 161, 639, 640, 641]) | st.integers(0, 9000),
    f0_min=st.floats(40, 800),
    widening=st.floats(1.25, 25),
    exponent=st.integers(-38, 12),  # Larger samples are refused before they come here.
    seed=st.integers(0, 2**32),
)
def test_any_input_gives_a_row_per_frame_within_the_range(length, f0_min, widening, exponent, seed):
    rng, f0_max = np.random.default_rng(seed), min(f0_min * widening, 1000)
    wave = np.sin(rng.uniform(0, 0.5) * np.arange(length)) + rng.normal(
        0, rng.random() ** 3, length
    )
    f0, confidence = tracked([(wave * 10.0**exponent).astype("f4")], f0_min, f0_max).T
    assert len(f0) == -(-length // 160)
    assert not ((f0 < np.float32(f0_min)) | (f0 > np.float32(f0_max))).any()
    assert ((confidence >= 0) & (confidence <= 1)).all()
