"""Move a border off the frame grid, to the centre of the rise or fall in level that makes it."""

import numpy as np

from libc.math cimport INFINITY, log10f, sqrtf

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._elementary cimport exp_of
from fastvoice.dsp._sums cimport dot, total

cdef enum:
    STEP = 16  # Samples to a point of the envelope: 1 ms.
    SMOOTHING = 12  # Points either side that even out the glottal pulses.
    POINTS = 176  # Of the envelope, around a border.
    FOURS = (POINTS + 2 * SMOOTHING) * 4 + 2  # Groups of four samples that they need.
    SPAN = 4 * FOURS
    PASSES = 3
    SIDE = 40  # Points either side of a border whose levels are compared.

cdef float WIDTH = 30  # Of the Gaussian window in which the centre is taken, in points.
cdef float[2 * SMOOTHING + 1] TAPER = np.hanning(2 * SMOOTHING + 3)[1 : 2 * SMOOTHING + 2]


cdef cloned_void _envelope(const float* x, float* out) noexcept nogil:
    """Give the square root of the amplitude below about 700 Hz, where voicing lies."""
    cdef float fours[FOURS]
    cdef float energies[POINTS + 2 * SMOOTHING]
    cdef float low, mean = total(x, SPAN) / SPAN
    cdef int i, k
    for i in range(FOURS):
        fours[i] = (x[4 * i] + x[4 * i + 1]) + (x[4 * i + 2] + x[4 * i + 3]) - 4 * mean
    for i in range(POINTS + 2 * SMOOTHING):
        energies[i] = 0
        for k in range(4):
            low = fours[4 * i + k] + fours[4 * i + k + 1] + fours[4 * i + k + 2]
            energies[i] += low * low
    for i in range(POINTS):
        out[i] = 0
    for k in range(2 * SMOOTHING + 1):
        for i in range(POINTS):
            out[i] += TAPER[k] * energies[i + k]
    for i in range(POINTS):
        out[i] = sqrtf(sqrtf(out[i]))


cdef cloned_void _shift(const float* envelope, float sign, float* shift) noexcept nogil:
    """Give the points from the middle to the centre of the change, by repeated weighted means."""
    cdef float changes[POINTS]
    cdef float nearness[POINTS]
    cdef float moments[POINTS]
    cdef float weight, away
    cdef int i
    changes[0] = shift[0] = 0
    for i in range(1, POINTS):
        changes[i] = max(sign * (envelope[i] - envelope[i - 1]), <float>0)
    for i in range(POINTS):
        changes[i] *= changes[i]
        moments[i] = changes[i] * (i - POINTS // 2)
    for _ in range(PASSES):
        for i in range(POINTS):
            away = (i - POINTS // 2 - shift[0]) / WIDTH
            nearness[i] = exp_of(<float>-0.5 * away * away)
        weight = dot(changes, nearness, POINTS)
        shift[0] = dot(moments, nearness, POINTS) / weight if weight > 0 else shift[0]


cdef float _rise_db(const float* envelope, float shift) noexcept nogil:
    cdef int i, middle = min(max(POINTS // 2 + <int>shift, <int>SIDE), POINTS - SIDE)
    cdef float earlier, later, before = 1e-30, after = 1e-30, top = 1e-30
    for i in range(middle - SIDE, middle + SIDE):
        top = max(top, envelope[i])
    for i in range(SIDE):
        earlier, later = envelope[middle - 1 - i] / top, envelope[middle + i] / top
        before += (earlier * earlier) * (earlier * earlier)
        after += (later * later) * (later * later)
    return 10 * (log10f(after) - log10f(before))


def tie_to_signal(
    const float[::1] samples, const Py_ssize_t[::1] borders, const unsigned char[::1] onsets
):
    """Give each border's new place in `samples`, at 16 kHz, and its rise or fall in dB.

    One within 0.1 s of an end stays where it is, with an infinite change.
    """
    cdef float envelope[POINTS]
    cdef float sign, shift
    cdef Py_ssize_t i, first
    if borders.shape[0] != onsets.shape[0]:
        raise ValueError("every border must be an onset or not")
    result = np.array(borders), np.full(len(borders), INFINITY)
    cdef Py_ssize_t[::1] places = result[0]
    cdef double[::1] changes = result[1]
    with nogil:
        for i in range(borders.shape[0]):
            first, sign = borders[i] - SPAN // 2, 1 if onsets[i] else -1
            if 0 <= first <= samples.shape[0] - SPAN:
                _envelope(&samples[first], envelope)
                _shift(envelope, sign, &shift)
                places[i] += <Py_ssize_t>(STEP * shift)
                changes[i] = sign * _rise_db(envelope, shift)
    return result
