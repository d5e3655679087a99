import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastvoice as fv
from fastvoice.dsp._frames import runs
from fastvoice.features.sets.nonlinear import RATE, _mean_and_level
from fastvoice.simulate import Voice, speech, vowel
from tests.oracles import nonlinear as oracle


def pieces_by_definition(samples):
    for start, stop in runs(fv.pitch(samples, RATE).f0 > 0):
        cuts = [start]
        while stop - cuts[-1] >= 150:
            cuts.append(cuts[-1] + 100)
        for first, last in pairwise([*cuts, stop]):
            piece = samples[max(first * 250 - 125, 0) : last * 250 - 125].astype(float)
            piece -= piece.mean()
            yield piece / np.quantile(np.abs(piece), 0.995)


@pytest.mark.parametrize(("make", "seconds"), [(vowel, 1.3), (vowel, 1.7), (speech, 2)])
def test_the_set_pools_normalised_pieces(make, seconds):
    samples = make(seconds, sample_rate=RATE).samples
    samples = (samples * np.geomspace(1, 0.2, len(samples))).astype(np.float32)
    pieces = list(pieces_by_definition(samples))
    scales = np.arange(50, 200, 20)
    alpha = np.polyfit(np.log(scales), np.log(oracle.fluctuation_curve(pieces, scales)), 1)[0]
    rpde = oracle.entropy(sum(map(oracle.recurrence_histogram, pieces)))

    row = fv.extract(samples, RATE, features="nonlinear")
    assert row["rpde"] == pytest.approx(rpde, abs=1e-4)
    assert row["dfa_alpha"] == pytest.approx(alpha, abs=1e-4)
    assert row["dfa_logistic"] == pytest.approx(1 / (1 + math.exp(-alpha)), abs=1e-4)


def test_rpde_rises_with_roughness():
    voices = [Voice(jitter_pct=jitter, hnr_db=hnr) for jitter, hnr in [(0.1, 40), (1, 20), (3, 10)]]
    values = [fv.extract(vowel(1, voice).samples, 16_000)["rpde"] for voice in voices]
    assert 0 < values[0] < values[1] < values[2] < 1


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(8000), np.full(8000, 0.3)])
def test_without_voice_all_is_nan_with_a_reason(samples):
    row = fv.extract(samples, 16_000, features="nonlinear")
    for name in "rpde", "dfa_alpha", "dfa_logistic":
        assert math.isnan(row[name])
        assert row.reasons[name]


@settings(max_examples=80)
@given(st.integers(2, 300) | st.integers(2, 40_000), st.integers(1, 400), st.sampled_from([0, 0.1]))
def test_the_level_is_the_percentile(length, period, noise):
    wave = np.sin(2 * np.pi * np.arange(length) / period) ** 3 + 2
    piece = (wave + np.random.default_rng(0).normal(0, noise, length)).astype(np.float32)
    mean, level = _mean_and_level(piece)
    assert mean == pytest.approx(piece.mean(dtype=float), rel=1e-6)
    assert level == pytest.approx(np.quantile(np.abs(piece - mean).astype(float), 0.995), rel=1e-6)
