"""Match a stretch of signal with a later one, to a fraction of a sample."""

from libc.math cimport INFINITY, NAN, fabs, sqrtf

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._sums cimport dot, energy, total
from fastvoice.dsp._vectors cimport add_scaled, add_scaled_doubles, keep_loop

import numpy as np

cdef enum:
    TAPS = 2 * REACH + 1
    ORDER = 8
    MOST_LAGS = WIDEST + TAPS + BLOCK


def _taylor_weights():
    """Fit what turns TAPS samples of a sinusoid into its Taylor coefficients at the middle one.

    The fit is closest at low frequencies, where a voice has its power.
    """
    angles = np.linspace(0, 0.85 * np.pi, 64)[:, None]
    orders = np.arange(ORDER)
    samples = np.exp(1j * angles * np.arange(-REACH, REACH + 1))
    coefficients = (1j * angles) ** orders / np.maximum(orders, 1).cumprod()
    given, wanted = (side / (angles + 0.05) ** 2 for side in (samples, coefficients))
    return np.linalg.lstsq(
        np.vstack([given.real, given.imag]), np.vstack([wanted.real, wanted.imag]), rcond=None
    )[0]


cdef double TAYLOR[TAPS][16]  # Padded, to be summed as vectors.
TAYLOR = np.pad(_taylor_weights(), [(0, 0), (0, 16 - ORDER)])


