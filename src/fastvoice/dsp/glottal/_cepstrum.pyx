"""The height of a cepstrum's peak above its trend."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._elementary cimport log_of
from fastvoice.dsp._vectors cimport keep_loop

cdef enum:
    QUEFRENCIES = 501  # From 0 to 50 ms, in steps of 0.1 ms.
    SMOOTHING = 5  # Half of 1 ms.
    PEAK_FIRST = 31  # The periods of 330 and 60 Hz.
    PEAK_LAST = 166
    TREND_FIRST = 10
    TREND_STEP = 5  # Smoothing leaves little to be learnt from the points in between.
    TREND_POINTS = 99
    TREND_PAIRS = TREND_POINTS // 2
    RANKED = 112  # TREND_POINTS, rounded up to whole vectors.

CEPSTRUM_LENGTH = 2 * (QUEFRENCIES - 1)

cdef float DB = 4.342944819  # 10 / ln(10)


cdef inline float _median(const float *values, int count, int ranked) noexcept nogil:
    """Find the median of an odd count by ranking every value, which needs no branches."""
    cdef int below[RANKED]
    cdef Py_ssize_t i, k
    cdef float median = -INFINITY
    for k in range(ranked):
        below[k] = 0
    for i in range(count):
        keep_loop()
        for k in range(ranked):
            below[k] += values[i] < values[k]
    for k in range(count):
        if below[k] == count // 2:
            return values[k]
    for k in range(count):  # The median is among equal values.
        median = max(median, values[k] if below[k] < count // 2 else -INFINITY)
    return median


cdef cloned_void _prominence(const float *cepstrum, double period, double *out) noexcept nogil:
    cdef float power[QUEFRENCIES + SMOOTHING]
    cdef float smooth[QUEFRENCIES]
    cdef float levels[RANKED]
    cdef float slopes[RANKED]
    cdef float slope, value
    cdef Py_ssize_t q, k
    cdef int first = PEAK_FIRST, last = PEAK_LAST
    if period < PEAK_FIRST:
        first = max(<int>(0.9 * period), <int>TREND_FIRST)
    if period > PEAK_LAST - SMOOTHING:
        last = <int>min(1.1 * period, QUEFRENCIES - 1.0)
    for q in range(QUEFRENCIES + SMOOTHING):  # The cepstrum mirrors itself past the last one.
        power[q] = cepstrum[q] * cepstrum[q]
    for q in range(TREND_FIRST, QUEFRENCIES):
        value = <float>0.5 * (power[q - SMOOTHING] + power[q + SMOOTHING])
        for k in range(2 * SMOOTHING - 1):
            value += power[q + 1 - SMOOTHING + k]
        smooth[q] = value
    cdef int ranks[QUEFRENCIES]  # The bits of powers rank as they do, and their maximum vectorises.
    memcpy(&ranks[first], &smooth[first], (last + 1 - first) * sizeof(float))
    cdef int top = 0, peak = last, place
    for q in range(first, last + 1):
        top = max(top, ranks[q])
    for place in range(first, last + 1):
        peak = min(peak, place if ranks[place] == top else last)
    for k in range(RANKED):
        slopes[k], levels[k] = 0, 1
    for k in range(TREND_POINTS):
        levels[k] = smooth[TREND_FIRST + k * TREND_STEP]
    for k in range(RANKED):
        levels[k] = log_of(levels[k])
    # Theil's incomplete method: each point of the first half pairs with one of the second.
    for k in range(TREND_PAIRS):
        slopes[k] = (levels[k + TREND_PAIRS + 1] - levels[k]) / (TREND_PAIRS + 1)
    slope = _median(slopes, TREND_PAIRS, 64)
    for k in range(RANKED):
        levels[k] -= slope * <int>k
    value = _median(levels, TREND_POINTS, RANKED) + slope * (peak - TREND_FIRST) / TREND_STEP
    out[0] = DB * (log_of(smooth[peak]) - value)


cdef cloned_void _log_magnitudes(float *spectrum) noexcept nogil:
    cdef float power
    cdef Py_ssize_t k
    for k in range(QUEFRENCIES):
        power = spectrum[2 * k] * spectrum[2 * k] + spectrum[2 * k + 1] * spectrum[2 * k + 1]
        # Rounding can leave a bin at zero.
        spectrum[2 * k], spectrum[2 * k + 1] = <float>0.5 * log_of(power + <float>1e-30), 0


def take_logs(float[:, ::1] spectra):
    """Put its log magnitude in place of each bin up to 5 kHz. Their two parts are interleaved."""
    cdef Py_ssize_t i
    if spectra.shape[1] < 2 * QUEFRENCIES:
        raise ValueError(f"a spectrum needs {QUEFRENCIES} bins")
    with nogil:
        for i in range(spectra.shape[0]):
            _log_magnitudes(&spectra[i, 0])


def peak_prominences(const float[:, ::1] cepstra, const double[::1] periods, double[::1] out):
    """Fill `out` with the height in dB of each smoothed power cepstrum's peak above its trend.

    The search is widened to take in each of `periods`, which are in steps of 0.1 ms, or NaN.
    """
    cdef Py_ssize_t i
    if cepstra.shape[1] != CEPSTRUM_LENGTH or not len(out) == len(cepstra) == len(periods):
        raise ValueError(f"each value of out needs a period and {CEPSTRUM_LENGTH} points")
    with nogil:
        for i in range(out.shape[0]):
            _prominence(&cepstra[i, 0], periods[i], &out[i])
