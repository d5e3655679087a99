"""The exact histogram of first return times in a delay embedding.

Most of the later points that a plain search measures are nowhere near. So the samples are
rounded to levels, and an index holds one row of bits per level and axis: the points whose
coordinate on that axis is within a radius of that level. Joining the rows of a point's own levels
rules out 256 later points at a time, and only those that remain are measured: in 16 bits, and
again in float64 where rounding could change the answer.

The index cannot tell when a point has left, so the first lags are all measured, for a group of
points at a time. A point that still stays, as in a faint passage, skips the later points that lie
too close to the series' centre to be a radius from it.
"""
# mypy: allow-untyped-defs

from functools import cache

import numpy as np
from numba import float32, float64, int32, int64, njit, uint8, uint16, uint32, uint64
from numpy.typing import NDArray

from fastvoice.dsp.dynamics._distances import FIRST_LAGS, WINDOW, mark_first_lags, window_near
from fastvoice.dsp.dynamics._jit import Kernel, compile_kernel
from fastvoice.dsp.dynamics._lanes import (
    SCAN,
    codes_within,
    first_bit,
    pointer,
    shared_bytes,
    values_above,
)

# Levels wrap round, so the index needs no range and an outlier cannot coarsen it.
LEVELS = 32
LEVELS_PER_RADIUS = 4
CODE_STEP = 256 // LEVELS
AXES = 4  # Axes in the index. An embedding with fewer repeats its last.
SLAB = 8192  # Points served by one index, and listed at once: they stay in the cache.
TALLIES = 4  # Neighbours share a return time, and would queue to add to a single tally.
PADDING = 64 + FIRST_LAGS + WINDOW  # Vectors reach this far past the last sample.
MOST_RADII = 2.5e8  # From the first sample. Further shares the level of this far.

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
    x, search = np.empty(min(sources + periods, points) + span + PADDING), _search(dimension)
    for start in range(0, points, sources):
        slab = series[start : start + sources + periods + span]
        x[: len(slab)] = slab
        search(x, len(slab), min(sources, points - start), delay, radius, counts)


@cache
def _search(dimension: int) -> Kernel:
    def search(x, samples, sources, delay, radius, counts):
        points = samples - (dimension - 1) * delay
        periods = min(len(counts), points)
        shifts = [min(axis, dimension - 1) * delay for axis in range(AXES)]
        units, per_radius = _in_units(x, samples, radius, dimension)
        pairs = _paired(units, shifts[1])
        error = 1.001 * dimension**0.5  # Of a distance, in units.
        sure = uint32(max(per_radius - error, 0) ** 2)
        doubt = uint32(uint32((per_radius + error) ** 2 + 1) - sure)
        ball = (x, pairs, dimension, delay, radius * radius, sure, doubt)
        index, rows = _build_index(x, samples, sources, radius, shifts)

        # `who` is to search on from `where`.
        who, where, found = np.empty((3, sources + SCAN), np.uint32)
        stayed = _take_first_lags(ball, sources, where, found)
        # Bounding the reach pays only where many points stay.
        slack = int(0.999 * per_radius - error) if stayed > sources // 16 else 0
        norms, reach = _measure_reach(units, dimension, delay, points if slack > 0 else 0)
        _find_exits(ball, points, periods, slack, norms, reach, found, stayed, where)
        tally = np.zeros(periods * TALLIES, np.uint32)
        _find_returns(ball, sources, points, periods, index, rows, who, where, found, tally)
        for period in range(1, periods):
            for j in range(TALLIES):
                counts[uint64(period)] += tally[uint64(period * TALLIES + j)]

    signature = float64[::1], int64, int64, int64, float64, int64[::1]
    return compile_kernel(search, signature, dimension)


