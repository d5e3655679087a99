"""The exact histogram of first return times in a delay embedding.

Most of the later points that a plain search measures are nowhere near. So the samples are
rounded to levels, and an index holds one row of bits per level and axis: the points whose
coordinate on that axis is within a radius of that level. Joining the rows of a point's own levels
rules out 256 later points at a time, and only those that remain are measured.

The index cannot tell when a point has left, so the first lags are all measured, for a group of
points at a time. A point that still stays, as in a faint passage, skips the later points that lie
too close to the series' centre to be a radius from it.
"""
# mypy: allow-untyped-defs

from functools import cache

import numpy as np
from numba import float32, float64, int32, int64, njit, uint8, uint32, uint64
from numpy.typing import NDArray

from fastvoice.dsp.dynamics._jit import Kernel, compile_kernel
from fastvoice.dsp.dynamics._lanes import (
    GROUP,
    SCAN,
    WINDOW,
    codes_within,
    count_bits,
    first_bit,
    first_shared_byte,
    group_near,
    pointer,
    values_above,
    window_near,
)

# Levels wrap round, so the index needs no range and an outlier cannot coarsen it.
LEVELS = 32
LEVELS_PER_RADIUS = 4
CODE_STEP = 256 // LEVELS
AXES = 4  # Axes in the index. An embedding with fewer repeats its last.
SLAB = 8192  # Points served by one index, and listed at once: they stay in the cache.
FIRST_LAGS = 32  # The most that a group takes.
CLEARANCE = 6  # Lags taken after a group has left, when the index would still offer it.
TALLIES = 4  # Neighbours share a return time, and would queue to add to a single tally.
PADDING = 64 + GROUP + WINDOW  # Vectors reach this far past the last sample.
MOST_RADII = 2.5e8  # From the first sample. Further counts as this far, until measured exactly.

# Indices are unsigned throughout, or Numba would test each one for a negative value.
_inlined = njit(inline="always")


