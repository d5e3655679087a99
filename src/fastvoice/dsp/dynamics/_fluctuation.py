"""The residuals of detrended fluctuation analysis.

Where the scales share a divisor, a line is fitted once to each block of that many samples. What
a window's line leaves is what its blocks' lines leave, plus how far those lie from it.
"""
# mypy: allow-untyped-defs

import math
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from numba import float64, from_dtype, int64, types, uint64
from numpy.typing import NDArray

from fastvoice.dsp.dynamics._jit import compile_kernel
from fastvoice.dsp.dynamics._lanes import BLOCKS, SUMS, block_sums, window_sums

TILE = 2048  # Blocks that every scale goes through while they are in the cache.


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
    block = _largest_block(math.gcd(*scales.tolist()))
    lines = np.empty((3, len(series) // block + SUMS))
    _detrend(series.dtype)(series, centre, weight, scales, block, lines, sums, covered)


@lru_cache
def _largest_block(divisor: int) -> int:
    """Choose a block that divides every scale. Under 4 samples, blocks save nothing."""
    return next((block for block in range(min(divisor, 32), 3, -1) if not divisor % block), 1)


@cache
def _detrend(dtype: np.dtype) -> Callable[..., None]:
    def detrend(x, centre, weight, scales, block, lines, sums, covered):
        means, slopes, inner = lines[0], lines[1], lines[2]
        blocks, half, per_sample = len(x) // block, (block - 1) / 2, 1 / block
        spread = block * (block * block - 1) / 12
        level = left = 0.0  # The cumulative sum, and the squares that blocks' lines have left.
        for tile in range(0, blocks, TILE):
            end = tile + TILE if tile + TILE < blocks else blocks
            if block == 1:
                for b in range(tile, end):
                    level += x[uint64(b)] - centre
                    means[uint64(b)] = level
            else:
                for group in range(tile, end, BLOCKS):
                    found = block_sums(x, group * block, block, (blocks - 1) * block)
                    for lane in range(BLOCKS):
                        first, rise, total, moment, square = found[lane]
                        b, lean = uint64(group + lane), first - centre
                        moment = half * total - moment
                        slope, mean = moment * (1 / spread), total * per_sample
                        left += square - mean * total - slope * moment
                        means[b] = level + (mean + lean * (half + 1))
                        slopes[b], inner[b] = slope + lean, left
                        level += rise + lean * block
            for b in range(end, end + SUMS):
                means[uint64(b)] = slopes[uint64(b)] = 0.0  # Ignored, but stray bits could be slow.

            for s in range(len(scales)):
                length, count = float(scales[s]), scales[s] // block
                per_step, per_block = 1 / (count - (count > 1)), 1 / count
                per_spread, middle = 12 / (length * (length * length - 1)), (count - 1) / 2
                residual = 0.0
                for start in range(tile // count * count, end - count + 1, count):
                    # Measuring from the window's chord keeps the sums small, and so precise.
                    offset = means[uint64(start)]
                    tilt = (means[uint64(start + count - 1)] - offset) * per_step
                    total, moment, square = window_sums(means, start, count, offset, tilt)
                    moment = (moment - middle * total) * (block * block)
                    square = (square - total * per_block * total) * block
                    if block > 1:
                        turn, _, bend = window_sums(slopes, start, count, tilt * per_sample, 0.0)
                        moment += spread * turn
                        square += spread * bend
                    residual += square - moment * per_spread * moment
                sums[s] += weight * residual

        for s in range(len(scales)):
            samples = len(x) // scales[s] * scales[s]
            covered[s] += samples
            if block > 1 and samples:
                sums[s] += weight * inner[uint64(samples // block - 1)]
            if sums[s] < 0:
                sums[s] = 0

    series = types.Array(from_dtype(dtype), 1, "C", readonly=True)
    wholes, state = int64[::1], (float64[:, ::1], float64[::1], int64[::1])
    return compile_kernel(detrend, (series, float64, float64, wholes, int64, *state))
