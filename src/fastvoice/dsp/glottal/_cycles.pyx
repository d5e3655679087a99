"""Mark glottal cycles by matching the waveform of each with the next."""

from libc.math cimport NAN, ceil, fabs, fabsf, floor, sqrt

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp.glottal._correlation cimport NEAR, Match, best_match
from fastvoice.dsp._sums cimport energy

import numpy as np

cdef enum:
    SHORTEST = 12  # Limits of a period, in samples. They bound every buffer and every read.
    LONGEST = 480
    PADDING = 2 * LONGEST
    LONGEST_PAIR = 267  # Two cycles that last longer (60 Hz at 16 kHz) are never timed as one.
    SURVEYED = 7  # Cycles either side that decide whether the voice alternates.

cdef enum:
    TIME, PERIOD, AMPLITUDE, NEXT_AMPLITUDE
    UNLIKE_NEXT, UNLIKE_SECOND, PAIR_PERIOD  # Scratch. Unlikeness is one less the correlation.
    COLUMNS

MARGIN = PADDING

cdef double EARLIEST = 0.8, LATEST = 1.25  # Where the next cycle may lie, in expected periods.
cdef double LEAD = 0.46, WIDTH = 0.95  # The matched window: before the mark, and in all.
cdef double LEAST_MATCH = 0.6
# A window that moves by under this share of the recent peaks, which fade with each cycle, is a gap.
cdef float GAP_SHARE = 0.03, PEAK_FADE = 0.9
cdef double PULSE_REACH = 0.17  # Half the width of the window of amplitude, in periods.
cdef double PATIENCE = 0.5  # The summed relative lead at which another peak takes over the mark.
# Cycles alternate if the second is closer than the next by both this ratio and this difference.
cdef double ALTERNATION_RATIO = 0.45, ALTERNATION_GAP = 0.01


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


cdef inline double _lead(double rival, double own) noexcept nogil:
    """Give the share by which one peak is the higher, capped so that one cycle moves no mark."""
    return min(1 - fabs(own / rival), PATIENCE) if fabs(rival) > 0 else -1


cdef inline double _bounded(double period) noexcept nogil:
    return min(period, <double>LONGEST) if period > SHORTEST else SHORTEST


cdef double _period_at(const double *periods, Py_ssize_t count, double frame) noexcept nogil:
    frame = min(max(frame, 0.0), count - 1.0)
    cdef Py_ssize_t i = <Py_ssize_t>frame
    return _bounded(periods[i] + (frame - i) * (periods[min(i + 1, count - 1)] - periods[i]))


cdef Match _match(const float *window, int width, int first, int last, float peak) noexcept nogil:
    """A gap has no period, though its offset or a resampler's ringing would match itself."""
    cdef Py_ssize_t i
    for i in range(1, width):
        if fabsf(window[i] - window[0]) > GAP_SHARE * peak:
            return best_match(window, width, first, last)
    return Match((first + last) / 2.0, 0)


cdef Py_ssize_t _mark_run(
    const float *x, const double *periods, Py_ssize_t frames, int hop, double *row
) noexcept nogil:
    """Mark the cycles of one run, whose first frame is centred on `x[0]`, and count them."""
    cdef double period = _period_at(periods, frames, 0), excess = 0, time
    cdef Py_ssize_t rival = 0, count = 0
    cdef const float *window
    cdef int width, pair
    cdef float peak = 0
    cdef Match match
    cdef Py_ssize_t mark = _extremum(x, period / 2, period / 2)
    while mark + period < (frames - 1) * hop:
        period = _period_at(periods, frames, (mark + period / 2) / hop)
        window, width = x + mark - <int>(LEAD * period + 0.5), <int>(WIDTH * period + 0.5)
        peak = max(fabsf(x[mark] - window[0]), PEAK_FADE * peak)  # Less any drift.
        match = _match(window, width, <int>(EARLIEST * period), <int>(LATEST * period) + 1, peak)
        time = mark + match.lag
        row[TIME] = mark
        row[PERIOD] = row[PAIR_PERIOD] = match.lag if match.correlation > LEAST_MATCH else NAN
        row[UNLIKE_NEXT] = row[UNLIKE_SECOND] = 1 - match.correlation
        _pulse_amplitude(x, mark, PULSE_REACH * period, row + AMPLITUDE)
        _pulse_amplitude(x, time, PULSE_REACH * period, row + NEXT_AMPLITUDE)
        pair = <int>(2 * period + 0.5)
        if row[UNLIKE_NEXT] > ALTERNATION_GAP and pair <= LONGEST_PAIR:
            match = _match(window, width, pair - NEAR, pair + NEAR, peak)
            row[UNLIKE_SECOND] = 1 - match.correlation
            row[PAIR_PERIOD] = match.lag / 2 if match.correlation > LEAST_MATCH else NAN
        row, count = row + COLUMNS, count + 1
        # Stay on the same peak of the waveform until a rival has outdone it for a while.
        rival = _extremum(x, time + (rival - mark), 1) if excess > 0 else mark
        if excess == 0 or fabs(rival - time) > period / 2:
            rival, excess = _extremum(x, time, period / 2), 0
        mark = _extremum(x, time, 1)
        excess = max(excess + _lead(x[rival], x[mark]), 0) if rival != mark else 0
        if excess > PATIENCE:
            mark, excess = rival, 0
    return count


