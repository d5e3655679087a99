from fastvoice.dsp._vectors cimport LINE
from fastvoice.dsp.pitch._bands cimport TILE
from fastvoice.dsp.pitch._candidates cimport BEHIND_FIRST, CANDIDATES, CONTEXT, TRAITS, Frame

cdef enum:
    UNITS = 32
    SUMMARISED = CONTEXT + BEHIND_FIRST  # Also the first candidate's traits, up to that one.

cdef struct Weights:  # Matrices are in panels, but for the recurrence.
    float embedding[TRAITS + 1][UNITS]
    float summary[SUMMARISED + UNITS + 1][UNITS]
    float gates[UNITS + 1][3 * UNITS]
    float recurrence[UNITS + 1][3 * UNITS]
    float head[2 * UNITS + 1][2 * UNITS]
    float score[UNITS]
    float voicing[UNITS + 1]

cdef struct Scored:  # The decoder reads it as one row, so the fields keep their order.
    float periods[CANDIDATES]
    float octaves[CANDIDATES]
    float scores[CANDIDATES]  # Log odds among the candidates.
    float voicing  # Log odds that the frame is voiced.

cdef struct Memory:
    float states[TILE][2 * UNITS]  # Each frame's state, and the state a tile later.
    float embedded[2][CANDIDATES][TILE][UNITS]


cdef class Scorer:
    cdef const float[::1] storage
    cdef const Weights* weights
    cdef bint heard
    cdef Memory room
    cdef char spare[LINE]
    cdef Memory* memory
    cdef int turn  # Which of the two tiles in `embedded` is the newest.
    cdef Scored waiting[TILE]

    cdef void step(self, const Frame* frames, Scored* scored) noexcept nogil