@_inlined
def _in_units(x, samples, radius, dimension):
    """Round the samples, so that squared distances just fit 31 bits. Give the radius in units."""
    middle, most = 0.0, 0
    for j in range(16):
        middle += x[j * samples // 16] / 16
    x[samples : samples + PADDING] = middle
    for j in range(samples):  # The bits of sizes rank as they do, and integers' maxima vectorise.
        most = max(most, np.float64(abs(x[j] - middle)).view(int64))
    scale = 23_000 / max(dimension, 2) ** 0.5 / max(np.int64(most).view(float64), radius)
    units = np.empty(samples + PADDING, np.int16)
    for j in range(len(units)):
        units[j] = int32((x[j] - middle) * scale + 32_768.5) - 32_768
    return units, radius * scale


@_inlined
def _paired(units, delay):
    """Put each sample beside the one that is a point's next coordinate."""
    pairs, later = np.empty(len(units), np.uint32), units[delay:]
    for j in range(len(later)):
        pairs[j] = uint16(units[j]) | uint32(uint16(later[j])) << 16
    for j in range(len(later), len(units)):  # An odd dimension's last coordinate has no next.
        pairs[uint64(j)] = uint16(units[uint64(j)])
    return pairs


@_inlined
def _build_index(x, samples, sources, radius, shifts):
    """Give the index, and where each source's own row for each axis starts in it."""
    # An odd number of cache lines, of 512 bits each, to a row spreads the rows over the cache.
    words = 8 * (((samples + PADDING + 8 * SCAN) // 512 + 1) | 1)
    codes, scale = np.zeros(samples + PADDING, np.uint8), 1 / radius
    origin = x[0]
    for j in range(samples):
        radii = (x[j] - origin) * scale
        radii = -MOST_RADII if radii < -MOST_RADII else radii
        radii = MOST_RADII if radii > MOST_RADII else radii
        # Levels a little wider than their share of the radius leave room for rounding.
        codes[j] = int32(radii * (0.999 * LEVELS_PER_RADIUS) + 1e9) * CODE_STEP
    index = np.empty((AXES, LEVELS * words), np.uint64)
    first_axis = index[0]
    for word in range((samples + 63) // 64):
        for level in range(LEVELS):
            low, width = level - LEVELS_PER_RADIUS, 2 * LEVELS_PER_RADIUS
            marks = codes_within(pointer(codes, 64 * word, 64), low * CODE_STEP, width * CODE_STEP)
            first_axis[uint64(level * words + word)] = marks
    for axis in range(1, AXES):  # Their rows are the same bits, `shifts` earlier.
        ahead, copy = first_axis[shifts[axis] >> 6 :], index[axis]
        shift = uint64(shifts[axis] & 63)
        for j in range(len(ahead) - 1):
            copy[j] = ahead[j] >> shift | ahead[j + 1] << uint64(1) << uint64(63 - shift)
    rows = np.empty((AXES, sources), np.uint32)
    for axis in range(AXES):
        own, out = codes[shifts[axis] :], rows[axis]
        for j in range(sources):
            out[j] = uint32(own[j] // CODE_STEP + axis * LEVELS) * uint32(8 * words)
    return index.reshape(index.size).view(uint8), rows


@_inlined
def _take_first_lags(ball, sources, where, stayers):
    """List `where` each source may first return, or may first leave. Give how many are yet to."""
    surely, maybe = where, stayers
    for group in range(0, sources, WINDOW):
        mark_first_lags(ball, group, surely, maybe)
    for i in range(sources):
        stayed, left = first_bit(uint32(~surely[i])), first_bit(uint32(~maybe[i]))
        # One doubtful lag, followed by one outside, is no return either way.
        has_left = (left <= stayed + 1) & (left < FIRST_LAGS)
        back = first_bit(uint32(maybe[i] & (maybe[i] + 1)))
        where[i], stayers[i] = i + 1 + (back if has_left else stayed), not has_left
    count = 0
    for group in range(0, sources, SCAN):
        marks = values_above(pointer(stayers, group, SCAN), 0) & ~(-1 << min(sources - group, SCAN))
        while marks:
            stayers[uint64(count)] = group + first_bit(marks)
            count, marks = count + 1, marks & (marks - 1)
    return count


@_inlined
def _measure_reach(units, dimension, delay, points):
    """Give each point's distance from the centre, and the greatest in each `WINDOW` of points."""
    windows = (points + WINDOW - 1) // WINDOW
    norms = np.empty(windows * WINDOW, np.int32)
    reach = np.zeros(windows + SCAN, np.int32)
    total = 0
    for j in range(points):
        total += units[j]
    centre = float32(total / max(points, 1))
    for j in range(len(norms)):
        square = float32(0)
        for axis in range(dimension):
            step = float32(units[uint64(j + axis * delay)]) - centre
            square += step * step
        norms[j] = int32(np.sqrt(square)) + 1
    for window in range(windows):
        most = int32(0)
        for j in range(WINDOW):
            most = max(most, norms[uint64(window * WINDOW + j)])
        reach[window] = most
    return norms, reach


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
def _find_returns(ball, waiting, points, periods, bits, rows, who, where, found, tally):
    """Each step runs over all the points still waiting, with no branch on the signal."""
    first, second, third, fourth = rows[0], rows[1], rows[2], rows[3]
    for i in range(waiting):
        who[i], where[i] = i, min(where[i], points)
    while waiting:
        # Skip to the first byte of later points that the index offers on every axis.
        for j in range(waiting):
            i, byte = who[j], int64(where[j] >> 3)
            own_rows = (
                pointer(bits, byte + first[i], SCAN),
                pointer(bits, byte + second[i], SCAN),
                pointer(bits, byte + third[i], SCAN),
                pointer(bits, byte + fourth[i], SCAN),
            )
            found[j] = shared_bytes(own_rows)
        for j in range(waiting):
            k = int32(where[j])
            offered = int32((k & -8) + 8 * first_bit(found[j]))
            where[j] = min(max(offered, k), int32(points))
        # Measure a window of points from there.
        for j in range(waiting):
            found[j] = window_near(ball, who[j], where[j])
        # Turn each result into a place in the tally: period 0, which nobody reads, if no return.
        for j in range(waiting):
            i, returned = int32(who[j]), found[j] != 0
            back = int32(where[j] + first_bit(uint32(found[j] | 1 << WINDOW)))
            is_soon = back < min(int32(i + periods), int32(points))
            period = int32(back - i) if returned & is_soon else int32(0)
            found[j] = period * TALLIES + (j & (TALLIES - 1))
            where[j] = back if is_soon & ~returned else 0
        # Count, and keep those that go on.
        kept = 0
        for j in range(waiting):
            tally[found[j]] += 1
            resume = where[j]
            who[uint64(kept)], where[uint64(kept)] = who[j], resume
            kept += resume != 0
        waiting = kept
