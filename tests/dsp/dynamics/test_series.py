import csv
import math

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import fastvoice as fv
from fastvoice.simulate import Voice, vowel
from tests.oracles import nonlinear as oracle

KINDS = {
    "noise": lambda rng, n: rng.uniform(-1, 1, n),
    "walk": lambda rng, n: np.cumsum(rng.normal(0, 0.02, n)),
    "tone": lambda rng, n: np.sin(np.arange(n) * rng.uniform(0.01, 0.3)) + rng.normal(0, 0.05, n),
    "fading": lambda rng, n: np.sin(np.arange(n) * 0.05) * np.geomspace(1, 0.01, n),
    "faint": lambda rng, n: np.sin(np.arange(n) * 0.05) * np.geomspace(0.02, 0.1, n),
    "near ties": lambda rng, n: rng.integers(-3, 4, n) * 0.1 + rng.normal(0, 1e-9, n),
    "ties": lambda rng, n: rng.integers(-3, 4, n) * 0.1,
    "offset": lambda rng, n: 1e12 + rng.uniform(-1, 1, n),
    "outliers": lambda rng, n: np.where(rng.random(n) < 0.02, 1e30, rng.uniform(-0.5, 0.5, n)),
}


def series(kind, length, seed=0):
    return KINDS[kind](np.random.default_rng(seed), length)


@settings(max_examples=150)
@given(
    st.sampled_from(list(KINDS)),
    st.integers(0, 1200),
    st.sampled_from([1, 4, 7]),
    st.integers(1, 130),
    st.sampled_from([1e-9, 0.03, 0.1, 0.2, 0.5, 1.0, 1e40]),
    st.integers(3, 1500),
)
def test_the_histogram_is_exact(kind, length, dimension, delay, radius, max_period):
    x = series(kind, length, seed=delay)
    options = {"dimension": dimension, "delay": delay, "radius": radius, "max_period": max_period}
    expected = oracle.recurrence_histogram(x, **options)
    np.testing.assert_array_equal(fv.recurrence_histogram(x, **options), expected)


@pytest.mark.parametrize(("length", "max_period"), [(12_439, 1000), (21_000, 300), (14_000, 9000)])
def test_the_histogram_is_exact_on_a_long_voice(length, max_period):
    x = vowel(1, Voice(jitter_pct=2, hnr_db=10), sample_rate=25_000).samples[:length].astype(float)
    x /= np.abs(x).max()
    expected = oracle.recurrence_histogram(x, max_period=max_period)
    np.testing.assert_array_equal(fv.recurrence_histogram(x, max_period=max_period), expected)


@pytest.mark.parametrize("click", [0, 1e4, 1e9])
def test_the_histogram_is_exact_where_points_seldom_leave(click):
    x = vowel(1, Voice(shimmer_pct=5), sample_rate=25_000).samples[:14_000].astype(float)
    x *= np.geomspace(0.04, 0.15, len(x)) / np.abs(x).max()
    x[0] += click
    np.testing.assert_array_equal(fv.recurrence_histogram(x), oracle.recurrence_histogram(x))


def test_a_periodic_series_has_one_period_and_no_entropy():
    x = np.tile(np.arange(137), 10)
    assert np.flatnonzero(fv.recurrence_histogram(x)).tolist() == [137]
    assert fv.rpde(x) == 0
    assert fv.rpde(x, max_period=138) == 0
    assert math.isnan(fv.rpde(x, max_period=137))


def test_a_distance_of_exactly_the_radius_is_a_return():
    assert fv.recurrence_histogram([0, 5, 1], dimension=1, radius=1)[2] == 1


@pytest.mark.parametrize("x", [[], np.ones(100), np.ones(5000), np.arange(5000)])
def test_no_returns_give_nan(x):
    assert math.isnan(fv.rpde(x))


