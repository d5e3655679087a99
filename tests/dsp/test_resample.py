import tracemalloc

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.dsp.resample import follower
from fastvoice.dsp.tape import Tape, Tapes

RATES = [4000, 8000, 11_025, 16_000, 22_050, 24_000, 44_100, 44_101, 48_000, 192_000]
WANTED = [10_000, 16_000, 25_000]


def resampled(chunks, rate_in, rate_out, room=None):
    """Read each part as soon as it can be, and let go of what came before."""
    if rate_in == rate_out:
        return np.concatenate(chunks)
    source, parts = Tape(rate_in), []
    tape = follower(source, rate_out, room)
    for place, chunk in enumerate(chunks, 1):
        start = tape.length
        source.append(chunk)
        tape.catch_up(last=place == len(chunks))
        parts.append(tape.read(start, tape.length).copy())
        Tapes(source, source, {rate_out: tape}).release(tape.length * 100 // rate_out)
    return np.concatenate(parts)


def tone(hz, rate):
    return np.cos(2 * np.pi * hz * np.arange(rate // 5) / rate).astype(np.float32)


@pytest.mark.parametrize("rate_out", WANTED)
@pytest.mark.parametrize("rate_in", RATES)
def test_a_tone_keeps_its_level_and_its_phase(rate_in, rate_out):
    inner = slice(rate_out // 25, -rate_out // 25)
    for share in (0, 0.05, 0.42):
        hz = share * min(rate_in, rate_out)
        found = resampled([tone(hz, rate_in)], rate_in, rate_out)
        np.testing.assert_allclose(found[inner], tone(hz, rate_out)[inner], atol=1e-3)


@pytest.mark.parametrize(("rate_out", "share"), [(10_000, 0.5), (16_000, 0.5), (25_000, 0.53)])
@pytest.mark.parametrize("rate_in", [44_100, 48_000])
def test_what_the_new_rate_cannot_hold_is_removed(rate_in, rate_out, share):
    for hz in np.linspace(share * rate_out, rate_in / 2, 9):
        found = resampled([tone(hz, rate_in)], rate_in, rate_out)
        assert np.abs(found[500:-500]).max() < 2e-4


@given(
    st.sampled_from(RATES),
    st.sampled_from(WANTED),
    st.lists(st.integers(0, 3000), min_size=1, max_size=6),
)
def test_chunking_changes_nothing(rate_in, rate_out, sizes):
    samples = np.random.default_rng(0).standard_normal(sum(sizes)).astype(np.float32)
    whole = resampled([samples], rate_in, rate_out)
    chunks = np.split(samples, np.cumsum(sizes))
    np.testing.assert_array_equal(resampled(chunks, rate_in, rate_out), whole)
    np.testing.assert_array_equal(resampled(chunks, rate_in, rate_out, np.empty(9, "f4")), whole)
    assert abs(len(whole) - len(samples) * rate_out / rate_in) <= 0.5


@given(st.sampled_from(RATES), st.integers(-300, 5300), st.integers(0, 900))
def test_any_part_can_be_read_alone(rate_in, start, count):
    samples = np.random.default_rng(0).standard_normal(rate_in // 5).astype(np.float32)
    source = Tape(rate_in)
    source.append(samples)
    tape = follower(source, 25_000)
    tape.catch_up(last=True)
    whole = np.pad(resampled([samples], rate_in, 25_000), (300, 1200))
    for at in start, max(start - 70, -300), min(start + 70, 5300), -300:
        np.testing.assert_array_equal(tape.read(at, at + count), whole[300 + at :][:count])


@pytest.mark.parametrize(
    ("rate_in", "rate_out"), [(383_984, 16_000), (48_000, 100), (4001, 25_000)]
)
def test_no_pair_of_rates_needs_a_vast_filter(rate_in, rate_out):
    tracemalloc.start()
    try:
        follower(Tape(rate_in), rate_out)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_noise_comes_out_as_from_soxr():
    noise = np.random.default_rng(1).standard_normal(7000).astype(np.float32)
    samples = soxr.resample(noise, 14_000, 44_100)
    found = resampled([samples], 44_100, 16_000)
    np.testing.assert_allclose(
        found[99:-99], soxr.resample(samples, 44_100, 16_000)[99:-99], 0, 1e-3
    )