cdef void _time_alternation_by_pairs(double[:, ::1] rows) noexcept nogil:
    """Cycles of two alternating shapes share no point to time, so time each by the next but one."""
    cdef Py_ssize_t i, count = rows.shape[0], surveyed = 0
    cdef double unlike_next = 0, unlike_second = 0
    for i in range(-SURVEYED, count):
        if i + SURVEYED < count:
            unlike_next += rows[i + SURVEYED, UNLIKE_NEXT]
            unlike_second += rows[i + SURVEYED, UNLIKE_SECOND]
            surveyed += 1
        if i > SURVEYED:
            unlike_next -= rows[i - SURVEYED - 1, UNLIKE_NEXT]
            unlike_second -= rows[i - SURVEYED - 1, UNLIKE_SECOND]
            surveyed -= 1
        if i >= 0 and surveyed > SURVEYED and unlike_second < min(
            ALTERNATION_RATIO * unlike_next, unlike_next - ALTERNATION_GAP * surveyed
        ):
            rows[i, PERIOD] = rows[i, PAIR_PERIOD]


def mark_cycles(
    const float[::1] x, const double[::1] periods, const Py_ssize_t[:, ::1] runs, int hop
):
    """Give a row per cycle: its time, its period, its amplitude and that of the cycle after it.

    Frame `i` is centred on `x[MARGIN + i * hop]`, and `periods[i]` is its expected period. Times
    count from frame 0. All are in samples. The period is NaN where the next cycle is unlike this
    one, and a row of NaN ends each run.
    """
    cdef Py_ssize_t run, start, stop, i, count = 0, marked
    cdef double shortest, room = 0
    if hop < 1 or x.shape[0] < periods.shape[0] * hop + 2 * PADDING:
        raise ValueError(f"{x.shape[0]} samples do not cover the frames and their margins")
    for run in range(runs.shape[0]):
        start, stop = runs[run, 0], runs[run, 1]
        if not 0 <= start < stop <= periods.shape[0]:
            raise ValueError(f"run {run} is empty or lies outside the frames")
        shortest = LONGEST
        for i in range(start, stop):
            shortest = min(shortest, _bounded(periods[i]))
        # Marks lie at least a third of the run's shortest period apart, on average.
        room += 3 + 3 * (stop - start) * hop / shortest
    marks = np.empty((<Py_ssize_t>room, COLUMNS))
    cdef double[:, ::1] rows = marks
    with nogil:
        for run in range(runs.shape[0]):
            start, stop = runs[run, 0], runs[run, 1]
            marked = _mark_run(
                &x[PADDING + start * hop], &periods[start], stop - start, hop, &rows[count, 0]
            )
            _time_alternation_by_pairs(rows[count : count + marked])
            for i in range(count, count + marked):
                rows[i, TIME] += start * hop
            for i in range(COLUMNS):
                rows[count + marked, i] = NAN
            count += marked + 1
    return marks[:count, :UNLIKE_NEXT]
