"""The exact histogram of first return times in a delay embedding.

Most of the later points that a plain search measures are nowhere near. So the samples are
rounded to levels, and an index holds one row of bits per level and axis: the points whose
coordinate on that axis is within a radius of that level. Joining the rows of a point's own levels
rules out 256 later points at a time, and only those that remain are measured.

The index cannot tell when a point has left, so the first lags are all measured, for a group of
points at a time. After that every step runs over a list of the points still waiting, without
a branch that depends on the signal.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import from_dtype, int32, int64, types, uint32, uint64
from numpy.typing import NDArray

from fastvoice.kernels.jit import compile_kernel
from fastvoice.kernels.lanes import (
    GROUP,
    LAGS,
    SCAN,
    WINDOW,
    codes_within,
    count_bits,
    first_near,
    first_shared_byte,
    group_near,
)

# Levels wrap round, so the index needs no range and an outlier cannot coarsen it.
LEVELS = 32
LEVELS_PER_RADIUS = 4
CODE_STEP = 256 // LEVELS
AXES = 4  # Axes in the index. An embedding with fewer repeats its last.
SLAB = 8192  # Points served by one index, and listed at once: they stay in the cache.
TALLIES = 4  # Neighbours share a return time, and would queue to add to a single tally.
PADDING = 64 + GROUP + LAGS + WINDOW  # Vectors reach this far past the last sample.


def count_returns(
    series: NDArray[np.floating],
    dimension: int,
    delay: int,
    radius: float,
    counts: NDArray[np.int64],
) -> None:
    """Add one to `counts[T]` for each point that first returns after `T < len(counts)` samples.

    Distances are summed axis by axis in the series' own type. A series must be finite.
    """
    span = (dimension - 1) * delay
    points = len(series) - span
    if points < 3:
        return
    periods = min(len(counts), points)
    slabs = max(round(points / max(SLAB, periods + span)), 1)
    sources = -(-points // slabs)
    samples = min(sources + periods, points) + span + PADDING
    # An odd number of cache lines to a row spreads the rows over the cache.
    index = np.empty((AXES, LEVELS * 8 * ((samples + 8 * SCAN) // 512 + 1 | 1)), dtype=np.uint64)
    scratch = (
        np.empty(samples, dtype=series.dtype),
        np.empty(samples, dtype=np.uint8),
        *(np.empty(samples, dtype=np.uint32) for _ in range(4)),
        index,
        index.reshape(-1).view(np.uint8),
        np.zeros(periods * TALLIES, dtype=np.uint32),
    )
    search = _search(series.dtype, dimension)
    for start in range(0, points, sources):
        slab = series[start : start + sources + periods + span]
        search(slab, min(sources, points - start), delay, radius, counts[:periods], *scratch)


@cache
def _search(dtype: np.dtype, dimension: int) -> Callable[..., None]:
    real = dtype.type

    # Indices are unsigned throughout, or Numba would test each one for a negative value.
    def search(  # type: ignore[no-untyped-def]
        slab, sources, delay, radius, counts, x, codes, rows, who, where, found, index, bits, tally
    ):
        ball = (dimension, delay, real(radius * radius))
        points, periods = len(slab) - (dimension - 1) * delay, len(counts)
        words = index.shape[1] // LEVELS
        shifts = (
            0,
            min(1, dimension - 1) * delay,
            min(2, dimension - 1) * delay,
            min(3, dimension - 1) * delay,
        )

        # Levels a little wider than their share of the radius leave room for rounding.
        origin, scale = np.float64(slab[0]), 0.999 * LEVELS_PER_RADIUS / radius
        for j in range(len(slab)):
            x[j] = slab[j]
            level = int32(min(max((slab[j] - origin) * scale, -1e9), 1e9) + 1e9) & (LEVELS - 1)
            codes[j] = level * CODE_STEP
            rows[j] = uint32(level) * uint32(8 * words)
        for j in range(len(slab), len(slab) + PADDING):
            x[uint64(j)] = np.nan  # Near to nothing.

        first_axis = index[0]
        for word in range((len(slab) + 63) // 64):
            for level in range(LEVELS):
                low, width = level - LEVELS_PER_RADIUS, 2 * LEVELS_PER_RADIUS
                marks = codes_within(codes, 64 * word, low * CODE_STEP, width * CODE_STEP)
                first_axis[uint64(level * words + word)] = marks
        for axis in range(1, AXES):
            ahead, copy = first_axis[shifts[axis] >> 6 :], index[axis]
            shift = uint64(shifts[axis] & 63)
            for j in range(len(ahead) - 1):
                copy[j] = ahead[j] >> shift | ahead[j + 1] << uint64(1) << uint64(63 - shift)

        for group in range(0, sources, GROUP):
            staying = pending = (1 << min(GROUP, sources - group)) - 1
            lag, end = 1, min(periods, points - group)
            # The index is read from a whole byte, so from up to 7 lags back: all must have left
            # by then, hence one more round of LAGS.
            again = True
            while again and lag < end:
                again = staying != 0
                for near in group_near(x, group, group + lag, ball):
                    back = near & pending & ~staying
                    counts[uint64(lag if lag < periods else 0)] += count_bits(back) * (
                        lag < periods
                    )
                    pending ^= back
                    staying &= near
                    lag += 1
            pending = pending if lag < end else 0
            for j in range(GROUP):
                who[uint64(group + j)] = group + j
                waits = uint32(pending) & uint32(1 << j)
                where[uint64(group + j)] = group + j + lag if waits else points + 7

        waiting, plane = sources, 8 * index.shape[1]
        while waiting:
            for j in range(waiting):
                i, byte = int64(who[j]), int64(where[j] >> 3)
                offsets = (
                    byte + rows[uint64(i)],
                    byte + rows[uint64(i + shifts[1])] + plane,
                    byte + rows[uint64(i + shifts[2])] + 2 * plane,
                    byte + rows[uint64(i + shifts[3])] + 3 * plane,
                )
                where[j] = min(8 * (byte + first_shared_byte(bits, offsets)), points)
            for j in range(waiting):
                found[j] = first_near(x, who[j], where[j], ball)
            for j in range(waiting):
                lag32, returned = int32(where[j] - who[j]), found[j] < WINDOW
                period = int32(lag32 + found[j])
                counted = returned & (period < int32(periods))
                found[j] = (period if counted else 0) * TALLIES + (j & (TALLIES - 1))
                spent = (lag32 >= int32(periods - WINDOW)) | (int32(where[j]) >= int32(points))
                where[j] = 0 if returned | spent else where[j] + WINDOW
            kept = 0
            for j in range(waiting):
                tally[found[j]] += 1
                k = where[j]
                who[uint64(kept)], where[uint64(kept)] = who[j], k
                kept += k != 0
            waiting = kept

        for period in range(1, periods):
            for j in range(TALLIES):
                counts[uint64(period)] += tally[uint64(period * TALLIES + j)]
                tally[uint64(period * TALLIES + j)] = 0

    sample, bytes_, numbers = from_dtype(dtype), types.uint8[::1], uint32[::1]
    given = (types.Array(sample, 1, "C", readonly=True), int64, int64, types.float64, int64[::1])
    scratch = (sample[::1], bytes_, *[numbers] * 4, uint64[:, ::1], bytes_, numbers)
    return compile_kernel(search, given + scratch, dimension)
