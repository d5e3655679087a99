import numpy as np
import pytest
from scipy import linalg, signal

from fastvoice import simulate
from fastvoice.dsp.scene._whitening import WIDTH, whitened


def naive(window):
    centred = window - window.mean(dtype=float)
    tapered = centred * np.hanning(len(window))
    lags = np.array([tapered[lag:] @ tapered[: len(window) - lag] for lag in range(19)])
    lags[0] *= 1 + 1e-7
    inverse = [1, *-linalg.solve_toeplitz(lags[:-1], lags[1:])]
    return signal.convolve(centred, np.convolve(inverse, np.hanning(11)), "valid")


@pytest.mark.parametrize("gain", [1e-6, 1, 1e4])
def test_what_is_left_is_that_of_the_normal_equations(gain):
    samples = gain * (simulate.vowel(4, simulate.Voice(hnr_db=20)).samples + 0.1)
    windows = np.split(samples[: 33 * WIDTH].astype(np.float32), 33)
    rows, middle = whitened(windows)
    for window, row in zip(windows, rows, strict=True):
        expected = naive(window)
        assert middle == len(expected) // 2
        np.testing.assert_allclose(row[: len(expected)], expected, atol=1e-3 * expected.std())


def test_digital_silence_leaves_nothing():
    assert not whitened([np.zeros(WIDTH, dtype=np.float32)])[0].any()


def test_a_window_of_another_length_is_refused():
    with pytest.raises(ValueError, match="1600 samples"):
        whitened([np.zeros(WIDTH - 1, dtype=np.float32)])
