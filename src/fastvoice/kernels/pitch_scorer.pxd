from fastvoice.kernels.pitch_bands cimport TILE
from fastvoice.kernels.pitch_candidates cimport CANDIDATES, Frame

cdef struct Scored:
    float periods[CANDIDATES]
    float octaves[CANDIDATES]
    float scores[CANDIDATES]  # Log odds among the candidates.
    float voicing  # Log odds that the frame is voiced.


cdef class Scorer:
    cdef Frame waiting[TILE]

    cdef void step(self, const Frame* frames, Scored* scored) noexcept nogil
