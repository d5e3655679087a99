"""Count the samples that were clipped. Only the blocks that reach an extreme are read twice."""

import numpy as np

from libc.math cimport fabsf, sqrtf

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._sums cimport total
from fastvoice.dsp._vectors cimport keep_loop

cdef enum:
    LANES = 32
    BINS = 48  # Of a histogram from 0.5 to 1.1 times the peaks' height.
    PEAK_BINS = 24  # The upper ones, among which samples may pile up.
    LEAST_BLOCKS = 4
    ENOUGH_BLOCKS = 48
    MOST_READ = 1280  # Samples of a block that go into the histogram.

cdef float BIN_WIDTH = 0.0125
# The density of a pile over that below it. Rounded peaks of one height reach 4 or 5.
cdef float SURE_PILE = 6, LEAST_PILE = 1.8
# A lesser pile needs peaks that vary this much less than the level does, if that varies at all.
cdef float STIFFNESS = 0.45, CLOSE_STIFFNESS = 0.7, LEAST_VARIATION = 0.025
cdef float EXACT = 0.008  # A signal that varies less repeats its samples, and any of them piles up.


cdef cloned_void _extremes(const float* x, Py_ssize_t n, float* top, float* bottom) noexcept nogil:
    cdef float highs[LANES]
    cdef float lows[LANES]
    cdef float value
    cdef Py_ssize_t i, k
    for k in range(LANES):
        highs[k] = lows[k] = x[0]
    for i in range(n // LANES):
        for k in range(LANES):
            value = x[i * LANES + k]
            highs[k] = value if value > highs[k] else highs[k]
            lows[k] = value if value < lows[k] else lows[k]
    for k in range(n % LANES):
        highs[k], lows[k] = max(highs[k], x[n - 1 - k]), min(lows[k], x[n - 1 - k])
    for k in range(LANES // 4):
        for i in range(1, 4):
            highs[k] = max(highs[k], highs[k + i * (LANES // 4)])
            lows[k] = min(lows[k], lows[k + i * (LANES // 4)])
    for k in range(1, LANES // 4):
        highs[0], lows[0] = max(highs[0], highs[k]), min(lows[0], lows[k])
    top[0], bottom[0] = highs[0], lows[0]


def block_extremes(const float[::1] x, Py_ssize_t length):
    """Give a row of the highest sample of each block, and one of the lowest."""
    cdef Py_ssize_t block, count = (x.shape[0] + length - 1) // max(length, 1)
    result = np.empty((2, count), dtype=np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        for block in range(count):
            _extremes(
                &x[block * length], min(length, x.shape[0] - block * length),
                &out[0, block], &out[1, block],
            )
    return result


cdef _check(const float[::1] x, const float[:, ::1] peaks, Py_ssize_t length):
    if peaks.shape[0] != 2 or not 0 <= (peaks.shape[1] - 1) * length < x.shape[0]:
        raise ValueError("the extremes are not those of these samples")


def count_repeats(const float[::1] x, const float[:, ::1] peaks, Py_ssize_t length):
    """Count the samples at an extreme that follow another: a natural peak is one sample wide."""
    cdef Py_ssize_t side, block, i, count = 0
    cdef float extreme
    _check(x, peaks, length)
    for side in range(2):
        extreme = peaks[side, 0]
        for block in range(peaks.shape[1]):
            extreme = min(extreme, peaks[1, block]) if side else max(extreme, peaks[0, block])
        for block in range(peaks.shape[1]):
            if peaks[side, block] == extreme:
                for i in range(max(block * length, 1), min((block + 1) * length, x.shape[0])):
                    count += (x[i] == extreme) & (x[i - 1] == extreme)
    return count


cdef float _variation(const float[::1] values) noexcept:
    """Give the mean distance from the mean, as a share of it."""
    cdef float mean = 0, distance = 0
    cdef Py_ssize_t i
    for i in range(values.shape[0]):
        mean += values[i] / values.shape[0]
    for i in range(values.shape[0]):
        distance += fabsf(values[i] / mean - 1) / values.shape[0]
    return distance


cdef cloned_void _level(const float* x, int n, float* level) noexcept nogil:
    """Give the RMS under a bell, so that it does not matter where the cycles fall."""
    cdef float lanes[LANES]
    cdef float u, value, scale = <float>2 / n
    cdef Py_ssize_t i
    cdef int k
    for k in range(LANES):
        lanes[k] = 0
    for i in range(n // LANES):
        keep_loop()
        for k in range(LANES):
            u = (<int>i * LANES + k) * scale - 1
            value = x[i * LANES + k] * (1 - u * u)
            lanes[k] += value * value
    level[0] = sqrtf(total(lanes, LANES))


cdef cloned_void _find(const float* x, int n, float value, int* place) noexcept nogil:
    cdef int i, first = n - 1
    for i in range(n):
        first = min(first, i if x[i] == value else n)
    place[0] = first


cdef void _add_to_bins(
    const float* x, Py_ssize_t n, int step, float scale, float lowest, int* bins
) noexcept nogil:
    """Most samples lie outside the bins, in runs that a branch would not foresee."""
    cdef float inside[MOST_READ]
    cdef float place
    cdef Py_ssize_t i, count = 0
    for i in range(n):
        place = inside[count] = x[i * step] * scale - lowest
        count += (place >= 0) & (place < BINS)
    for i in range(count):
        bins[<int>inside[i]] += 1


cdef Py_ssize_t _piled(const float[::1] x, const float[::1] peaks, float sign, Py_ssize_t length):
    cdef int k
    cdef Py_ssize_t block, count = 0, whole = x.shape[0] // length
    cdef float first = 0, second = 0, height = 0, peak
    for block in range(whole):  # The third highest, which no click sets.
        peak = sign * peaks[block]
        height = max(height, min(second, peak))
        second, first = max(second, min(first, peak)), max(first, peak)
    if not height > 0:
        return 0

    # Clipped peaks keep their height as the level changes.
    cdef float[:, ::1] near = np.empty((3, whole), dtype=np.float32)
    for block in range(1, whole - 1):  # Not one in which the sound starts or stops.
        if count >= ENOUGH_BLOCKS and block % 4:
            continue
        peak = min(sign * peaks[block - 1], sign * peaks[block + 1])
        if fabsf(sign * peaks[block] / height - 1) < <float>0.12 and peak > <float>0.2 * height:
            _level(&x[block * length], length, &near[1, count])
            _find(&x[block * length], length, peaks[block], &k)
            _level(&x[block * length + k - length // 8], length // 4, &near[2, count])
            near[0, count], count = sign * peaks[block], count + 1
    if count < LEAST_BLOCKS + min(whole // 50, 4):
        return 0
    cdef float variation = _variation(near[1, :count])
    cdef float stiffness = _variation(near[0, :count]) / variation
    if variation < EXACT or (variation > LEAST_VARIATION and stiffness > <float>1.5 * STIFFNESS):
        return 0

    cdef int bins[BINS + 1]
    cdef int step = max(length // (MOST_READ // 2), 1)  # Samples at 16 kHz are enough.
    cdef float scale = sign / (height * BIN_WIDTH), lowest = <float>0.5 / BIN_WIDTH
    cdef int top = BINS - PEAK_BINS, pile = 0, below = 10
    for k in range(BINS + 1):
        bins[k] = 0
    for block in range(whole):
        if sign * peaks[block] > <float>0.55 * height:
            _add_to_bins(&x[block * length], length // step, step, scale, lowest, bins)
    for k in range(BINS - PEAK_BINS, BINS):
        if bins[k - 1] + bins[k] + bins[k + 1] > pile:
            top, pile = k, bins[k - 1] + bins[k] + bins[k + 1]
    for k in range(top - 14, top - 4):
        below += bins[k]
    cdef float density = (pile / 3.0) / (below / 10.0)
    cdef bint is_stiff = variation > LEAST_VARIATION and stiffness < min(STIFFNESS, density / 8)
    # A block's level varies with where a syllable ends in it, too. That beside the peak does not.
    is_stiff &= stiffness * variation < CLOSE_STIFFNESS * _variation(near[2, :count])
    return pile * step if density > (LEAST_PILE if is_stiff else SURE_PILE) else 0


def count_piled(const float[::1] x, const float[:, ::1] peaks, Py_ssize_t length):
    """Count the samples that pile up at one height, as clipped ones do after a filter or codec."""
    _check(x, peaks, length)
    return _piled(x, peaks[0], 1, length) + _piled(x, peaks[1], -1, length)
