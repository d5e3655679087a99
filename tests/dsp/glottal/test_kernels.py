import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice import simulate
from fastvoice.dsp.glottal._correlation import periodicity
from fastvoice.dsp.glottal._cycles import MARGIN, mark_cycles
from fastvoice.dsp.glottal._perturbation import TERMS, cycle_terms
from fastvoice.dsp.glottal.cepstrum import CepstralPeaks
from fastvoice.dsp.glottal.steady import SteadyVoice
from tests.oracles import voice_quality as oracle
from tests.oracles.vowels import vowel

seeds = st.integers(0, 2**32 - 1)


def rough(f0, seed=0, **changes):
    made = vowel("rosenberg", f0, jitter=1, shimmer=5, hnr=30, seconds=0.4, seed=seed, **changes)
    return made.samples.astype(np.float32)


def marks_of(x, expected_period):
    frames = (len(x) - 2 * MARGIN) // 160
    return mark_cycles(x, np.full(frames, expected_period), np.array([[0, frames]]), 160)


@pytest.mark.parametrize("f0", [62, 97, 140, 233, 480])
def test_cycles_match_the_oracle(f0):
    x, period = rough(f0), 16_000 / f0
    *rows, end = marks_of(x, period)
    assert np.isnan(end).all()
    assert len(rows) == pytest.approx(0.27 * f0, abs=2)
    x, reach = x.astype(float), 0.17 * period
    for time, lag, amplitude, next_amplitude in rows:
        mark = MARGIN + int(time)
        window = mark - round(0.46 * period), round(0.95 * period)
        expected, _ = oracle.best_match(x, *window, int(0.8 * period), int(1.25 * period) + 1)
        assert lag == pytest.approx(expected, abs=0.005)
        assert amplitude == pytest.approx(oracle.hann_rms(x, mark, reach), rel=1e-3)
        assert next_amplitude == pytest.approx(oracle.hann_rms(x, mark + lag, reach), rel=1e-3)


@pytest.mark.parametrize("error", [0.85, 0.93, 1.07, 1.2])
def test_cycles_survive_an_error_in_the_expected_period(error):
    x = vowel("damped", 130, jitter=1, seconds=0.6).samples.astype(np.float32)
    right, found = (marks_of(x, 16_000 / 130 * factor)[:-1] for factor in (1, error))
    _, i, j = np.intersect1d(right[:, 0], found[:, 0], return_indices=True)
    assert len(i) >= len(right) - 2
    np.testing.assert_allclose(found[j, 1], right[i, 1], rtol=5e-4)


def test_cycles_of_two_shapes_are_timed_in_pairs_but_two_lengths_are_not():
    phase = 2 * np.pi * np.arange(8000) / 80.3
    two_shapes = np.cos(phase) + 0.3 * np.cos(2 * phase) + 0.2 * np.sin(1.5 * phase)
    periods = marks_of(two_shapes.astype(np.float32), 80.3)[:-1, 1]
    np.testing.assert_allclose(periods, 80.3, atol=0.02)

    pulses = np.zeros(8000)
    pulses[::160] = pulses[78::160] = 1
    ring = np.exp(-np.arange(70) / 10) * np.sin(np.arange(70) / 3)
    periods = marks_of(np.convolve(pulses, ring).astype(np.float32), 80.0)[:-1, 1]
    np.testing.assert_allclose(np.abs(np.diff(periods)), 4, atol=0.05)


@given(
    seeds,
    st.lists(st.floats(0, 600) | st.floats(), min_size=1, max_size=40),
    st.sampled_from([0, 1e-30, 1, 1e30]),
    st.integers(0, 6),
)
def test_any_signal_and_contour_give_ordered_marks_within_the_run(seed, periods, gain, spikiness):
    noise = np.random.default_rng(seed).uniform(-1, 1, len(periods) * 160 + 2 * MARGIN)
    x = (gain * noise ** (2 * spikiness + 1)).astype(np.float32)
    marks = mark_cycles(x, np.array(periods), np.array([[0, len(periods)]]), 160)[:-1]
    assert np.all(np.diff(marks[:, 0]) > 0)
    assert np.all((marks[:, 0] >= 0) & (marks[:, 0] < len(periods) * 160))
    assert not np.any(marks[:, 1] <= 0)


