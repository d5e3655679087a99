import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.dsp.frames import HOP, RATE
from fastvoice.dsp.glottal._cycles import MARGIN
from fastvoice.dsp.glottal._steady import centre, inner_frames, rough_runs


def tone(hz, frames):
    return np.sin(2 * np.pi * hz / RATE * np.arange(frames * HOP + 2 * MARGIN)).astype(np.float32)


def is_click(samples, frame):
    def sharpness(at):
        middle = MARGIN + at * HOP
        return np.square(np.diff(samples[middle - 81 : middle + 81].astype(float), 2)).sum()

    return sharpness(frame) > 6 * max(sharpness(frame + shift) for shift in (-3, -2, 2, 3))


@given(st.integers(0, 999), st.integers(1, 60), st.booleans(), st.booleans())
def test_inner_frames_have_two_good_ones_either_side(seed, count, resumes, continues):
    rng, samples = np.random.default_rng(seed), tone(200, count)
    samples[rng.integers(0, len(samples), 2)] += 1
    voice = rng.random(count) < 0.93
    around = [resumes, resumes, *voice, continues, continues]
    good = [on and not is_click(samples, frame) for frame, on in enumerate(around, -2)]
    expected = [all(good[frame : frame + 5]) for frame in range(count)]
    assert inner_frames(samples, MARGIN, voice, resumes, continues).tolist() == expected


@pytest.mark.parametrize(
    ("hz", "length", "power", "is_rough"),
    [
        (2000, 10, 0.04, True),
        (2400, 10, 0.04, False),
        (500, 9, 1, False),
        (500, 29, 0.02, False),
        (500, 30, 0.003, True),
        (500, 30, 0.001, False),
    ],
)
def test_a_rough_stretch_is_dull_and_loud_enough_for_its_length(hz, length, power, is_rough):
    rows = np.full((50, 4), (100, 1, 1, 1), dtype=np.float32)
    rows[5 : 5 + length] = np.nan, 0, power, 1
    assert rough_runs(tone(hz, 50), MARGIN, rows, 1.0) == [(5, 5 + length)] * is_rough


@given(st.lists(st.booleans(), max_size=9), st.integers(0, 300))
def test_centring_takes_the_mean_of_the_heard_hops(marks, origin):
    heard = np.array(marks, dtype=bool)
    x = np.random.default_rng(origin).normal(3, 1, 2000).astype(np.float32)
    hops = x[origin:][: len(heard) * HOP].reshape(-1, HOP)[heard]
    centre(x, origin, heard, 0.5, found := np.empty_like(x))
    np.testing.assert_allclose(found, (x - hops.sum() / max(hops.size, 1)) / 2, atol=1e-5)


def test_kernels_refuse_frames_that_leave_the_samples():
    x, marks = tone(200, 3), np.ones(4, dtype=bool)
    with pytest.raises(ValueError, match="do not cover"):
        inner_frames(x, MARGIN, marks, False, False)
    with pytest.raises(ValueError, match="do not cover"):
        rough_runs(x, MARGIN, np.ones((4, 4), dtype=np.float32), 1.0)
    with pytest.raises(ValueError, match="do not fit"):
        centre(x, len(x) - HOP, marks, 1.0, np.empty_like(x))
