"""The loops either side of a short-time FFT: cutting frames, and weighing their power."""

from fastvoice.dsp._clones cimport cloned_void

cdef enum:
    LANES = 16  # Partial sums, or frames, that are worked on side by side.
    MOST_BINS = 513


cdef cloned_void _taper(
    const float *samples, const float *window, float area, float *out, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t i, lane
    cdef float sums[LANES]
    # Sums start from one of the samples, so that a constant cancels exactly.
    cdef float offset = samples[length // 2], mean = 0
    for lane in range(LANES):
        sums[lane] = 0
    for i in range(length // LANES):
        for lane in range(LANES):
            sums[lane] += (samples[i * LANES + lane] - offset) * window[i * LANES + lane]
    for lane in range(LANES):
        mean += sums[lane]
    mean = offset + mean / area
    for i in range(length):
        out[i] = (samples[i] - mean) * window[i]


def taper_frames(
    const float[::1] samples,
    const Py_ssize_t[::1] starts,
    const float[::1] window,
    float[:, ::1] out,
):
    """Fill each row of `out` with the frame at its start, less its weighted mean, tapered."""
    cdef Py_ssize_t i, length = window.shape[0]
    cdef float area = 0
    if length == 0 or length % LANES or out.shape[1] != length or out.shape[0] != starts.shape[0]:
        raise ValueError(f"out needs a row per start, as long as a window of n * {LANES} samples")
    for i in range(starts.shape[0]):
        if not 0 <= starts[i] <= samples.shape[0] - length:
            raise ValueError(f"the frame at {starts[i]} leaves the samples")
    with nogil:
        for i in range(length):
            area += window[i]
        for i in range(starts.shape[0]):
            _taper(&samples[starts[i]], &window[0], area, &out[i, 0], length)


cdef cloned_void _weigh(
    const float[:, ::1] spectra,
    const double[:, ::1] weights,
    const Py_ssize_t[:, ::1] reach,
    double[:, ::1] out,
    Py_ssize_t first,
) noexcept nogil:
    cdef Py_ssize_t lane, k, row, count = min(LANES, spectra.shape[0] - first)
    cdef Py_ssize_t bins = weights.shape[1]
    cdef double power[MOST_BINS][LANES]
    cdef double sums[LANES]
    cdef double weight, real, imaginary
    cdef const float *spectrum
    for lane in range(LANES):
        spectrum = &spectra[first + min(lane, count - 1), 0]
        for k in range(bins):
            real, imaginary = spectrum[2 * k], spectrum[2 * k + 1]
            power[k][lane] = real * real + imaginary * imaginary
    for row in range(weights.shape[0]):
        for lane in range(LANES):
            sums[lane] = 0
        for k in range(reach[row, 0], reach[row, 1]):
            weight = weights[row, k]
            for lane in range(LANES):
                sums[lane] += weight * power[k][lane]
        for lane in range(count):
            out[first + lane, row] = sums[lane]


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
