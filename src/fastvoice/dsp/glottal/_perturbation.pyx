"""How far each glottal cycle departs from its neighbours: the terms of jitter and shimmer."""

from libc.math cimport NAN, fabs, log10

import numpy as np

TERMS = (
    "period", "jitter", "rap", "ppq5", "amplitude", "shimmer", "shimmer_db", "apq3", "apq5", "apq11"
)

cdef enum:
    PERIOD, JITTER, RAP, PPQ5, AMPLITUDE, SHIMMER, SHIMMER_DB, APQ3, APQ5, APQ11


cdef inline double _within(double ratio, double factor) noexcept nogil:
    return ratio if ratio <= factor and ratio * factor >= 1 else NAN


cdef inline double _departure(
    const double[::1] ratios, Py_ssize_t i, Py_ssize_t reach
) noexcept nogil:
    """Give the distance of value `i` from the mean of those within `reach`, as a share of it.

    `ratios[i]` is value `i + 1` over value `i`. One NaN among those used makes the result NaN.
    """
    cdef double later = 1, earlier = 1, total = 1
    cdef Py_ssize_t k
    if i < reach or i + reach > ratios.shape[0]:
        return NAN
    for k in range(reach):
        later *= ratios[i + k]
        earlier /= ratios[i - 1 - k]
        total += later + earlier
    return fabs(1 - total / (2 * reach + 1))


def cycle_terms(
    const double[:] periods,
    const double[:] amplitudes,
    const double[:] next_amplitudes,
    double period_factor,
    double amplitude_factor,
):
    """Give a row of `TERMS` per cycle, in the units of the periods and of the amplitudes.

    A term is NaN if it involves a NaN period, or neighbours that differ by more than their factor.
    """
    cdef Py_ssize_t i, count = periods.shape[0]
    cdef double period, amplitude
    if amplitudes.shape[0] != count or next_amplitudes.shape[0] != count:
        raise ValueError("every cycle needs a period and two amplitudes")
    terms = np.empty((count, len(TERMS)))
    cdef double[:, ::1] out = terms
    cdef double[::1] stretch = np.empty(count), growth = np.empty(count)
    with nogil:
        for i in range(count):
            period = periods[i + 1] if i + 1 < count else NAN
            stretch[i] = _within(period / periods[i], period_factor)
            amplitude = next_amplitudes[i] if periods[i] > 0 else NAN
            growth[i] = _within(amplitude / amplitudes[i], amplitude_factor)
        for i in range(count):
            period = periods[i]
            amplitude = amplitudes[i] if period > 0 else NAN
            out[i, PERIOD] = period
            out[i, JITTER] = period * fabs(stretch[i] - 1)
            out[i, RAP] = period * _departure(stretch, i, 1)
            out[i, PPQ5] = period * _departure(stretch, i, 2)
            out[i, AMPLITUDE] = amplitude
            out[i, SHIMMER] = amplitude * fabs(growth[i] - 1)
            out[i, SHIMMER_DB] = 20 * fabs(log10(growth[i]))
            out[i, APQ3] = amplitude * _departure(growth, i, 1)
            out[i, APQ5] = amplitude * _departure(growth, i, 2)
            out[i, APQ11] = amplitude * _departure(growth, i, 5)
    return terms
