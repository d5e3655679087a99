"""RPDE and DFA of any series, exactly as given: nothing is resampled, centred or scaled."""

from collections.abc import Iterable
from itertools import islice
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvoice.dsp.dynamics._summaries import all_within
from fastvoice.dsp.dynamics.pooled import (
    DELAY,
    DIMENSION,
    MAX_PERIOD,
    RADIUS,
    SCALES,
    Fluctuations,
    Recurrences,
)

MOST_DIMENSIONS = 1000
LONGEST_LAG = 10_000_000
LONGEST_SCALE = 10**12
MOST_SCALES = 100_000
LARGEST_VALUE = 1e100  # Squares, and their sums, stay far inside the range of float64.


def rpde(
    x: ArrayLike,
    *,
    dimension: int = DIMENSION,
    delay: int = DELAY,
    radius: float = RADIUS,
    max_period: int = MAX_PERIOD,
) -> float:
    """Measure the recurrence period density entropy [1]_: how far a series is from periodic.

    The defaults suit a voice at 25 kHz that is scaled to a peak of 1.

    Parameters
    ----------
    x : array_like of shape (n_samples,)
        Finite real numbers.
    dimension : int
        Coordinates of each embedded point, from 1 to 1,000.
    delay : int
        Samples between those coordinates. The first and last may lie up to 10,000,000 apart.
    radius : float
        Euclidean distance within which a point has returned, in the units of `x`.
    max_period : int
        Only returns after fewer samples than this are counted. From 3 to 10,000,000.

    Returns
    -------
    float
        The entropy of `recurrence_histogram` over ``ln(max_period)``: 0 if all returns take the
        same time, and NaN if there are none.

    References
    ----------
    .. [1] Little, McSharry, Roberts, Costello and Moroz (2007), Exploiting nonlinear recurrence and
       fractal scaling properties for voice disorder detection, BioMed. Eng. OnLine 6, 23.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * np.arange(5000) / 200)
    >>> noise = np.random.default_rng(0).normal(0, 0.1, 5000)
    >>> round(fv.rpde(tone), 1), round(fv.rpde(tone + noise), 1)
    (0.0, 0.5)
    """
    return _recurrences(x, dimension, delay, radius, max_period).entropy()


def recurrence_histogram(
    x: ArrayLike,
    *,
    dimension: int = DIMENSION,
    delay: int = DELAY,
    radius: float = RADIUS,
    max_period: int = MAX_PERIOD,
) -> NDArray[np.int64]:
    """Count how long embedded points take to leave their neighbourhood and first come back.

    Parameters
    ----------
    x, dimension, delay, radius, max_period
        As for `rpde`, which cites the method.

    Returns
    -------
    ndarray of shape (max_period,)
        Element ``T`` is the number of points that returned after ``T`` samples.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * np.arange(5000) / 200)
    >>> print(fv.recurrence_histogram(tone, radius=0.01).argmax())
    200
    """
    return _recurrences(x, dimension, delay, radius, max_period).counts


def dfa(x: ArrayLike, *, scales: Iterable[int] = SCALES) -> float:
    """Measure the scaling exponent of detrended fluctuation analysis [1]_.

    The default scales suit a voice at 25 kHz.

    Parameters
    ----------
    x : array_like of shape (n_samples,)
        Finite real numbers.
    scales : iterable of int
        At least two different window lengths, each from 3 to ``n_samples``.

    Returns
    -------
    float
        Alpha, the slope of `fluctuation_curve` on log axes: 0.5 for white noise, 1.5 for
        Brownian motion, and NaN for a constant.

    References
    ----------
    .. [1] Little, McSharry, Roberts, Costello and Moroz (2007), Exploiting nonlinear recurrence and
       fractal scaling properties for voice disorder detection, BioMed. Eng. OnLine 6, 23.

    Examples
    --------
    >>> noise = np.random.default_rng(0).standard_normal(25_000)
    >>> round(fv.dfa(noise), 1), round(fv.dfa(noise.cumsum()), 1)
    (0.5, 1.5)
    """
    lengths = _lengths(scales)
    if min(lengths) == max(lengths):
        raise ValueError("scales must hold at least two different lengths to give a slope")
    return _fluctuations(x, lengths).exponent()


