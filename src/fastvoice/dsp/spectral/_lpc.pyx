"""Formants from autocorrelations: Levinson's recursion, then Aberth's root iteration.

Every step runs on many frames side by side, which is what lets it use vector instructions.
"""

import numpy as np

from libc.math cimport M_PI, NAN, acos, cos, logf, sin, sqrtf

from fastvoice.dsp._clones cimport cloned_void

cdef enum:
    LANES = 32
    MOST_POLES = 18
    MOST_SWEEPS = 40
    FORMANTS = 3

ctypedef float Lanes[LANES]


cdef cloned_void _predict(
    const double[:, :] lags, Py_ssize_t first, Lanes *polynomial
) noexcept nogil:
    """Find the coefficients of each frame's prediction error filter, highest power first."""
    cdef Py_ssize_t order = lags.shape[1] - 1, lane, m, k
    cdef double r[MOST_POLES + 1][LANES]
    cdef double a[MOST_POLES + 1][LANES]
    cdef double before[MOST_POLES + 1][LANES]
    cdef double error[LANES]
    cdef double reflection[LANES]
    for k in range(order + 1):
        for lane in range(LANES):
            r[k][lane] = lags[min(first + lane, lags.shape[0] - 1), k]
            a[k][lane] = 1.0 if k == 0 else 0.0
    for lane in range(LANES):
        error[lane] = r[0][lane] * (1 + 1e-10)  # A trace of noise keeps a pure tone stable.
    for m in range(1, order + 1):
        for lane in range(LANES):
            reflection[lane] = 0
        for k in range(m):
            for lane in range(LANES):
                reflection[lane] -= a[k][lane] * r[m - k][lane]
                before[k][lane] = a[k][lane]
        for lane in range(LANES):
            reflection[lane] /= error[lane]
            error[lane] *= 1 - reflection[lane] * reflection[lane]
        for k in range(1, m + 1):
            for lane in range(LANES):
                a[k][lane] += reflection[lane] * before[m - k][lane]
    for k in range(order + 1):
        for lane in range(LANES):
            polynomial[k][lane] = <float>a[k][lane]


def error_filters(const double[:, :] lags):
    """Give the prediction error filter for each row of autocorrelations."""
    cdef Py_ssize_t i, k
    cdef Lanes polynomial[MOST_POLES + 1]
    if not 2 <= lags.shape[1] <= MOST_POLES + 1:
        raise ValueError(f"lags needs 2 to {MOST_POLES + 1} columns")
    result = np.empty((lags.shape[0], lags.shape[1]), dtype=np.float32)
    cdef float[:, ::1] out = result
    for i in range(lags.shape[0]):
        if not i % LANES:
            _predict(lags, i, polynomial)
        for k in range(lags.shape[1]):
            out[i, k] = polynomial[k][i % LANES]
    return result


cdef cloned_void _find_roots(
    const Lanes *polynomial, Py_ssize_t order, Lanes *xs, Lanes *ys
) noexcept nogil:
    """Move the guesses `xs + i ys` onto the roots.

    A lane rests once it has settled, so that no frame's roots depend on the frames beside it.
    """
    cdef Py_ssize_t _sweep, i, k, lane
    cdef Lanes active, stride
    cdef Lanes x, y, value_x, value_y, slope_x, slope_y, push_x, push_y
    cdef float u, v, scale, step_x, step_y
    cdef float one = 1, tiny = 1e-30
    cdef float settled = 1e-6  # Of a squared step. Convergence is cubic, so little error is left.
    cdef float far = 2  # Roots lie in the unit circle, and a guess that strays would overflow.
    cdef int moving
    for lane in range(LANES):
        active[lane], stride[lane] = 1, 0
    for _sweep in range(MOST_SWEEPS):
        for i in range(order):
            for lane in range(LANES):
                x[lane], y[lane] = xs[i][lane], ys[i][lane]
                value_x[lane] = one
                value_y[lane] = slope_x[lane] = slope_y[lane] = push_x[lane] = push_y[lane] = 0
            for k in range(1, order + 1):
                for lane in range(LANES):
                    u = slope_x[lane] * x[lane] - slope_y[lane] * y[lane] + value_x[lane]
                    v = slope_x[lane] * y[lane] + slope_y[lane] * x[lane] + value_y[lane]
                    slope_x[lane], slope_y[lane] = u, v
                    u = value_x[lane] * x[lane] - value_y[lane] * y[lane] + polynomial[k][lane]
                    v = value_x[lane] * y[lane] + value_y[lane] * x[lane]
                    value_x[lane], value_y[lane] = u, v
            for k in range(order):
                if k != i:
                    for lane in range(LANES):
                        u, v = x[lane] - xs[k][lane], y[lane] - ys[k][lane]
                        scale = one / (u * u + v * v + tiny)
                        push_x[lane] += u * scale
                        push_y[lane] -= v * scale
            for lane in range(LANES):
                # The step is value / (slope - value * push).
                u = slope_x[lane] - value_x[lane] * push_x[lane] + value_y[lane] * push_y[lane]
                v = slope_y[lane] - value_x[lane] * push_y[lane] - value_y[lane] * push_x[lane]
                scale = active[lane] / (u * u + v * v + tiny)
                step_x = (value_x[lane] * u + value_y[lane] * v) * scale
                step_y = (value_y[lane] * u - value_x[lane] * v) * scale
                xs[i][lane] = min(max(x[lane] - step_x, -far), far)
                ys[i][lane] = min(max(y[lane] - step_y, -far), far)
                stride[lane] = max(stride[lane], step_x * step_x + step_y * step_y)
        moving = 0
        for lane in range(LANES):
            moving += stride[lane] > settled
            active[lane], stride[lane] = stride[lane] > settled, 0
        if not moving:
            return


