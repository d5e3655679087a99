"""The residuals of detrended fluctuation analysis.

Where the scales share a divisor, a line is fitted once to each block of that many samples. What
a window's line leaves is what its blocks' lines leave, plus how far those lie from it.
"""
# mypy: allow-untyped-defs

import math
from functools import cache

import numpy as np
from numba import float64, from_dtype, int64, njit, types, uint64
from numpy.typing import NDArray

from fastvoice.dsp.dynamics._jit import Kernel, compile_kernel
from fastvoice.dsp.dynamics._lanes import BLOCKS, SUMS, block_sums, pointer, window_sums

TILE = 2048  # Blocks that every scale goes through while they are in the cache.

_inlined = njit(inline="always")


def add_squared_residuals(
    series: NDArray[np.floating],
    centre: float,
    weight: float,
    scales: NDArray[np.int64],
    sums: NDArray[np.float64],
    covered: NDArray[np.int64],
) -> None:
    """Add to `sums`, per scale, the weighted squares that lines leave of the cumulative sum.

    Their number is added to `covered`. `centre` is taken from every sample first, for precision.
    """
    _detrend(series.dtype)(series, centre, weight, scales, sums, covered)


@_inlined
def _largest_block(scales):
    """Choose a block that divides every scale. Under 4 samples, blocks save nothing."""
    divisor = 0
    for scale in scales:
        divisor = math.gcd(divisor, scale)
    block = min(divisor, 32)
    while divisor % block:
        block -= 1
    return block if block >= 4 else 1


@cache
def _detrend(dtype: np.dtype) -> Kernel:
    def detrend(x, centre, weight, scales, sums, covered):
        block = _largest_block(scales)
        # Of each block's line: its mean, its slope, and the squares left by it and all before it.
        means, slopes, left = np.empty((3, len(x) // block + SUMS))
        blocks = len(x) // block
        level = 0.0  # The cumulative sum.
        for first in range(0, blocks, TILE):
            end = first + TILE if first + TILE < blocks else blocks
            if block == 1:
                for b in range(first, end):
                    level += x[uint64(b)] - centre
                    means[uint64(b)] = level
            else:
                level = _fit_blocks(x, centre, block, first, end, level, means, slopes, left)
            for b in range(end, end + SUMS):
                means[uint64(b)] = slopes[uint64(b)] = 0.0  # Ignored, but stray bits could be slow.
            for s in range(len(scales)):
                sums[s] += weight * _between_blocks(means, slopes, block, scales[s], first, end)

        for s in range(len(scales)):
            samples = len(x) // scales[s] * scales[s]
            covered[s] += samples
            if block > 1 and samples:
                sums[s] += weight * left[uint64(samples // block - 1)]
            if sums[s] < 0:
                sums[s] = 0

    series = types.Array(from_dtype(dtype), 1, "C", readonly=True)
    given = (series, float64, float64, int64[::1])
    written = (float64[::1], int64[::1])
    return compile_kernel(detrend, given + written)


@_inlined
def _squares_about_middle(count):
    """Sum the squared distances of `count` consecutive places from their middle."""
    return count * (count * count - 1) / 12


@_inlined
def _fit_blocks(x, centre, block, first, end, level, means, slopes, left):
    """Fit a line to the cumulative sum in blocks `first:end`, from `level`; give its new level."""
    half, per_sample, per_spread = (block - 1) / 2, 1 / block, 1 / _squares_about_middle(block)
    last = (len(x) // block - 1) * block
    squares = left[uint64(first - 1)] if first else 0.0
    for group in range(first, end, BLOCKS):
        found = block_sums(pointer(x, 0, last + block), group * block, block, last)
        for lane in range(BLOCKS):
            opening, rise, total, moment, square = found[lane]
            b, lean = uint64(group + lane), opening - centre
            moment = half * total - moment  # Now about the block's middle.
            slope, mean = moment * per_spread, total * per_sample
            squares += square - mean * total - slope * moment
            means[b] = level + (mean + lean * (half + 1))
            slopes[b], left[b] = slope + lean, squares
            level += rise + lean * block
    return level


@_inlined
def _between_blocks(means, slopes, block, scale, first, end):
    """Sum the squares between the blocks' lines and their windows', for windows that end here."""
    length, count = float(scale), scale // block
    per_step, per_block, per_sample = 1 / (count - (count > 1)), 1 / count, 1 / block
    per_spread, middle = 12 / (length * (length * length - 1)), (count - 1) / 2
    block_spread, reach = _squares_about_middle(block), count + SUMS - 1
    residual = 0.0
    for start in range(first // count * count, end - count + 1, count):
        # Measuring from the window's chord keeps the sums small, and so precise.
        offset = means[uint64(start)]
        tilt = (means[uint64(start + count - 1)] - offset) * per_step
        total, moment, square = window_sums(pointer(means, start, reach), count, offset, tilt)
        moment = (moment - middle * total) * (block * block)
        square = (square - total * per_block * total) * block
        if block > 1:
            own_slopes = pointer(slopes, start, reach)
            turn, _, bend = window_sums(own_slopes, count, tilt * per_sample, 0.0)
            moment += block_spread * turn
            square += block_spread * bend
        residual += square - moment * per_spread * moment
    return residual
