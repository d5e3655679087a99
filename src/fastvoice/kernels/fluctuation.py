"""The residuals of detrended fluctuation analysis."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import float64, from_dtype, int64, types, uint64
from numpy.typing import NDArray

from fastvoice.kernels.jit import compile_kernel
from fastvoice.kernels.lanes import SUMS, window_sums

TILE = 4096  # Samples that every scale goes through while they are in the cache. Even.


def squared_residuals(
    series: NDArray[np.floating], centre: float, scales: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Sum, per scale, the squared residuals of lines fitted to windows of the cumulative sum.

    `centre` is taken from every sample first. The series' mean keeps the most precision.
    """
    sums = np.zeros(len(scales))
    _detrend(series.dtype)(series, centre, scales, np.empty(len(series) + SUMS), sums)
    return sums


@cache
def _detrend(dtype: np.dtype) -> Callable[..., None]:
    def detrend(x, centre, scales, profile, sums):  # type: ignore[no-untyped-def]
        level = 0.0
        for tile in range(0, len(x), TILE):
            end = min(tile + TILE, len(x))
            for j in range(tile, end - 1, 2):  # Pairs halve the chain of dependent additions.
                first, second = x[uint64(j)] - centre, x[uint64(j + 1)] - centre
                profile[uint64(j)] = level + first
                level += first + second
                profile[uint64(j + 1)] = level
            if end & 1:
                profile[uint64(end - 1)] = level + (x[uint64(end - 1)] - centre)
            for j in range(end, end + SUMS):
                profile[uint64(j)] = 0.0  # Read and ignored, but stray bits could be slow to add.

            for s in range(len(scales)):
                length = scales[s]
                per_step, per_sample, middle = 1 / (length - 1), 1 / length, (length - 1) / 2
                per_spread = 12 / (length * (float(length) * length - 1))
                residual = 0.0
                for start in range(tile // length * length, end - length + 1, length):
                    # Measuring from the window's chord keeps the sums small, and so precise.
                    offset = profile[uint64(start)]
                    tilt = (profile[uint64(start + length - 1)] - offset) * per_step
                    total, moment, square = window_sums(profile, start, length, offset, tilt)
                    moment -= middle * total
                    residual += square - total * per_sample * total - moment * per_spread * moment
                sums[s] += max(residual, 0.0)

    series = types.Array(from_dtype(dtype), 1, "C", readonly=True)
    return compile_kernel(detrend, (series, float64, int64[::1], float64[::1], float64[::1]))
