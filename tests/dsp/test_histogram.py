import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.dsp.histogram import Histogram


@given(st.lists(st.sampled_from([0, 1, 7, 20_000, 40_000]), max_size=4), st.integers(1, 5000))
def test_ranks_are_those_of_a_sort_at_any_time(sizes, spread):
    rng, histogram, parts = np.random.default_rng(spread), Histogram(), []
    for size in 1, *sizes:
        parts.append(rng.integers(-spread, spread, size, dtype=np.int32))
        histogram.add(parts[-1])
        ranks = [0, histogram.count // 3, histogram.count - 1]
        np.testing.assert_array_equal(histogram.at(ranks), np.sort(np.concatenate(parts))[ranks])