def fluctuation_curve(x: ArrayLike, *, scales: Iterable[int] = SCALES) -> NDArray[np.float64]:
    """Measure how far the cumulative sum strays from lines fitted to adjacent windows.

    Parameters
    ----------
    x, scales
        As for `dfa`, which cites the method. One scale is enough.

    Returns
    -------
    ndarray of shape (n_scales,)
        The root mean square residual of the samples that whole windows cover, in the units of `x`.

    Examples
    --------
    >>> noise = np.random.default_rng(0).standard_normal(25_000)
    >>> print(fv.fluctuation_curve(noise, scales=[15, 60, 240]).round())
    [1. 2. 4.]
    """
    return _fluctuations(x, _lengths(scales)).curve()


def _recurrences(
    x: ArrayLike, dimension: int, delay: int, radius: float, max_period: int
) -> Recurrences:
    dimension = _whole("dimension", dimension, 1, MOST_DIMENSIONS)
    delay = _whole("delay", delay, 1, LONGEST_LAG // max(dimension - 1, 1))
    recurrences = Recurrences(dimension, delay, _whole("max_period", max_period, 3, LONGEST_LAG))
    if (
        not isinstance(radius, float | Real)
        or not 1 / LARGEST_VALUE <= float(radius) <= LARGEST_VALUE
    ):
        raise ValueError(
            f"radius={radius!r} must be a number from {1 / LARGEST_VALUE:g} to {LARGEST_VALUE:g}"
        )
    recurrences.add(_series(x), float(radius))
    return recurrences


def _lengths(scales: Iterable[int]) -> list[int]:
    if isinstance(scales, np.ndarray):
        scales = scales.tolist()
    if not isinstance(scales, Iterable):
        raise ValueError(f"scales={scales!r} must be window lengths, such as range(50, 200, 20)")
    lengths = list(islice(scales, MOST_SCALES + 1))
    if not 0 < len(lengths) <= MOST_SCALES:
        raise ValueError(f"scales must hold from 1 to {MOST_SCALES:,} window lengths")
    return [
        n if type(n) is int and 3 <= n <= LONGEST_SCALE else _whole("scale", n, 3, LONGEST_SCALE)
        for n in lengths
    ]


def _fluctuations(x: ArrayLike, lengths: list[int]) -> Fluctuations:
    series = _series(x)
    if max(lengths) > len(series):
        raise ValueError(
            f"x has {len(series)} samples, too few for a window of {max(lengths)}; "
            "give a longer series or shorter scales"
        )
    fluctuations = Fluctuations(lengths)
    # Unlike a mean, a median takes a constant to exactly zero. A few samples are enough for it.
    few = sorted(series[:: len(series) // 9 + 1].tolist())
    fluctuations.add(series, few[len(few) // 2])
    return fluctuations


def _series(x: ArrayLike) -> NDArray[np.float64]:
    given = np.asarray(x)
    if given.ndim != 1:
        raise ValueError(f"x has shape {given.shape}; give one series, such as x[:, 0]")
    if given.dtype.kind not in "biuf":
        raise ValueError(f"x holds {given.dtype} values; give real numbers")
    series = np.ascontiguousarray(given, np.float64)
    if not series.flags.aligned:
        series = series.copy()
    if not all_within(series, LARGEST_VALUE):
        index = np.argmin(np.abs(series) <= LARGEST_VALUE)
        raise ValueError(
            f"x[{index}] is {series[index]}; give finite values within ±{LARGEST_VALUE:g}"
        )
    return series


def _whole(name: str, value: object, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, Real) and not value < low and value <= high and not value % 1:
        return int(float(value))
    raise ValueError(f"{name}={value!r} must be a whole number from {low} to {high:,}")
