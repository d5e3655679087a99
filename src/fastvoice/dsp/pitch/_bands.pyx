"""Split 16 kHz audio into the 4 kHz bands in which pitch is sought.

Every filter is symmetric and finite, so each band has one delay and a click is soon forgotten.
"""

import numpy as np

from libc.math cimport fabsf
from libc.string cimport memcpy

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._vectors cimport add_scaled, inlined_void, keep_loop, move, on_a_line

cdef enum:
    PART = 80  # As many sums as the vector registers hold.

cdef float RESIDUE = 1e-6  # The most that rounding leaves of a constant, as a share of it.

cdef struct Filter:
    int length
    float taps[47]
    int offsets[47]  # Where each tap reads, so that one loop also decimates and dilates.


cdef Filter make_filter(taps, offsets):
    cdef Filter made
    made.length = len(taps)
    for k in range(made.length):
        made.taps[k], made.offsets[k] = taps[k], offsets[k]
    return made


cdef Filter make_decimator(taps):
    """Read from the four phases of the input."""
    positions = 4 * (KEPT - BASE_DELAY) + np.arange(len(taps)) - len(taps) // 2
    return make_filter(taps, positions % 4 * (KEPT + SPAN) + positions // 4)


def _low_pass(length, hz, rate, beta):
    taps = np.sinc(2 * hz / rate * (np.arange(length) - length // 2)) * np.kaiser(length, beta)
    return taps / taps.sum()


def _past(row, delays):
    """Give the places in `Bands.rows` that lie `delays` before the newest tile of a row."""
    return (2 * row + 1) * SPAN - np.array(delays)


cdef Filter BASE_FILTER = make_decimator(_low_pass(47, 1750, 16000, 4.5))
cdef Filter HIGH_FILTER = make_decimator(
    _low_pass(15, 4000, 16000, 3) - _low_pass(15, 1500, 16000, 3)
)
cdef Filter TOP_FILTER = make_decimator(np.array([-1, 6, -15, 20, -15, 6, -1]) / 64)
# The rumble is a mean over every fourth sample. SMOOTH has nulls where that would have images.
cdef Filter SMOOTH_FILTER = make_filter(np.array([1, 2, 2, 2, 1]) / 8, _past(BASE, range(5)))
cdef Filter WIDE_FILTER = make_filter(
    [*-_low_pass(21, 0, 1000, 4), 1], [*_past(SMOOTH, range(0, 81, 4)), _past(BASE, 42)]
)
cdef Filter LOW_FILTER = make_filter(_low_pass(15, 750, 4000, 3), _past(WIDE, range(15)))
cdef Filter BASS_FILTER = make_filter(_low_pass(15, 350, 4000, 3), _past(WIDE, range(15)))


cdef cloned_void convolve(const Filter* design, const float* source, float* out) noexcept nogil:
    cdef float total[PART]
    cdef Py_ssize_t _part, i, k
    for _part in range(SPAN // PART):
        for i in range(PART):
            total[i] = design.taps[0] * source[design.offsets[0] + i]
        for k in range(1, design.length):
            keep_loop()
            add_scaled(total, design.taps[k], source + design.offsets[k], PART)
        for i in range(PART):
            out[i] = total[i]
        source += PART
        out += PART


cdef inline inlined_void drop_rounding(float* band, const float* base) noexcept nogil:
    """A constant leaves a residue, which would pass for a faint sound that repeats perfectly.

    The band may lag `base`: against a constant, that does not matter.
    """
    cdef Py_ssize_t i
    for i in range(SPAN):
        band[i] = 0 if fabsf(band[i]) < RESIDUE * fabsf(base[i]) else band[i]


cdef cloned_void split(Bands bands, const float* samples) noexcept nogil:
    cdef float* phases = bands.phases[0]
    cdef const float* rows = bands.rows[0]
    cdef Py_ssize_t i, phase
    for i in range(SPAN):
        for phase in range(4):
            phases[phase * (KEPT + SPAN) + KEPT + i] = samples[4 * i + phase]
    convolve(&BASE_FILTER, phases, &bands.rows[BASE][SPAN])
    convolve(&HIGH_FILTER, phases, &bands.rows[HIGH][SPAN])
    convolve(&SMOOTH_FILTER, rows, &bands.rows[SMOOTH][SPAN])
    convolve(&TOP_FILTER, phases, &bands.rows[TOP][SPAN])
    convolve(&WIDE_FILTER, rows, &bands.rows[WIDE][SPAN])
    drop_rounding(&bands.rows[WIDE][SPAN], &bands.rows[BASE][SPAN])
    drop_rounding(&bands.rows[HIGH][SPAN], &bands.rows[BASE][SPAN])
    drop_rounding(&bands.rows[TOP][SPAN], &bands.rows[BASE][SPAN])
    convolve(&LOW_FILTER, rows, &bands.rows[LOW][SPAN])
    convolve(&BASS_FILTER, rows, &bands.rows[BASS][SPAN])


cdef class Bands:
    """The filters' memory, and the latest two tiles of each band."""

    def __cinit__(self):
        self.rows = <Row*>on_a_line(self.room)
        self.phases = <Phase*>&self.rows[ROWS]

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
            move(self.rows[row], &self.rows[row][SPAN], SPAN * sizeof(float))
        for row in range(4):
            memcpy(self.phases[row], &self.phases[row][SPAN], KEPT * sizeof(float))
        split(self, samples)