cdef cloned_void _keep_lowest(
    const Lanes *xs, const Lanes *ys, Py_ssize_t order, float limit, Lanes *cosines, Lanes *radii
) noexcept nogil:
    """Keep the upper roots with the largest cosines under `limit` in size. One of -2 is none."""
    cdef Py_ssize_t i, rank, lane
    cdef Lanes cosine, radius
    cdef float x, y, held_cosine, held_radius, none = -2
    cdef bint is_lower
    for rank in range(FORMANTS):
        for lane in range(LANES):
            cosines[rank][lane] = radii[rank][lane] = none
    for i in range(order):
        for lane in range(LANES):
            x, y = xs[i][lane], ys[i][lane]
            radius[lane] = sqrtf(x * x + y * y)
            x /= radius[lane]
            cosine[lane] = x if (y > 0) & (x < limit) & (x > -limit) else none
        for rank in range(FORMANTS):  # The root takes its rank, and pushes the others on.
            for lane in range(LANES):
                x, y = cosine[lane], radius[lane]
                held_cosine, held_radius = cosines[rank][lane], radii[rank][lane]
                is_lower = x > held_cosine
                cosines[rank][lane] = x if is_lower else held_cosine
                radii[rank][lane] = y if is_lower else held_radius
                cosine[lane] = held_cosine if is_lower else x
                radius[lane] = held_radius if is_lower else y


def lowest_formants(const double[:, :] lags, double ceiling, double margin, double[:, :] out):
    """Fill `out` with each row's three lowest pole frequencies, then their bandwidths, or NaN.

    `ceiling` is half the rate of the lags. Poles within `margin` of it, or of 0, are no formants.
    """
    cdef Py_ssize_t order = lags.shape[1] - 1, count = lags.shape[0], block, first, i, lane
    cdef Lanes polynomial[MOST_POLES + 1]
    cdef Lanes xs[MOST_POLES]
    cdef Lanes ys[MOST_POLES]
    cdef Lanes cosines[FORMANTS]
    cdef Lanes radii[FORMANTS]
    cdef double hz = ceiling / M_PI  # In a radian.
    cdef float x, y
    if not 1 <= order <= MOST_POLES or out.shape[0] != count or out.shape[1] != 2 * FORMANTS:
        raise ValueError(f"lags needs 2 to {MOST_POLES + 1} columns, and out six per row")
    with nogil:
        for block in range((count + LANES - 1) // LANES):
            first = block * LANES
            _predict(lags, first, polynomial)
            for i in range(order):
                # A neutral vowel, turned a little: mirrored guesses could never become real roots.
                x = <float>(0.9 * cos(M_PI * (2 * i + 0.9) / order))
                y = <float>(0.9 * sin(M_PI * (2 * i + 0.9) / order))
                for lane in range(LANES):
                    xs[i][lane], ys[i][lane] = x, y
            _find_roots(polynomial, order, xs, ys)
            _keep_lowest(xs, ys, order, <float>cos(margin / hz), cosines, radii)
            for lane in range(min(LANES, count - first)):
                for i in range(FORMANTS):
                    x, y = cosines[i][lane], radii[i][lane]
                    out[first + lane, i] = acos(x) * hz if x > -2 else NAN
                    out[first + lane, FORMANTS + i] = -2 * logf(y) * hz if x > -2 else NAN
