"""The histogram of first return times in a delay embedding."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from fastvoice.kernels.jit import compile_kernel


def count_returns(
    series: NDArray[np.floating],
    dimension: int,
    delay: int,
    radius: float,
    counts: NDArray[np.int64],
) -> None:
    """Add one to `counts[T]` for each point that first returns after `T < len(counts)` steps."""
    _kernel(series.dtype, dimension)(series, delay, radius * radius, counts)


@cache
def _kernel(dtype: np.dtype, dimension: int) -> Callable[..., None]:
    def search(x: Any, delay: int, limit: float, counts: Any) -> None:
        points = len(x) - (dimension - 1) * delay
        for i in range(points):
            left = False
            for k in range(i + 1, min(points, i + len(counts))):
                distance = 0.0
                for axis in range(dimension):
                    step = x[i + axis * delay] - x[k + axis * delay]
                    distance += step * step
                if distance > limit:
                    left = True
                elif left:
                    counts[k - i] += 1
                    break

    series = types.Array(from_dtype(dtype), 1, "C", readonly=True)
    return compile_kernel(search, (series, types.intp, types.float64, types.int64[::1]), dimension)
