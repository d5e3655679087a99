"""A stand-in for compiled RPDE code, since the only package, pyrpde, is far slower than that."""

import numba
import numpy as np


@numba.njit
def _returns(x):
    counts = np.zeros(1000, np.int64)
    points = len(x) - 150
    for i in range(points):
        ahead, left = x[i:], False
        for period in range(1, min(1000, points - i)):
            distance = 0.0
            for axis in range(4):
                distance += (ahead[50 * axis] - ahead[numba.uint64(period + 50 * axis)]) ** 2
            if distance > 0.2 * 0.2:
                left = True
            elif left:
                counts[period] += 1
                break
    return counts


def rpde(series):
    """The plain search at its best: compiled for these parameters, and stopping at 1,000."""
    counts = _returns(series)
    shares = counts[counts > 0] / counts.sum()
    return -np.sum(shares * np.log(shares)) / np.log(len(counts))
