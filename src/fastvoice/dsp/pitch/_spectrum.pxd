from fastvoice.dsp._vectors cimport LINE
from fastvoice.dsp.pitch._bands cimport TILE, Bands

cdef enum:
    BINS = 96  # Of 16.7 Hz.
    BLOCKS = 6  # Of 10 ms, in a window.
    REGIONS = 6  # Parts of the spectrum whose power is kept.

cdef struct Spectrum:
    float shape[BINS]  # The fourth root of power, with an RMS of 1.
    float powers[REGIONS]

cdef struct Transforms:  # Of each block, about its own middle.
    float real[BLOCKS - 1 + TILE][BINS]
    float imaginary[BLOCKS - 1 + TILE][BINS]


cdef class Analyser:
    cdef Transforms room
    cdef char spare[LINE]
    cdef Transforms* blocks

    cdef void step(self, Bands bands, Spectrum* spectra) noexcept nogil
