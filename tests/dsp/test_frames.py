from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.dsp._frames import DOUBTED, HUM, KIND, SILENCE, runs, tally
from fastvoice.dsp.conditions._quiet import highest_power, quiet_frames
from fastvoice.dsp.frames import Frames


def random_frames(seed, count):
    rng = np.random.default_rng(seed)
    kinds = rng.integers(-2, 3, count).repeat(rng.integers(1, 12, count))
    values = rng.random((len(kinds), 4), dtype=np.float32)
    values[:, KIND] = kinds
    values[rng.random(len(kinds)) < 0.5, 0] = np.nan
    return Frames(0, values)


@given(st.lists(st.booleans()), st.sampled_from([1, 2, -1]))
def test_runs_are_those_of_groupby(marks, step):
    mask = np.array(marks, dtype=bool)[::step]
    groups = [list(places) for on, places in groupby(range(len(mask)), mask.__getitem__) if on]
    assert runs(mask).tolist() == [[places[0], places[-1] + 1] for places in groups]


@given(st.integers(0, 99), st.integers(0, 30))
def test_the_tally_counts_the_frames_masks(seed, count):
    frames = random_frames(seed, count)
    expected = (
        frames.voiced.sum(),
        frames.power[frames.voiced].sum(),
        frames.speech.sum(),
        (frames.values[:, KIND] == DOUBTED).sum(),
        frames.excluded.sum(),
    )
    assert tally(frames.values) == pytest.approx(expected)
    assert highest_power(frames.values) == frames.power.max(initial=0)


@given(st.integers(0, 99), st.integers(0, 30))
def test_a_quiet_frame_has_three_quiet_ones_either_side(seed, count):
    frames = random_frames(seed, count)
    quiet = np.isin(frames.values[:, KIND], (SILENCE, HUM)) & (frames.power > 0.05)
    expected = [i for i in range(3, len(quiet) - 3) if quiet[i - 3 : i + 4].all()]
    found, powers = quiet_frames(frames.values, 0.05)
    assert found.tolist() == expected
    np.testing.assert_array_equal(powers, frames.power[expected])