cdef cloned_void _correlate(
    const float *a, const float *b, int n, int lags, float *out
) noexcept nogil:
    """Give the normalised correlation of `a[:n]` with `b[k : k + n]` for each `k < lags`."""
    cdef float even[BLOCK]
    cdef float odd[BLOCK]
    cdef float energies[MOST_LAGS]
    cdef const float *later
    cdef Py_ssize_t block, i, k
    cdef float norm, own = sqrtf(energy(a, n)), other = energy(b, n)
    for block in range((lags + BLOCK - 1) // BLOCK):
        for k in range(BLOCK):
            even[k] = odd[k] = 0
        later = b + block * BLOCK
        for i in range(n // 2):  # Two sets of sums halve the chain of dependent additions.
            keep_loop()
            add_scaled(even, a[2 * i], later + 2 * i, BLOCK)
            add_scaled(odd, a[2 * i + 1], later + 2 * i + 1, BLOCK)
        if n % 2:
            add_scaled(even, a[n - 1], later + n - 1, BLOCK)
        for k in range(BLOCK):
            out[block * BLOCK + k] = even[k] + odd[k]
    for k in range(lags):
        energies[k] = other
        other += b[k + n] * b[k + n] - b[k] * b[k]
    for k in range(lags):
        norm = own * sqrtf(energies[k])
        out[k] = out[k] / norm if norm > 0 else 0


cdef cloned_void _summit(const float *r, Match *top) noexcept nogil:
    """Find the top of the curve through `r`, whose highest sample is `r[REACH]`."""
    cdef double c[16]
    cdef double slope, bend, height = 0
    cdef double rise = r[REACH] - r[REACH - 1], fall = r[REACH] - r[REACH + 1]
    cdef double at = 0.5 * (rise - fall) / (rise + fall)
    cdef int j, k
    for j in range(16):
        c[j] = 0
    for k in range(TAPS):
        keep_loop()
        add_scaled_doubles(c, r[k], TAYLOR[k], 16)
    for _ in range(2):  # Newton's method, from the top of the parabola.
        slope = bend = 0
        for j in range(ORDER - 1, 0, -1):
            bend = bend * at + slope
            slope = slope * at + j * c[j]
        if bend < 0 and fabs(at - slope / bend) < 1:
            at -= slope / bend
    for j in range(ORDER - 1, -1, -1):
        height = height * at + c[j]
    top[0] = Match(at, height) if fabs(at) < 1 else Match(0, 0)


cdef cloned_void _highest_peak(const float *r, int lags, int *best, float *top) noexcept nogil:
    """Peaks compete by their parabolas, since a sharp one may fall between two lags."""
    cdef int peaks[MOST_LAGS]
    cdef float rise, fall, height
    cdef Py_ssize_t k, at, count = 0
    for k in range(REACH, lags - REACH):  # Listed first, so that no branch waits on the signal.
        peaks[count] = k
        count += (r[k] >= r[k - 1]) & (r[k] > r[k + 1])
    best[0], top[0] = 0, 0
    for at in range(count):
        k = peaks[at]
        rise, fall = r[k] - r[k - 1], r[k] - r[k + 1]
        height = r[k] + (rise - fall) * (rise - fall) / (8 * (rise + fall))
        if r[k] > <float>0.8 * top[0] and height > top[0]:
            best[0], top[0] = k, height


cdef Match best_match(const float *x, int n, int first, int last) noexcept nogil:
    """Find the highest peak of correlation of `x[:n]` with itself `first` to `last` lags on.

    Without a positive peak, give the middle lag and a correlation of 0.
    """
    cdef float r[MOST_LAGS]
    cdef float top
    cdef int best, lags = last - first + TAPS
    cdef Match match
    _correlate(x, x + first - REACH, n, lags, r)
    _highest_peak(r, lags, &best, &top)
    if best == 0 or top > 2:  # Only rounding or overflow gives so high a correlation.
        return Match((first + last) / 2.0, 0)
    _summit(r + best - REACH, &match)
    match.lag += first - REACH + best
    return match


cdef cloned_void _centre(const float *x, int n, float *out) noexcept nogil:
    cdef float mean = total(x, n) / n
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = x[i] - mean


cdef cloned_void _bound_peak(
    const float *x, int n, int lag, int slack, double *least
) noexcept nogil:
    """If the correlation at `lag` tops those `slack` either side, a peak between is as high."""
    cdef float r[3]
    cdef const float *later
    cdef Py_ssize_t k
    for k in range(3):
        later = x + lag + (k - 1) * slack
        r[k] = dot(x, later, n) / sqrtf(energy(later, n))
    least[0] = r[1] / sqrtf(energy(x, n)) if r[1] > r[0] and r[1] > r[2] else 0


def periodicity(
    const float[::1] x,
    const Py_ssize_t[::1] centres,
    const double[::1] periods,
    int width,
    float enough=INFINITY,
):
    """Give the correlation of `width` samples with those a period later, around each centre.

    All are in samples. The lag is the best within 4% of the period or 1/38 of the width, and the
    window holds at least one period. The result is NaN where the windows leave `x`. One that is
    over `enough` may be given too low, which saves the search.
    """
    cdef Py_ssize_t i, start, span, count = centres.shape[0]
    cdef int n, lag, slack
    cdef double least
    if periods.shape[0] != count or width < 1:
        raise ValueError("every centre needs a period, and the width must be positive")
    correlations = np.full(count, NAN)
    cdef double[::1] out = correlations
    cdef float[::1] centred = np.empty(min(x.shape[0], 6 * <Py_ssize_t>width) + 1, np.float32)
    with nogil:
        for i in range(count):
            if not 2 * REACH <= periods[i] < centred.shape[0]:
                continue
            lag = <int>(periods[i] + 0.5)
            slack = min(max(lag // 25, width // 38), lag // 4, WIDEST // 2)
            n = max(width, lag)
            start, span = centres[i] - (n + lag) // 2, n + lag + slack + OVERREAD
            if start >= 0 and span <= min(x.shape[0] - start, centred.shape[0]):
                _centre(&x[start], span, &centred[0])
                least = 0
                if enough < 1:
                    _bound_peak(&centred[0], n, lag, slack, &least)
                if least <= enough:
                    least = best_match(&centred[0], n, lag - slack, lag + slack).correlation
                out[i] = least
    return correlations
