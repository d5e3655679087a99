import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import signal

from fastvoice import simulate
from fastvoice.dsp.spectral import auditory
from fastvoice.dsp.spectral._lpc import lowest_formants
from fastvoice.dsp.spectral._spectra import taper_frames, weigh_power
from fastvoice.dsp.spectral.formants import LENGTH, formant_analyser
from fastvoice.dsp.spectral.spectra import FilterBank, emphasise, hann
from tests.oracles import articulation as naive

seeds = st.integers(0, 2**32 - 1)


@settings(max_examples=30)
@given(seeds, st.integers(1, 64), st.integers(0, 140))
def test_filter_bank_weighs_the_power_spectrum(seed, sixteens, count):
    rng = np.random.default_rng(seed)
    length = 16 * sixteens
    samples = (3 + rng.standard_normal(2000)).astype(np.float32)
    starts = rng.integers(0, 2001 - length, count)
    weights = rng.random((5, length // 2 + 1)) * (rng.random((5, length // 2 + 1)) < 0.5)
    spectra = [naive.power_spectrum(samples[at : at + length], hann(length)) for at in starts]
    expected = np.reshape(spectra, (count, length // 2 + 1)) @ weights.T
    found = FilterBank(hann(length), weights)(samples, starts)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-7)


@settings(max_examples=40)
@given(seeds, st.integers(1, 16), st.integers(1, 70))
@example(303578, 16, 16)  # A guess is thrown far out.
def test_formant_kernel_finds_the_lowest_poles(seed, order, count):
    rng = np.random.default_rng(seed)
    frames = [signal.lfilter(rng.normal(size=6), 1, rng.normal(size=200)) for _ in range(count)]
    lags = np.array([np.correlate(x, x, "full")[199 : 200 + order] for x in frames])
    found = np.empty((count, 6))
    lowest_formants(lags, 5500, 50, found)
    np.testing.assert_allclose(found, [naive.lowest_poles(row, 5500) for row in lags], atol=0.1)


def test_silence_has_no_formants_and_spoils_no_neighbour():
    samples = np.concatenate([np.full(LENGTH + 1, 0.25, np.float32), simulate.vowel(0.2).samples])
    samples, analyser = emphasise(samples), formant_analyser(5500.0)
    found = analyser(samples, np.array([1, 2000]))
    assert np.isnan(found[0]).all()
    np.testing.assert_allclose(found[1], analyser(samples, np.array([2000]))[0], atol=0.01)


@pytest.mark.parametrize("ceiling", [5000, 5500, 6330])
def test_formants_match_linear_prediction_in_the_time_domain(ceiling):
    take = simulate.speech(3, simulate.Voice(hnr_db=25, aspirated=True), seed=2, snr_db=70)
    centres = (take.voiced_spans.mean(axis=1) * 16000).astype(np.intp)
    found = formant_analyser(ceiling)(emphasise(take.samples), centres - LENGTH // 2)
    expected = [naive.formants(take.samples, centre, ceiling) for centre in centres]
    np.testing.assert_allclose(found[:, :3], np.array(expected)[:, :3], rtol=0.002)
    np.testing.assert_allclose(found[:, 3:], np.array(expected)[:, 3:], rtol=0.05)


@pytest.mark.parametrize("snr_db", [20, np.inf])
def test_bark_energies_and_mfccs_match_their_definitions(snr_db):
    take = simulate.speech(1.5, snr_db=snr_db)
    borders = (take.voiced_spans.ravel()[:4] * 16000).astype(np.intp)
    energies, cepstra = auditory.describe_borders(take.samples, borders)
    for index, limits in enumerate(auditory.MEL_RANGES_HZ):
        expected = [naive.transition(take.samples, border, limits) for border in borders]
        np.testing.assert_allclose(energies, [pair[0] for pair in expected], atol=0.01)
        np.testing.assert_allclose(cepstra[:, :, index], [pair[1] for pair in expected], atol=0.01)


def test_a_tone_puts_its_power_in_its_bark_band():
    tone = (0.1 * np.sin(2 * np.pi * 1000 * np.arange(1280) / 16000)).astype(np.float32)
    energies, _ = auditory.describe_borders(tone, np.array([640]))
    np.testing.assert_allclose(energies[0, :, 8], 10 * np.log10(0.005), atol=0.01)
    assert np.delete(energies, 8, axis=2).max() < -100


def test_a_border_in_digital_silence_is_missing():
    energies, cepstra = auditory.describe_borders(np.zeros(1280, np.float32), np.array([640]))
    assert np.isnan(energies).all() and np.isnan(cepstra).all()


@given(seeds, st.integers(1, 70), st.sampled_from([None, 0, 1]))
def test_frames_lose_their_weighted_mean(seed, length, weight):
    samples, window = np.random.default_rng(seed).random(200, np.float32), hann(length)
    weights = None if weight is None else np.full(length, weight, np.float32)
    found = np.empty((1, length), np.float32)
    taper_frames(samples, np.array([7]), window.astype(np.float32), found, weights)
    frame = samples[7 : 7 + length]
    mean = {None: np.average(frame, weights=window), 0: 0, 1: frame.mean()}[weight]
    np.testing.assert_allclose(found[0], (frame - mean) * window, atol=1e-6)


def test_kernels_refuse_shapes_that_would_leave_their_arrays():
    samples, window = np.zeros(100, np.float32), np.ones(32, np.float32)
    for start in (-1, 69):
        with pytest.raises(ValueError, match="leaves the samples"):
            taper_frames(samples, np.array([start]), window, np.empty((1, 32), np.float32))
    with pytest.raises(ValueError, match="reach leaves"):
        weigh_power(samples[None], np.ones((1, 9)), np.array([[0, 10]]), np.empty((1, 1)))
    with pytest.raises(ValueError, match="2 to 19 columns"):
        lowest_formants(np.ones((1, 20)), 5500, 50, np.empty((1, 6)))
