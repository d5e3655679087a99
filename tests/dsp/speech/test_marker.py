"""Speech, pauses and the prosody that is built on them, against simulated truth."""

import numpy as np
import pytest

import fastvoice as fv
from fastvoice import simulate
from fastvoice.dsp._frames import runs
from fastvoice.simulate import Voice


def voice(f0):
    return Voice(f0_hz=f0, jitter_pct=0.5, shimmer_pct=3, hnr_db=25)


@pytest.mark.parametrize("snr_db", [35, 50, np.inf])
@pytest.mark.parametrize("f0", [90, 130, 220])
def test_voiced_ratio_and_pauses_match_the_truth(f0, snr_db):
    take = simulate.speech(14, voice(f0), seed=f0, snr_db=snr_db)
    result = fv.extract(take.samples, 16000, features=["voicing", "prosody"])
    assert result["voiced_ratio"] == pytest.approx(take.voiced_ratio, abs=0.03)
    found = runs(fv.pitch(take.samples, 16000).speech).ravel()[1:-1].reshape(-1, 2) / 100 - 0.005
    np.testing.assert_allclose(found, take.pauses, atol=0.02)
    lengths = 1000 * np.diff(take.pauses)
    seconds = np.ptp(take.speech_spans)
    assert result["pause_rate_hz"] == pytest.approx(len(lengths) / seconds, rel=0.01)
    assert result["pause_duration_mean_ms"] == pytest.approx(lengths.mean(), abs=20)
    assert result["pause_duration_sd_ms"] == pytest.approx(lengths.std(), abs=10)


@pytest.mark.parametrize("seconds", [1, 25])
def test_a_held_vowel_has_no_pause_and_no_segments_to_time(seconds):
    result = fv.extract(simulate.vowel(seconds).samples, 16000, features="voicing,prosody")
    assert result["voiced_ratio"] > 0.97
    assert "not a held vowel" in result.reasons["voiced_duration_mean_ms"]
    assert result["pause_rate_hz"] == 0
    assert result.reasons["pause_duration_mean_ms"] == "needs a pause"
    assert "undefined_values" in result.flags


@pytest.mark.parametrize(
    ("gap", "min_pause", "pauses"), [(0.1, 0.14, 0), (0.2, 0.14, 1), (0.2, 0.25, 0), (23, 0.14, 1)]
)
def test_only_a_gap_of_the_shortest_pause_is_a_pause(gap, min_pause, pauses):
    sound = simulate.vowel(0.5).samples
    samples = np.concatenate([sound, np.zeros(int(gap * 16000)), sound])
    result = fv.extract(samples, 16000, features="voicing,prosody", min_pause=min_pause)
    assert result["pause_rate_hz"] * (1 + gap) == pytest.approx(pauses, abs=0.05)
    assert result["speech_s"] == pytest.approx(1 if pauses else 1 + gap, abs=0.03)


def test_a_noise_apart_from_any_voice_is_not_speech():
    samples = simulate.vowel(1, silence=2, snr_db=50).samples
    samples[8000:12000] += np.random.default_rng(0).normal(0, 0.03, 4000)
    assert fv.extract(samples, 16000)["speech_s"] == pytest.approx(1, abs=0.03)


def test_pitch_and_energy_statistics_are_those_of_the_voiced_frames():
    take = simulate.speech(25, voice(150), seed=4)
    result = fv.extract(take.samples, 16000, features="prosody")
    track = fv.pitch(take.samples, 16000)
    f0, power = track.f0[track.voiced], track.power[track.voiced]
    level = 10 * np.log10(power / power.mean())
    lengths = 10 * np.diff(runs(track.voiced))
    expected = {
        "f0_mean_hz": f0.mean(),
        "f0_sd_hz": f0.std(),
        "f0_sd_st": (12 * np.log2(f0)).std(),
        "f0_max_hz": f0.max(),
        "energy_mean_db": level.mean(),
        "energy_sd_db": level.std(),
        "voiced_duration_mean_ms": lengths.mean(),
        "voiced_duration_sd_ms": lengths.std(),
    }
    assert {name: result[name] for name in expected} == pytest.approx(expected)
    assert result["energy_max_db"] == pytest.approx(level.max(), abs=1.5)
    assert result["f0_mean_hz"] == pytest.approx(np.nanmean(take.f0_at(track.times)), rel=0.001)
    rate = len(take.voiced_spans) / np.ptp(take.speech_spans)
    assert result["voiced_rate_hz"] == pytest.approx(rate, rel=0.005)


def test_frame_power_is_the_variance_around_each_centre():
    samples = simulate.speech(2).samples
    expected = [samples[160 * i - 160 : 160 * i + 160].var(dtype=float) for i in range(1, 150)]
    np.testing.assert_allclose(fv.pitch(samples, 16000).power[1:150], expected, rtol=1e-4)


def test_hiss_that_hides_consonants_hardly_moves_the_voiced_ratio():
    take = simulate.speech(20, voice(130), snr_db=10)
    ratio = fv.extract(take.samples, 16000, features="voicing")["voiced_ratio"]
    assert ratio == pytest.approx(take.voiced_ratio, abs=0.025)


def test_the_noise_floor_follows_the_room():
    quiet, loud = (simulate.speech(12, seed=3, snr_db=snr_db) for snr_db in (60, 22))
    track = fv.pitch(np.concatenate([quiet.samples, loud.samples, loud.samples]), 16000)
    late = track.speech[-len(loud.samples) // 160 :]
    assert len(runs(late)) == len(loud.speech_spans)
