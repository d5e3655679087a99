from fastvoice.dsp._vectors cimport LINE

# The pitch kernels work on tiles of four 10 ms frames. Every loop then has a fixed length, and no
# result can depend on how the audio arrived.
cdef enum:
    TILE = 4  # Frames in a tile.
    HOP = 40  # Samples in a frame, at 4 kHz.
    SPAN = TILE * HOP  # A row holds the previous tile, and then the newest.
    KEPT = 16  # Samples of each phase of the input that the filters need from the previous tile.

cdef enum:
    BASS = 0  # 50-350 Hz
    LOW = 1  # 50-750 Hz
    WIDE = 2  # 50-1750 Hz
    HIGH = 3  # 1.5-4 kHz, aliased: only its power has meaning.
    TOP = 4  # Above 4 kHz, likewise.
    BASE = 5  # 0-1750 Hz, with any DC offset.
    SMOOTH = 6  # A step from BASE to WIDE.
    ROWS = 7

cdef enum:  # Samples by which the rows lag the input.
    BASE_DELAY = 7  # Also HIGH and TOP.
    WIDE_DELAY = BASE_DELAY + 42
    LOW_DELAY = WIDE_DELAY + 7  # Also BASS.

ctypedef float Row[2 * SPAN]
ctypedef float Phase[KEPT + SPAN]


cdef class Bands:
    cdef float room[ROWS * 2 * SPAN + 4 * (KEPT + SPAN)]
    cdef char spare[LINE]
    cdef Row* rows
    cdef Phase* phases  # Every fourth sample of the input, from each start.
    cdef bint started

    cdef void step(self, const float* samples) noexcept nogil
    cdef void advance(self, const float* samples) noexcept nogil
