from fastvoice.dsp.pitch._bands cimport TILE
from fastvoice.dsp.pitch._candidates cimport CANDIDATES
from fastvoice.dsp.pitch._scorer cimport Scored

cdef enum:
    STATES = 16  # The candidates, then "unvoiced", then padding to a vector's width.

cdef struct Choice:
    float period  # In samples at 4 kHz; 0 if unvoiced.
    float confidence


cdef class Decoder:
    cdef float jump
    cdef Scored frames[2 * TILE + 1]  # Vectors reach into a spare one.
    cdef int origins[2 * TILE][STATES]
    cdef float totals[STATES]

    cdef void step(self, const Scored* scored, Choice* choices) noexcept nogil
