import numpy as np
import pytest
from scipy import signal

from fastvoice import simulate
from fastvoice.simulate import Voice


def local_pct(values):
    return 100 * np.abs(np.diff(values)).mean() / values.mean()


def test_a_seed_fixes_the_audio():
    first, again, other = (simulate.speech(2, seed=seed).samples for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first[:8000], other[:8000])


def test_cycles_have_the_stated_pitch_jitter_and_shimmer():
    take = simulate.vowel(3, Voice(f0_hz=143, jitter_pct=1.5, shimmer_pct=7))
    periods = np.diff(take.cycle_times)
    assert 1 / periods.mean() == pytest.approx(143, rel=0.002)
    assert local_pct(periods) == pytest.approx(1.5, rel=0.05)
    assert local_pct(take.cycle_amplitudes) == pytest.approx(7, rel=0.001)


def test_noise_is_at_the_stated_level():
    clean, noisy = (simulate.vowel(1, Voice(hnr_db=hnr)).samples for hnr in (np.inf, 12))
    assert 10 * np.log10(clean.var() / (noisy - clean).var()) == pytest.approx(12, abs=0.1)


def test_a_period_that_is_no_whole_number_of_samples_leaves_only_harmonics():
    samples = simulate.vowel(2, Voice(f0_hz=217.3)).samples[8000:24000]
    hz, power = signal.periodogram(samples, 16000, "blackmanharris")
    between = np.abs(hz / 217.3 - np.round(hz / 217.3)) > 0.05
    assert power[between].sum() < 1e-7 * power.sum()


def test_pauses_are_silent_and_voiced_spans_are_not():
    take = simulate.speech(8, seed=3)

    def levels(spans):
        return [take.samples[int(a * 16000) + 640 : int(b * 16000)].std() for a, b in spans]

    assert max(levels(take.pauses)) < 0.02 * min(levels(take.voiced_spans))
    assert np.isnan(take.f0_at(take.pauses.mean(axis=1))).all()
    assert np.isfinite(take.f0_at(take.voiced_spans.mean(axis=1))).all()
