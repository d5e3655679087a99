"""Match a stretch of voice with the next one: glottal cycles, and the periodicity of frames."""

from libc.math cimport NAN, ceil, fabs, fabsf, floor, sqrt, sqrtf

from fastvoice.kernels.clones cimport cloned_void
from fastvoice.kernels.sums cimport energy, total

import numpy as np

cdef enum:
    BLOCK = 32  # Lags that one pass over the window correlates.
    REACH = 8  # Lags either side of a peak that place it between samples.
    TAPS = 2 * REACH + 1
    ORDER = 8
    SHORTEST = 12  # Limits of a period, in samples. They bound every buffer and every read.
    LONGEST = 480
    MOST_LAGS = LONGEST // 2 + TAPS + BLOCK
    PADDING = 2 * LONGEST

cdef enum:
    TIME, PERIOD, AMPLITUDE, NEXT_AMPLITUDE, MARK_COLUMNS

MARGIN = PADDING

cdef double EARLIEST = 0.8, LATEST = 1.25  # Where the next cycle may lie, in expected periods.
cdef double LEAD = 0.45  # The share of the matched window that comes before the mark.
cdef double LEAST_MATCH = 0.3
cdef double PULSE_REACH = 0.18  # Half the width of the window of amplitude, in periods.
cdef double PATIENCE = 1  # The summed relative lead at which another peak takes over the mark.

# Turns TAPS values into the first ORDER coefficients of the polynomial through them.
cdef double TAYLOR[TAPS][ORDER]
nodes = np.arange(-REACH, REACH + 1.0)
TAYLOR = [
    (np.poly(nodes[nodes != node]) / np.prod(node - nodes[nodes != node]))[::-1][:ORDER]
    for node in nodes
]


cdef struct Match:
    double lag
    double correlation


