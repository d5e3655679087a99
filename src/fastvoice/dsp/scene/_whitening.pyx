"""What linear prediction leaves of a sound: its source, without the resonances."""

import numpy as np

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._vectors cimport add_scaled, keep_loop

from fastvoice.dsp.spectral._lpc import error_filters

cpdef enum:
    WIDTH = 1600  # Samples in a window.

cdef enum:
    POLES = 18
    SMOOTHING = 11
    TAPS = POLES + SMOOTHING
    LEFT = WIDTH - TAPS + 1
    LANES = 32
    PART = 64  # Samples that are filtered side by side.

cdef double[WIDTH] TAPER = np.hanning(WIDTH)
# Above 2 kHz, jitter puts a voice's own pulses out of step.
cdef double[SMOOTHING] LOW_PASS = np.hanning(SMOOTHING)


cdef cloned_void _autocorrelate(const float* x, float* centred, double* lags) noexcept nogil:
    cdef double tapered[WIDTH + POLES]
    cdef double sums[LANES]
    cdef double mean = 0
    cdef Py_ssize_t i, k, lag
    for k in range(LANES):
        sums[k] = 0
    for i in range(WIDTH // LANES):
        for k in range(LANES):
            sums[k] += x[i * LANES + k]
    for k in range(LANES):
        mean += sums[k] / WIDTH
    for i in range(WIDTH):
        centred[i], tapered[i] = x[i] - mean, (x[i] - mean) * TAPER[i]
    for i in range(POLES):
        tapered[WIDTH + i] = 0
    for lag in range(POLES + 1):
        for k in range(LANES):
            sums[k] = 0
        for i in range(WIDTH // LANES):
            keep_loop()
            for k in range(LANES):
                sums[k] += tapered[i * LANES + k] * tapered[i * LANES + k + lag]
        lags[lag] = 0
        for k in range(LANES):
            lags[lag] += sums[k]
    lags[0] = lags[0] * (1 + 1e-7) + 1e-30


cdef cloned_void _filter(const float* inverse, float* x) noexcept nogil:
    """Filter in place. Each sample that is left needs only itself and those after it."""
    cdef float taps[TAPS]
    cdef float sums[PART]
    cdef Py_ssize_t part, i, k
    for k in range(TAPS):
        taps[k] = 0
    for i in range(POLES + 1):
        for k in range(SMOOTHING):
            taps[i + k] += inverse[i] * LOW_PASS[k]
    for part in range(WIDTH // PART):
        for i in range(PART):
            sums[i] = 0
        for k in range(TAPS):
            keep_loop()
            add_scaled(sums, taps[TAPS - 1 - k], x + part * PART + k, PART)
        for i in range(PART):
            x[part * PART + i] = sums[i]


def whitened(windows):
    """Give a row for each window of `WIDTH` samples, and the place in a row of its middle."""
    cdef Py_ssize_t i, count = len(windows)
    cdef const float[::1] window
    result = np.zeros((count, WIDTH + TAPS), dtype=np.float32)
    cdef float[:, ::1] rows = result
    cdef double[:, ::1] lags = np.empty((count, POLES + 1))
    for i, window in enumerate(windows):
        if window.shape[0] != WIDTH:
            raise ValueError(f"a window is {WIDTH} samples")
        _autocorrelate(&window[0], &rows[i, 0], &lags[i, 0])
    cdef const float[:, ::1] inverses = error_filters(lags)
    for i in range(count):
        _filter(&inverses[i, 0], &rows[i, 0])
    return result, LEFT // 2
