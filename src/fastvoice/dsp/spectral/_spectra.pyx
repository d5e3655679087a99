"""The loops either side of a short-time FFT: cutting frames, and weighing their power."""

import numpy as np

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._sums cimport fold, total
from fastvoice.dsp._vectors cimport add_scaled_doubles, inlined_void, keep_loop

cdef enum:
    LANES = 16  # Partial sums, or frames, that are worked on side by side.
    MOST_BINS = 513


cdef inline inlined_void _weighted_mean(
    const float *samples, const float *weights, float area, Py_ssize_t length, float *out
) noexcept nogil:
    cdef Py_ssize_t i, lane
    cdef float sums[LANES]
    # Sums start from one of the samples, so that a constant cancels exactly.
    cdef float offset = samples[length // 2], mean = 0
    for lane in range(LANES):
        sums[lane] = 0
    for i in range(length // LANES):
        keep_loop()
        for lane in range(LANES):
            sums[lane] += (samples[i * LANES + lane] - offset) * weights[i * LANES + lane]
    for i in range(length - length % LANES, length):
        mean += (samples[i] - offset) * weights[i]
    out[0] = offset + (mean + fold(sums)) / area


cdef cloned_void _taper(
    const float *samples, const float *weights, float area, const float *window, float *out,
    Py_ssize_t length,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float mean = 0
    if area:
        _weighted_mean(samples, weights, area, length, &mean)
    for i in range(length):
        out[i] = (samples[i] - mean) * window[i]


def taper_frames(
    const float[::1] samples,
    const Py_ssize_t[::1] starts,
    const float[::1] window,
    float[:, ::1] out,
    const float[::1] weights = None,
):
    """Fill each row of `out` with the frame at its start, less its mean, tapered.

    The mean is taken with `weights`: by default the window's own, which empties the spectrum's
    first bin. Weights of zero leave the mean in.
    """
    cdef Py_ssize_t i, length = window.shape[0]
    cdef float area
    if weights is None:
        weights = window
    if not 0 < length == out.shape[1] == weights.shape[0] or out.shape[0] != starts.shape[0]:
        raise ValueError("out needs a row per start, as long as the window and the weights")
    for i in range(starts.shape[0]):
        if not 0 <= starts[i] <= samples.shape[0] - length:
            raise ValueError(f"the frame at {starts[i]} leaves the samples")
    with nogil:
        area = total(&weights[0], length)
        for i in range(starts.shape[0]):
            _taper(&samples[starts[i]], &weights[0], area, &window[0], &out[i, 0], length)


cdef cloned_void _weigh(
    const float[:, ::1] spectra,
    const double[:, ::1] weights,
    const Py_ssize_t[:, ::1] reach,
    double[:, ::1] out,
    Py_ssize_t first,
) noexcept nogil:
    cdef Py_ssize_t lane, k, row, count = min(LANES, spectra.shape[0] - first)
    cdef Py_ssize_t pair, start, stop, bins = weights.shape[1]
    cdef double power[MOST_BINS][LANES]
    cdef double even[LANES]  # Two sets of sums halve the chain of dependent additions.
    cdef double odd[LANES]
    cdef double real, imaginary
    cdef const float *spectrum
    for lane in range(LANES):
        spectrum = &spectra[first + min(lane, count - 1), 0]
        for k in range(bins):
            real, imaginary = spectrum[2 * k], spectrum[2 * k + 1]
            power[k][lane] = real * real + imaginary * imaginary
    for row in range(weights.shape[0]):
        start, stop = reach[row, 0], max(reach[row, 0], reach[row, 1])
        for lane in range(LANES):
            even[lane] = odd[lane] = 0
        for pair in range((stop - start) // 2):
            keep_loop()
            k = start + 2 * pair
            add_scaled_doubles(even, weights[row, k], power[k], LANES)
            add_scaled_doubles(odd, weights[row, k + 1], power[k + 1], LANES)
        if (stop - start) % 2:
            add_scaled_doubles(even, weights[row, stop - 1], power[stop - 1], LANES)
        for lane in range(count):
            out[first + lane, row] = even[lane] + odd[lane]


def weigh_power(
    const float[:, ::1] spectra,
    const double[:, ::1] weights,
    const Py_ssize_t[:, ::1] reach,
    double[:, ::1] out,
):
    """Fill `out` with `abs(spectra) ** 2 @ weights.T`, real and imaginary parts interleaved.

    Each row of `weights` is read only from the start to the stop in its row of `reach`.
    """
    cdef Py_ssize_t i, bins = weights.shape[1], rows = weights.shape[0]
    if not 0 < bins <= min(MOST_BINS, spectra.shape[1] // 2):
        raise ValueError(f"weights for {bins} bins do not fit the spectra")
    if (out.shape[0], out.shape[1], reach.shape[0], reach.shape[1]) != (
        spectra.shape[0], rows, rows, 2
    ):
        raise ValueError("out needs a row per spectrum, and reach a pair per row of weights")
    for i in range(rows):
        if reach[i, 0] < 0 or reach[i, 1] > bins:
            raise ValueError(f"reach leaves the {bins} bins")
    with nogil:
        for i in range((spectra.shape[0] + LANES - 1) // LANES):
            _weigh(spectra, weights, reach, out, i * LANES)


cdef cloned_void _difference(const float *x, Py_ssize_t n, float factor, float *out) noexcept nogil:
    cdef Py_ssize_t i
    out[0] = x[0] - factor * x[0]
    for i in range(1, n):
        out[i] = x[i] - factor * x[i - 1]


def difference(const float[::1] x, float factor):
    """Give `x[n] - factor * x[n - 1]`, as if the first sample had been held before it."""
    result = np.empty(x.shape[0], dtype=np.float32)
    cdef float[::1] out = result
    if x.shape[0]:
        with nogil:
            _difference(&x[0], x.shape[0], factor, &out[0])
    return result