cdef cloned_void _correlate(
    const float *a, const float *b, int n, int lags, float *out
) noexcept nogil:
    """Give the normalised correlation of `a[:n]` with `b[k : k + n]` for each `k < lags`."""
    cdef float sums[BLOCK]
    cdef float energies[MOST_LAGS]
    cdef const float *p
    cdef const float *q
    cdef Py_ssize_t block, i, k
    cdef float own = energy(a, n), other = energy(b, n)
    for block in range((lags + BLOCK - 1) // BLOCK):
        for k in range(BLOCK):
            sums[k] = 0
        p, q = a, b + block * BLOCK
        for i in range(n // 2):  # Two samples a step halve the chain of dependent additions.
            for k in range(BLOCK):
                sums[k] += p[0] * q[k] + p[1] * q[k + 1]
            p, q = p + 2, q + 2
        if n % 2:
            for k in range(BLOCK):
                sums[k] += p[0] * q[k]
        for k in range(BLOCK):
            out[block * BLOCK + k] = sums[k]
    for k in range(lags):
        energies[k] = other
        other += b[k + n] * b[k + n] - b[k] * b[k]
    for k in range(lags):
        out[k] = out[k] / sqrtf(own * energies[k]) if own * energies[k] > 0 else 0


cdef cloned_void _centre(const float *x, int n, float *out) noexcept nogil:
    cdef float mean = total(x, n) / n
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = x[i] - mean


cdef Match _summit(const float *r) noexcept nogil:
    """Find the top of the curve through `r`, whose highest sample is `r[REACH]`."""
    cdef double c[ORDER]
    cdef double slope, bend, height = 0
    cdef double rise = r[REACH] - r[REACH - 1], fall = r[REACH] - r[REACH + 1]
    cdef double at = 0.5 * (rise - fall) / (rise + fall)
    cdef int j, k
    for j in range(ORDER):
        c[j] = 0
    for k in range(TAPS):
        for j in range(ORDER):
            c[j] += TAYLOR[k][j] * r[k]
    for k in range(2):  # Newton's method, from the top of the parabola.
        slope = bend = 0
        for j in range(ORDER - 1, 0, -1):
            bend = bend * at + slope
            slope = slope * at + j * c[j]
        if bend < 0 and fabs(at - slope / bend) < 1:
            at -= slope / bend
    for j in range(ORDER - 1, -1, -1):
        height = height * at + c[j]
    return Match(at, height) if fabs(at) < 1 else Match(0, 0)


cdef Match _best_match(const float *x, int n, int first, int last) noexcept nogil:
    """Find the highest peak of correlation of `x[:n]` with itself `first` to `last` lags on."""
    cdef float r[MOST_LAGS]
    cdef float top = 0
    cdef int k, best = 0, lags = last - first + TAPS
    cdef Match match
    _correlate(x, x + first - REACH, n, lags, r)
    for k in range(REACH, lags - REACH):
        if (r[k] > top) & (r[k] >= r[k - 1]) & (r[k] > r[k + 1]):
            best, top = k, r[k]
    if best == 0 or top > 2:  # Only rounding or overflow gives so high a correlation.
        return Match((first + last) / 2.0, 0)
    match = _summit(r + best - REACH)
    match.lag += first - REACH + best
    return match


cdef cloned_void _pulse_amplitude(
    const float *x, double time, double reach, double *out
) noexcept nogil:
    """Give the RMS under a Hann window that is centred between samples, at `time`."""
    cdef float weights[LONGEST]
    cdef float weighted[LONGEST]
    cdef Py_ssize_t first = <Py_ssize_t>ceil(time - reach)
    cdef int i, n = <Py_ssize_t>floor(time + reach) + 1 - first
    cdef float offset = first - time, scale = 1 / reach, u, cosine
    for i in range(n):
        u = (offset + i) * scale
        cosine = (1 - u * u) * (1 - u * u * (<float>0.2335 - <float>0.0190 * u * u))
        weights[i] = cosine * cosine  # cos(pi u / 2) squared, to 1e-4.
        weighted[i] = weights[i] * x[first + i]
    out[0] = sqrt(energy(weighted, n) / energy(weights, n))


cdef Py_ssize_t _extremum(const float *x, double time, double reach) noexcept nogil:
    cdef Py_ssize_t i, best = <Py_ssize_t>(time + 0.5)
    cdef float top = fabsf(x[best])
    for i in range(<Py_ssize_t>ceil(time - reach), <Py_ssize_t>floor(time + reach) + 1):
        if fabsf(x[i]) > top:
            best, top = i, fabsf(x[i])
    return best


cdef inline double _bounded(double period) noexcept nogil:
    return min(max(period, <double>SHORTEST), <double>LONGEST)


cdef double _period_at(const double *periods, Py_ssize_t count, double frame) noexcept nogil:
    frame = min(max(frame, 0.0), count - 1.0)
    cdef Py_ssize_t i = <Py_ssize_t>frame
    return _bounded(periods[i] + (frame - i) * (periods[min(i + 1, count - 1)] - periods[i]))


cdef Py_ssize_t _mark_run(
    const float *x, const double *periods, Py_ssize_t frames, int hop, double *row
) noexcept nogil:
    """Mark the cycles of one run, whose first frame is centred on `x[0]`, and count them."""
    cdef double period = _period_at(periods, frames, 0), excess = 0, time
    cdef Py_ssize_t near, highest, count = 0
    cdef Match match
    cdef Py_ssize_t mark = _extremum(x, period / 2, period / 2)
    while mark + period < (frames - 1) * hop:
        period = _period_at(periods, frames, (mark + period / 2) / hop)
        match = _best_match(
            x + mark - <int>(LEAD * period + 0.5),
            <int>(period + 0.5),
            <int>(EARLIEST * period),
            <int>(LATEST * period) + 1,
        )
        time = mark + match.lag
        row[TIME] = mark
        row[PERIOD] = match.lag if match.correlation > LEAST_MATCH else NAN
        _pulse_amplitude(x, mark, PULSE_REACH * period, row + AMPLITUDE)
        _pulse_amplitude(x, time, PULSE_REACH * period, row + NEXT_AMPLITUDE)
        row, count = row + MARK_COLUMNS, count + 1
        # Stay on the same peak of the waveform until another has outdone it for a while.
        near, highest = _extremum(x, time, 1), _extremum(x, time, period / 2)
        excess = 0 if near == highest else excess + 1 - fabs(x[near] / x[highest])
        if excess > PATIENCE:
            near, excess = highest, 0
        mark = near
    return count


cdef _check_extent(Py_ssize_t samples, Py_ssize_t frames, int hop):
    if hop < 1 or samples < frames * hop + 2 * PADDING:
        raise ValueError(f"{samples} samples do not cover {frames} frames and their margins")


def mark_cycles(
    const float[::1] x, const double[::1] periods, const Py_ssize_t[:, ::1] runs, int hop
):
    """Give a row per cycle: its time, its period, its amplitude and that of the cycle after it.

    Frame `i` is centred on `x[MARGIN + i * hop]`, and `periods[i]` is its expected period. Times
    count from frame 0. All are in samples. The period is NaN where the next cycle is unlike this
    one, and a row of NaN ends each run.
    """
    cdef Py_ssize_t run, start, stop, i, frame, count = 0, marked
    cdef double room = runs.shape[0]
    _check_extent(x.shape[0], periods.shape[0], hop)
    for run in range(runs.shape[0]):
        if not 0 <= runs[run, 0] < runs[run, 1] <= periods.shape[0]:
            raise ValueError(f"run {run} is empty or lies outside the frames")
        # Marks lie at least a third of the run's shortest period apart, on average.
        start, stop = runs[run, 0], runs[run, 1]
        shortest = _bounded(periods[start])
        for frame in range(start, stop):
            shortest = min(shortest, _bounded(periods[frame]))
        room += 2 + 3 * (stop - start) * hop / shortest
    marks = np.empty((<Py_ssize_t>room, MARK_COLUMNS))
    cdef double[:, ::1] rows = marks
    with nogil:
        for run in range(runs.shape[0]):
            start, stop = runs[run, 0], runs[run, 1]
            marked = _mark_run(
                &x[PADDING + start * hop], &periods[start], stop - start, hop, &rows[count, 0]
            )
            for i in range(count, count + marked):
                rows[i, TIME] += start * hop
            for i in range(MARK_COLUMNS):
                rows[count + marked, i] = NAN
            count += marked + 1
    return marks[:count]


def periodicity(
    const float[::1] x, const double[::1] periods, const Py_ssize_t[::1] frames, int hop, int width
):
    """Give, for each of `frames`, the correlation of `width` samples with those a period later.

    `x` and `periods` are as for `mark_cycles`. The lag is the best within 4% of the period.
    """
    cdef float centred[2 * PADDING]
    cdef const float *source
    cdef Py_ssize_t i
    cdef int n, lag, slack
    _check_extent(x.shape[0], periods.shape[0], hop)
    if not 0 < width <= LONGEST:
        raise ValueError(f"width={width} must be from 1 to {LONGEST} samples")
    for i in range(frames.shape[0]):
        if not 0 <= frames[i] < periods.shape[0]:
            raise ValueError(f"there is no frame {frames[i]}")
    correlations = np.empty(frames.shape[0])
    cdef double[::1] out = correlations
    with nogil:
        for i in range(frames.shape[0]):
            lag = <int>(_bounded(periods[frames[i]]) + 0.5)
            slack = min(max(lag // 25, BLOCK // 2 - REACH - 1), lag // 4)
            n = max(width, lag)
            source = &x[PADDING + frames[i] * hop - (n + lag) // 2]
            _centre(source, n + lag + slack + REACH + BLOCK, centred)
            out[i] = _best_match(centred, n, lag - slack, lag + slack).correlation
    return correlations