@pytest.mark.parametrize("f0", [62, 140, 480])
@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_periodicity_matches_the_oracle(f0, rate):
    x, width, lag = rough(f0, rate=rate), rate // 60, round(rate / f0)
    centres = np.arange(5, 35, 6) * rate // 100
    found = periodicity(x, centres, np.full(len(centres), rate / f0), width)
    slack = min(max(lag // 25, width // 38), lag // 4)
    for centre, r in zip(centres, found, strict=True):
        start = centre - (width + lag) // 2
        centred = x - x[start : start + width + lag + slack + 40].mean(dtype=float)
        expected = oracle.best_match(centred, start, width, lag - slack, lag + slack)[1]
        assert r == pytest.approx(expected, abs=1e-4)


@given(seeds, st.integers(0, 3000), st.integers(1, 20_000), st.floats(0, 4000) | st.floats())
def test_periodicity_is_a_correlation_or_nan(seed, length, width, period):
    x = np.random.default_rng(seed).standard_normal(length).astype(np.float32)
    centres = np.arange(-500, length + 500, 250)
    r = periodicity(x, centres, np.full(len(centres), period), width)
    assert np.isnan(r[(centres < width // 2) | (centres > length - width // 2)]).all()
    assert not np.any(np.abs(r) > 1.1)


@given(seeds, st.integers(0, 60), st.floats(0, 0.3))
def test_terms_match_the_oracle(seed, count, spread):
    rng = np.random.default_rng(seed)
    periods, amplitudes = np.exp(spread * rng.standard_normal((2, count + 1)))
    periods[:-1][rng.random(count) < 0.05] = np.nan
    terms = cycle_terms(periods[:-1], amplitudes[:-1], amplitudes[1:], 1.3, 1.6)
    found = {name: row[~np.isnan(row)] for name, row in zip(TERMS, terms.T, strict=True)}
    chains = np.split(amplitudes, np.flatnonzero(np.isnan(periods)) + 1)
    for name, points in (("jitter", 2), ("rap", 3), ("ppq5", 5)):
        expected = oracle.departures(periods[:-1], points, 1.3)
        np.testing.assert_allclose(found[name], expected, atol=1e-12)
    for name, points in (("shimmer", 2), ("apq3", 3), ("apq5", 5), ("apq11", 11)):
        expected = np.concatenate([oracle.departures(chain, points, 1.6) for chain in chains])
        np.testing.assert_allclose(found[name], expected, atol=1e-12)
    steps = np.abs(np.concatenate([np.diff(20 * np.log10(chain)) for chain in chains]))
    np.testing.assert_allclose(found["shimmer_db"], steps[steps <= 20 * np.log10(1.6)], atol=1e-9)


@pytest.mark.parametrize("f0", [70, 150, 320])
def test_cepstral_prominence_matches_the_oracle(f0):
    x = 1e4 * np.tile(rough(f0), 2)  # So loud that the dither does not show.
    frames = np.arange(40)  # More than are transformed at once.
    found = CepstralPeaks(SteadyVoice(x, 1.0, np.full(40, np.nan), frames < 0, frames < 0)).at(
        frames
    )
    expected = [oracle.cepstral_prominence(x.astype(float), MARGIN + 160 * i) for i in frames]
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_kernels_refuse_what_would_leave_their_arrays():
    x, periods = np.zeros(2 * MARGIN + 320, np.float32), np.full(2, 100.0)
    with pytest.raises(ValueError, match="do not cover"):
        mark_cycles(x[1:], periods, np.array([[0, 2]]), 160)
    with pytest.raises(ValueError, match="outside the frames"):
        mark_cycles(x, periods, np.array([[0, 3]]), 160)
    with pytest.raises(ValueError, match="needs a period"):
        periodicity(x, np.array([500]), periods, 100)
    with pytest.raises(ValueError, match="two amplitudes"):
        cycle_terms(periods, periods[:1], periods, 1.3, 1.6)


@pytest.mark.parametrize("hnr_db", [3, 8, 20])
def test_stopping_at_enough_leaves_each_correlation_on_its_side_of_it(hnr_db):
    x = simulate.vowel(2, simulate.Voice(120, jitter_pct=2, hnr_db=hnr_db)).samples
    centres = np.arange(2000, 30_000, 160)
    periods = np.random.default_rng(0).uniform(260, 274, len(centres))
    full, early = (periodicity(x, centres, periods, 800, enough) for enough in (np.inf, 0.35))
    assert (early < full - 0.01).any()
    assert (early <= full + 1e-3).all()
    np.testing.assert_array_equal(early < 0.35, full < 0.35)