def count_returns(
    series: NDArray[np.floating],
    dimension: int,
    delay: int,
    radius: float,
    counts: NDArray[np.int64],
) -> None:
    """Add one to `counts[T]` for each point that first returns after `T < len(counts)` samples.

    Distances are those that float64 gives, summed axis by axis. A series must be finite.
    """
    span = (dimension - 1) * delay
    points = len(series) - span
    if points < 3:
        return
    periods = min(len(counts), points)
    slabs = max(round(points / max(SLAB, periods + span)), 1)
    sources = -(-points // slabs)
    size = min(sources + periods, points) + span + PADDING
    # An odd number of cache lines, of 512 bits each, to a row spreads the rows over the cache.
    lines = ((size + 8 * SCAN) // 512 + 1) | 1
    index = np.empty((AXES, LEVELS * 8 * lines), dtype=np.uint64)
    x = np.empty(size)
    floats, lists = np.empty((3, size), np.float32), np.empty((5, size), np.uint32)
    scratch = floats, lists, index, np.zeros(periods * TALLIES, dtype=np.uint32)
    search = _search(dimension)
    for start in range(0, points, sources):
        slab = series[start : start + sources + periods + span]
        x[: len(slab)] = slab
        search(x, len(slab), min(sources, points - start), delay, radius, counts, *scratch)


@cache
def _search(dimension: int) -> Kernel:
    def search(x, samples, sources, delay, radius, counts, floats, lists, index, tally):
        y, norms, reach = floats[0], floats[1], floats[2]
        codes, rows = lists[0].view(uint8), lists[1]
        who, where, found = lists[2], lists[3], lists[4]  # `who` is to search on from `where`.
        span, periods = (dimension - 1) * delay, len(tally) // TALLIES
        points = samples - span
        shifts = (min(delay, span), min(2 * delay, span), min(3 * delay, span))

        extent = _round_samples(x, samples, radius, y, codes, rows, index.shape[1] // LEVELS)
        error = 2.0**-22 * (dimension**0.5 * extent + dimension + 4)  # Of a distance, in radii.
        ball = (x, y, dimension, delay, radius * radius, float32(error * (2 + error)))
        _build_index(codes, samples, shifts, index)
        stayed = _take_first_lags(ball, sources, points, periods, counts, who, where, found)
        # Bounding the reach pays only where many points stay.
        slack = 0.999 - error if stayed > sources // 8 else -np.inf
        if slack > 0:
            _measure_reach(y, dimension, delay, points, norms, reach)
        _find_exits(ball, points, periods, slack, norms, reach, found, stayed, where)
        bits = index.reshape(index.size).view(uint8)
        _find_returns(ball, sources, points, periods, shifts, rows, bits, who, where, found, tally)
        for period in range(1, periods):
            for j in range(TALLIES):
                counts[uint64(period)] += tally[uint64(period * TALLIES + j)]
                tally[uint64(period * TALLIES + j)] = 0

    given = (float64[::1], int64, int64, int64, float64, int64[::1])
    scratch = (float32[:, ::1], uint32[:, ::1], uint64[:, ::1], uint32[::1])
    return compile_kernel(search, given + scratch, dimension)


@_inlined
def _round_samples(x, samples, radius, y, codes, rows, words):
    """Fill `y` in radii, with each sample's level and index row. Give a bound on `abs(y)`."""
    origin, scale, most = x[0], 1 / radius, int32(0)
    for j in range(samples):
        radii = (x[j] - origin) * scale
        radii = -MOST_RADII if radii < -MOST_RADII else radii
        radii = MOST_RADII if radii > MOST_RADII else radii
        y[j] = radii
        size = int32(abs(radii))
        most = size if size > most else most
        # Levels a little wider than their share of the radius leave room for rounding.
        level = int32(radii * (0.999 * LEVELS_PER_RADIUS) + 1e9) & (LEVELS - 1)
        codes[j] = level * CODE_STEP
        rows[j] = uint32(level) * uint32(8 * words)
    for j in range(samples, samples + PADDING):
        x[uint64(j)], y[uint64(j)] = np.nan, 1e17  # Near to nothing.
    return most + 1


@_inlined
def _build_index(codes, samples, shifts, index):
    """Fill the rows of the first axis. Those of the others are the same bits, `shifts` earlier."""
    first_axis, words = index[0], index.shape[1] // LEVELS
    for word in range((samples + 63) // 64):
        for level in range(LEVELS):
            low, width = level - LEVELS_PER_RADIUS, 2 * LEVELS_PER_RADIUS
            marks = codes_within(pointer(codes, 64 * word, 64), low * CODE_STEP, width * CODE_STEP)
            first_axis[uint64(level * words + word)] = marks
    for axis in range(1, AXES):
        ahead, copy = first_axis[shifts[axis - 1] >> 6 :], index[axis]
        shift = uint64(shifts[axis - 1] & 63)
        for j in range(len(ahead) - 1):
            copy[j] = ahead[j] >> shift | ahead[j + 1] << uint64(1) << uint64(63 - shift)


@_inlined
def _take_first_lags(ball, sources, points, periods, counts, who, where, stayers):
    """Count early returns, and list `where` the rest go on. Give how many have yet to leave."""
    stayed = 0
    for group in range(0, sources, GROUP):
        staying = pending = (1 << min(GROUP, sources - group)) - 1
        lag, end = 1, min(periods, points - group)
        stop = min(end, FIRST_LAGS)
        while lag < stop:
            near = group_near(ball, group, group + lag)
            back = near & pending & ~staying
            counts[uint64(lag)] += count_bits(back)
            pending ^= back
            staying &= near
            lag += 1
            stop = stop if staying else min(stop, lag + CLEARANCE)
        pending = pending if lag < end else 0
        for j in range(GROUP):
            who[uint64(group + j)] = group + j
            waits = uint32(pending) & uint32(1 << j)
            where[uint64(group + j)] = group + j + lag if waits else points
        staying &= pending
        while staying:
            stayers[uint64(stayed)] = group + first_bit(staying)
            stayed += 1
            staying &= staying - 1
    return stayed


@_inlined
def _measure_reach(y, dimension, delay, points, norms, reach):
    """Find each point's distance from the centre, and the greatest in each `WINDOW` of points."""
    total = 0.0
    for j in range(0, points, 7):
        total += y[uint64(j)]
    centre = float32(total / ((points + 6) // 7))
    for j in range(points + WINDOW):
        square = float32(0)
        for axis in range(dimension):
            step = y[uint64(j + axis * delay)] - centre
            square += step * step
        norms[j] = np.sqrt(square)
    for block in range((points + WINDOW - 1) // WINDOW):
        furthest = float32(0)
        for j in range(WINDOW):
            norm = norms[uint64(block * WINDOW + j)]
            furthest = norm if norm > furthest else furthest
        reach[block] = furthest


@_inlined
def _find_exits(ball, points, periods, slack, norms, reach, stayers, stayed, where):
    """Move `where` on to each stayer's exit. Two points whose norms sum to `slack` are near."""
    for j in range(stayed):
        i = stayers[j]
        k, stop = int64(where[i]), min(i + periods, points)
        stays = WINDOW
        while stays == WINDOW and k < stop:
            block = k // WINDOW
            doubtful = 2**SCAN - 1
            if slack > 0:
                doubtful = values_above(pointer(reach, block, SCAN), slack - norms[i])
            while doubtful and stays == WINDOW:
                start = (block + first_bit(doubtful)) * WINDOW
                k = min(start if start > k else k, stop)
                stays = first_bit(~window_near(ball, i, k))
                doubtful = doubtful & (doubtful - 1) if k < stop else 0
            k = k + stays if stays < WINDOW else (block + SCAN) * WINDOW
        where[i] = k if k < stop else points


@_inlined
def _find_returns(ball, waiting, points, periods, shifts, rows, bits, who, where, found, tally):
    """Each step runs over all the points still waiting, with no branch on the signal."""
    plane = len(bits) // AXES
    while waiting:
        # Skip to the first byte of later points that the index offers on every axis.
        for j in range(waiting):
            i, k = int64(who[j]), int64(where[j])
            byte = k >> 3
            own_rows = (
                pointer(bits, byte + rows[uint64(i)], SCAN),
                pointer(bits, byte + rows[uint64(i + shifts[0])] + plane, SCAN),
                pointer(bits, byte + rows[uint64(i + shifts[1])] + 2 * plane, SCAN),
                pointer(bits, byte + rows[uint64(i + shifts[2])] + 3 * plane, SCAN),
            )
            offered = 8 * (byte + first_shared_byte(own_rows))
            where[j] = min(offered if offered > k else k, points)
        # Measure a window of points from there.
        for j in range(waiting):
            found[j] = first_bit(window_near(ball, who[j], where[j]))
        # Turn each result into a place in the tally: period 0, which nobody reads, if no return.
        for j in range(waiting):
            lag, returned = int32(where[j] - who[j]), found[j] < WINDOW
            period = int32(lag + found[j])
            counted = returned & (period < int32(periods))
            found[j] = (period if counted else 0) * TALLIES + (j & (TALLIES - 1))
            spent = (lag >= int32(periods - WINDOW)) | (int32(where[j]) >= int32(points))
            where[j] = 0 if returned | spent else where[j] + WINDOW
        # Count, and keep those that go on.
        kept = 0
        for j in range(waiting):
            tally[found[j]] += 1
            resume = where[j]
            who[uint64(kept)], where[uint64(kept)] = who[j], resume
            kept += resume != 0
        waiting = kept
