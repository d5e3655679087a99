import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.dsp._contours import swings
from fastvoice.dsp._frames import runs
from fastvoice.dsp.contours import HELD, Contour, RunLengths, Smoother
from tests.oracles import egemaps as oracle

SEEDS, LENGTHS = st.integers(0, 9999), st.integers(1, 200)


def in_parts(x, rng):
    """Give each part of the last axis, and whether it is the last."""
    cuts = np.unique(rng.integers(1, x.shape[-1] + 1, 4))
    parts = np.split(x, cuts[cuts < x.shape[-1]], axis=-1)
    return [(part, part is parts[-1]) for part in parts]


@given(SEEDS, LENGTHS)
def test_smoothing_is_a_mean_of_three_across_parts(seed, length):
    rng, smoother = np.random.default_rng(seed), Smoother(2)
    x = np.where(rng.random((2, length)) < 0.3, np.nan, rng.random((2, length)))
    found = np.hstack([smoother.push(part, last=last) for part, last in in_parts(x, rng)])
    table = pd.DataFrame(x.T)
    expected = table.rolling(3, center=True, min_periods=1).mean().where(table.notna())
    np.testing.assert_allclose(found.T, expected)


@given(SEEDS, LENGTHS, LENGTHS, st.floats(0, 4))
def test_swings_are_those_left_when_the_small_ones_go(seed, first, second, least):
    rng = np.random.default_rng(seed)
    pieces = [rng.standard_normal(length).cumsum() for length in (first, second)]
    rises, falls = swings(np.concatenate([pieces[0], [np.nan], pieces[1]]), least).T
    expected = [slope for piece in pieces for slope in oracle.swings(piece, least)]
    np.testing.assert_allclose(np.where(rises > 0, rises, -falls), expected)


@given(SEEDS, st.sampled_from([1, 2, 50, 3 * HELD]), st.sampled_from([1e-9, 1, 1e9]))
def test_percentiles_are_right_at_any_scale_and_length(seed, length, scale):
    rng, contour = np.random.default_rng(seed), Contour()
    x = scale * rng.lognormal(0, 2, length) * (rng.random(length) > 0.1)
    for part, _ in in_parts(np.append(x, np.nan), rng):
        contour.add(part)
    shares = [0, 0.2, 0.5, 0.8, 1]
    np.testing.assert_allclose(contour.percentiles.at(shares), np.quantile(x, shares), rtol=2.5e-4)


def test_a_long_sawtooth_has_its_slopes_and_peaks():
    tooth, contour = np.interp(range(25), [0, 5, 25], [1, 2, 1]), Contour()
    for _ in range(100):
        contour.add(np.tile(tooth, 40))
    assert contour.slopes() == pytest.approx([20, 0, 5, 0], abs=1e-6)
    assert contour.rises() == 4000


def test_a_leap_is_no_slope():
    contour = Contour(leap=2)
    contour.add(np.concatenate([np.arange(10.0), np.arange(20.0, 30)]))
    assert contour.slopes()[:2] == [100, 0]


def test_no_values_give_nan():
    contour = Contour()
    contour.add(np.full(3, np.nan))
    assert np.isnan([*contour.percentiles.at([0.5]), *contour.slopes()]).all()


@given(SEEDS, LENGTHS)
def test_runs_are_joined_across_parts(seed, length):
    rng, found = np.random.default_rng(seed), RunLengths()
    mask = np.append(rng.random(length) < 0.9, True)
    for part, last in in_parts(mask, rng):
        found.add(part, last=last)
    seconds = np.diff(runs(mask)) / 100
    assert found.seconds.count[0] == len(seconds)
    assert found.seconds.mean_and_sd()[0] == pytest.approx(seconds.mean())
