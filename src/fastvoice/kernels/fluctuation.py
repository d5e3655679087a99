"""The residuals of detrended fluctuation analysis."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from fastvoice.kernels.jit import compile_kernel


def squared_residuals(
    series: NDArray[np.floating], centre: float, scales: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Sum, per scale, the squared residuals of lines fitted to windows of the cumulative sum.

    `centre` is taken from every sample first. The series' mean keeps the most precision.
    """
    block = math.gcd(*scales.tolist())
    means, slopes, errors = np.empty((3, len(series) // block))
    sums = np.empty(len(scales))
    _kernel(series.dtype)(series, centre, scales, block, means, slopes, errors, sums)
    return sums


@cache
def _kernel(dtype: np.dtype) -> Callable[..., None]:
    def detrend(
        x: Any,
        centre: float,
        scales: Any,
        block: int,
        means: Any,
        slopes: Any,
        errors: Any,
        sums: Any,
    ) -> None:
        # Every window is made of whole blocks, so a line is fitted to each block only once.
        block_spread = block * (block * block - 1.0) / 12
        per_spread = 1 / block_spread if block > 1 else 0.0
        per_block, middle = 1 / block, (block - 1) / 2
        level = 0.0
        for b in range(len(means)):
            samples = x[b * block :]
            tilt = samples[0] - centre
            y = total = moment = square = 0.0
            for t in range(1, block):
                y += samples[t] - np.float64(samples[0])
                total += y
                moment += (t - middle) * y
                square += y * y
            means[b] = level + tilt * (middle + 1) + total * per_block
            slopes[b] = tilt + moment * per_spread
            errors[b] = square - total * total * per_block - moment * moment * per_spread
            level += y + tilt * block
        for s in range(len(scales)):
            length = scales[s]
            count = length // block
            spread = length * (length * 1.0 * length - 1) / 12
            sums[s] = 0.0
            for first in range(0, len(means) - count + 1, count):
                m, g, e = means[first:], slopes[first:], errors[first:]
                tilt = g[0]
                total = moment = square = slope = slope_square = error = 0.0
                for j in range(count):
                    y = m[j] - m[0] - tilt * block * j
                    u = g[j] - tilt
                    total += y
                    moment += (j - (count - 1) / 2) * y
                    square += y * y
                    slope += u
                    slope_square += u * u
                    error += e[j]
                moment = block * block * moment + block_spread * slope
                error += block * (square - total * total / count) + block_spread * slope_square
                sums[s] += error - moment * moment / spread

    series = types.Array(from_dtype(dtype), 1, "C", readonly=True)
    reals = types.float64[::1]
    return compile_kernel(
        detrend, (series, types.float64, types.int64[::1], types.intp, reals, reals, reals, reals)
    )
