from fastvoice.dsp.pitch._bands cimport TILE, Bands

cdef enum:
    BINS = 96  # Of 16.7 Hz.
    BLOCKS = 6  # Of 10 ms, in a window.
    REGIONS = 6  # Parts of the spectrum whose power is kept.

cdef struct Spectrum:
    float shape[BINS]  # The fourth root of power, with an RMS of 1.
    float powers[REGIONS]


cdef class Analyser:
    cdef float real[BLOCKS - 1 + TILE][BINS]  # Each block's transform, about its own middle.
    cdef float imaginary[BLOCKS - 1 + TILE][BINS]

    cdef void step(self, Bands bands, Spectrum* spectra) noexcept nogil
