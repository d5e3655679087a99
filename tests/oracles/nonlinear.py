"""RPDE and DFA, written as they are defined."""

import numpy as np


def recurrence_histogram(x, dimension=4, delay=50, radius=0.2, max_period=1000):
    counts = np.zeros(max_period, dtype=np.int64)
    points = max(len(x) - (dimension - 1) * delay, 0)
    axes = [x[axis * delay :][:points] for axis in range(dimension)]
    for i in range(points):
        inside = sum((axis[i : i + max_period] - axis[i]) ** 2 for axis in axes) <= radius * radius
        returns = np.flatnonzero(inside[1:] & ~inside[:-1])
        counts[returns[:1] + 1] += 1
    return counts


def entropy(counts):
    shares = counts[counts > 0] / counts.sum()
    return -(shares * np.log(shares)).sum() / np.log(len(counts))


def residuals(x, scale):
    """What is left of the cumulative sum in each whole window, once a line is fitted to it."""
    windows = x[: len(x) // scale * scale].reshape(-1, scale).astype(float)
    profiles = np.cumsum(windows - windows[:, :1], axis=1).T
    line = np.vander(np.arange(scale), 2)
    return (profiles - line @ np.linalg.lstsq(line, profiles)[0]).ravel()


def fluctuation_curve(pieces, scales):
    pooled = [np.concatenate([residuals(x, scale) for x in pieces]) for scale in scales]
    return np.sqrt([np.mean(values**2) for values in pooled])
