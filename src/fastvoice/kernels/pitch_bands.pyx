"""Split 16 kHz audio into the 4 kHz bands in which pitch is sought.

Every filter is symmetric and finite, so the bands stay aligned and a click is soon forgotten.
"""

import numpy as np

from libc.math cimport fabsf
from libc.string cimport memcpy

from fastvoice.kernels.clones cimport cloned_void

TILE_FRAMES = TILE

cdef enum:
    PART = 80  # As many sums as the vector registers hold.

cdef struct Filter:
    int length
    float taps[63]
    int offsets[63]  # Where each tap reads, so that one loop also decimates and dilates.


cdef Filter make_filter(taps, offsets):
    cdef Filter made
    made.length = len(taps)
    for k in range(made.length):
        made.taps[k], made.offsets[k] = taps[k], offsets[k]
    return made


cdef Filter make_decimator(taps, int shift):
    """Read from the four phases of the input, centred 7 output samples behind the newest."""
    positions = 4 * (16 - 7) + shift + np.arange(len(taps)) - len(taps) // 2
    return make_filter(taps, positions % 4 * (16 + SPAN) + positions // 4)


def _low_pass(length, cutoff, beta):
    taps = np.sinc(2 * cutoff * (np.arange(length) - length // 2)) * np.kaiser(length, beta)
    return taps / taps.sum()


_high_taps = _low_pass(15, 4000 / 16000, 3) - _low_pass(15, 1500 / 16000, 3)
cdef Filter BASE_FILTER = make_decimator(_low_pass(63, 1600 / 16000, 5), 0)
cdef Filter EARLY_HIGH_FILTER = make_decimator(_high_taps, -1)
cdef Filter LATE_HIGH_FILTER = make_decimator(_high_taps, 1)
cdef Filter TOP_FILTER = make_decimator(np.array([-1, 6, -15, 20, -15, 6, -1]) / 64, 0)
cdef Filter SMOOTHER = make_filter(_low_pass(15, 500 / 4000, 3), 34 + np.arange(15))
cdef Filter RUMBLE_FILTER = make_filter(np.eye(21)[10] - _low_pass(21, 0, 4), 4 * np.arange(21))


cdef cloned_void convolve(const Filter* design, const float* source, float* out) noexcept nogil:
    cdef float total[PART]
    cdef const float* shifted
    cdef float tap
    cdef Py_ssize_t _part, i, k
    for _part in range(SPAN // PART):
        for i in range(PART):
            total[i] = design.taps[0] * source[design.offsets[0] + i]
        for k in range(1, design.length):
            keep_loop()
            tap, shifted = design.taps[k], source + design.offsets[k]
            for i in range(PART):
                total[i] += tap * shifted[i]
        for i in range(PART):
            out[i] = total[i]
        source += PART
        out += PART


cdef cloned_void split(Bands bands, const float* samples) noexcept nogil:
    cdef float early[SPAN]
    cdef float late[SPAN]
    cdef const float* phases = &bands.phases[0][0]
    cdef Py_ssize_t i
    for i in range(SPAN):
        bands.phases[0][16 + i] = samples[4 * i]
        bands.phases[1][16 + i] = samples[4 * i + 1]
        bands.phases[2][16 + i] = samples[4 * i + 2]
        bands.phases[3][16 + i] = samples[4 * i + 3]
    convolve(&BASE_FILTER, phases, &bands.wide[0][48])
    convolve(&EARLY_HIGH_FILTER, phases, early)
    convolve(&LATE_HIGH_FILTER, phases, late)
    convolve(&TOP_FILTER, phases, &bands.wide[2][48])
    for i in range(SPAN):
        bands.wide[1][48 + i] = fabsf(early[i]) + fabsf(late[i])
    convolve(&SMOOTHER, bands.wide[0], &bands.smooth[0][80])
    convolve(&SMOOTHER, bands.wide[1], &bands.smooth[1][80])
    convolve(&RUMBLE_FILTER, bands.smooth[0], &bands.rows[LOW][KEPT])
    convolve(&RUMBLE_FILTER, bands.smooth[1], &bands.rows[ENVELOPE][KEPT])
    for i in range(SPAN):
        bands.rows[BASE][KEPT + i] = bands.wide[0][1 + i]
        bands.rows[MID][KEPT + i] = bands.wide[0][1 + i] - bands.smooth[0][40 + i]
        bands.rows[HIGH][KEPT + i] = bands.wide[1][1 + i]
        bands.rows[TOP][KEPT + i] = bands.wide[2][1 + i]


cdef class Bands:
    """The filters' memory, and the latest stretch of each band."""

    def push(self, const float[::1] tile):
        """Take one tile of samples and give the new part of each band."""
        if tile.shape[0] != 4 * SPAN:
            raise ValueError(f"a tile holds {4 * SPAN} samples, not {tile.shape[0]}")
        self.step(&tile[0])
        return np.array(self.rows, dtype=np.float32)[:, KEPT:]

    cdef void step(self, const float* samples) noexcept nogil:
        cdef float held[4 * SPAN]
        cdef Py_ssize_t i
        if not self.started:  # Hold the first sample, so that a DC offset makes no step.
            self.started = True
            for i in range(4 * SPAN):
                held[i] = samples[0]
            self.advance(held)
            self.advance(held)
        self.advance(samples)

    cdef void advance(self, const float* samples) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(ROWS):
            memcpy(self.rows[row], &self.rows[row][SPAN], KEPT * sizeof(float))
        for row in range(4):
            memcpy(self.phases[row], &self.phases[row][SPAN], 16 * sizeof(float))
        for row in range(3):
            memcpy(self.wide[row], &self.wide[row][SPAN], 48 * sizeof(float))
        for row in range(2):
            memcpy(self.smooth[row], &self.smooth[row][SPAN], 80 * sizeof(float))
        split(self, samples)
