"""Slow and plain twins of the kernels behind jitter, shimmer, HNR and CPPS."""

import numpy as np
from scipy.interpolate import make_interp_spline


def best_match(x, start, length, first, last):
    """Give the lag and height of the highest normalised correlation of `x[start:][:length]`."""
    own = x[start : start + length]
    lags = np.arange(first - 8, last + 9)
    others = [x[start + lag : start + lag + length] for lag in lags]
    heights = [own @ other / np.sqrt((own @ own) * (other @ other)) for other in others]
    fine = np.arange(first, last, 0.001)
    curve = make_interp_spline(lags, heights, k=7)(fine)
    return fine[curve.argmax()], curve.max()


def hann_rms(x, time, reach):
    offsets = (np.arange(len(x)) - time) / reach
    window = np.where(np.abs(offsets) < 1, 0.5 + 0.5 * np.cos(np.pi * offsets), 0)
    return np.sqrt(np.sum((window * x) ** 2) / np.sum(window**2))


def departures(values, points, factor):
    """Give each value's distance from the next (2 points), or from the mean around it."""
    found = []
    for i in range(len(values) - points + 1):
        near = values[i : i + points]
        ratios = near[1:] / near[:-1]
        if np.all((ratios <= factor) & (ratios >= 1 / factor)):
            other = near[0] if points == 2 else near.mean()
            found.append(abs(near[points // 2] - other))
    return np.array(found)


def cepstral_prominence(x, centre):
    """Give the CPPS of the 100 ms around `centre`, at 16 kHz."""
    frame = (
        x[centre - 800 : centre + 800]
        - np.exp(-2 * np.pi * 50 / 16_000) * (x[centre - 801 : centre + 799])
    )
    window = np.exp(-48 * ((np.arange(1600) - 799.5) / 1601) ** 2) - np.exp(-12)
    spectrum = np.fft.rfft((frame - frame.mean()) * window)[:501]
    power = np.fft.irfft(np.log(np.abs(spectrum))) ** 2  # A point every 0.1 ms.
    levels = 10 * np.log10(np.convolve(power, [0.5, *[1] * 9, 0.5], "same"))
    points = np.arange(10, 501, 5)
    early, late = points[:49], points[50:]
    slope = np.median((levels[late] - levels[early]) / (late - early))
    intercept = np.median(levels[points] - slope * points)
    peak = 31 + levels[31:167].argmax()
    return levels[peak] - (intercept + slope * peak)