@settings(max_examples=60)
@given(
    st.sampled_from(["noise", "walk", "tone", "offset"]),
    st.lists(st.integers(3, 40) | st.integers(3, 3000), min_size=1, max_size=5),
    st.sampled_from([1, 1, 2, 4, 10, 37, 64]),
    st.integers(0, 9000),
)
def test_the_fluctuation_curve_matches_the_definition(kind, multiples, divisor, spare):
    scales = [divisor * multiple for multiple in multiples] + [divisor] * (divisor > 2)
    x = series(kind, max(scales) + spare)
    expected = oracle.fluctuation_curve([x], scales)
    np.testing.assert_allclose(fv.fluctuation_curve(x, scales=scales), expected, rtol=1e-9)


def test_dfa_recovers_known_exponents():
    noise = np.random.default_rng(0).standard_normal(300_000)
    assert fv.dfa(noise) == pytest.approx(0.5, abs=0.01)
    assert fv.dfa(noise.cumsum()) == pytest.approx(1.5, abs=0.03)
    assert fv.dfa(np.arange(2_000_000)) == pytest.approx(2, abs=0.001)
    assert fv.dfa(1e-9 * noise + 1e-3) == pytest.approx(fv.dfa(noise), abs=1e-8)
    assert math.isnan(fv.dfa(np.full(1001, 0.1)))


def test_any_real_array_is_taken_as_given():
    x = np.random.default_rng(0).integers(-100, 100, 4000).astype(float)
    frozen = x.copy()
    frozen.flags.writeable = False
    for form in x.astype(np.int16), x.astype(">f4"), x.tolist(), np.repeat(x, 2)[::2], frozen:
        assert fv.rpde(form, radius=40) == fv.rpde(x, radius=40)
        assert fv.dfa(form, scales=np.array([8.0, 16.0])) == fv.dfa(x, scales=(8, 16))


@pytest.mark.parametrize(
    ("function", "x", "options", "cause"),
    [
        ("rpde", np.zeros((9, 2)), {}, "shape"),
        ("rpde", [0, np.nan], {}, r"x\[1\] is nan"),
        ("dfa", [0, 1, -np.inf], {}, r"x\[2\] is -inf"),
        ("dfa", [1j], {}, "real numbers"),
        ("rpde", [0], {"dimension": 0}, "dimension=0"),
        ("rpde", [0], {"delay": 1.5}, "delay=1.5"),
        ("rpde", [0], {"delay": 10**7}, "delay=10000000"),
        ("rpde", [0], {"radius": 0}, "radius=0"),
        ("rpde", [0], {"radius": np.nan}, "radius=nan"),
        ("rpde", [0], {"max_period": 10**12}, "max_period="),
        ("dfa", np.zeros(100), {}, "too few for a window of 190"),
        ("dfa", np.zeros(100), {"scales": 8}, "window lengths"),
        ("dfa", np.zeros(100), {"scales": []}, "window lengths"),
        ("dfa", np.zeros(100), {"scales": range(3, 10**12)}, "window lengths"),
        ("dfa", np.zeros(100), {"scales": [2, 8]}, "scale=2"),
        ("dfa", np.zeros(100), {"scales": [8, 8]}, "two different"),
    ],
)
def test_bad_input_is_refused_by_name(function, x, options, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(fv, function)(x, **options)


def test_values_match_those_of_littles_code(data):
    with (data / "little_reference.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert rows
    for row in rows:
        x = soundfile.read(data / row["path"], start=int(row["start"]), stop=int(row["stop"]))[0]
        x -= x.mean()
        x /= np.abs(x).max()
        options = {
            name: float(row[name]) for name in ("dimension", "delay", "radius", "max_period")
        }
        assert fv.recurrence_histogram(x, **options).sum() == int(row["returns"])
        assert fv.rpde(x, **options) == pytest.approx(float(row["rpde"]), abs=1e-8)
        alpha = fv.dfa(x, scales=map(int, row["scales"].split()))
        assert alpha == pytest.approx(float(row["dfa_alpha"]), abs=1e-8)
