from fastvoice.dsp.pitch._bands cimport BASE, TILE, Bands

cdef enum:
    LAGS = 112  # Reaches 40 Hz.
    USUAL_LAGS = 80  # Enough for an f0_min of 52 Hz.

cdef struct Block:  # Sums over 10 ms, each shared by four frames.
    float products[LAGS]
    float energies[LAGS]
    float powers[BASE + 1]

cdef struct Correlogram:
    float slow[LAGS + 2]  # Over 40 ms. The search for peaks reads beyond the last lag.
    float fast[LAGS + 2]  # Over 20 ms.
    float powers[4][BASE + 1]  # Of each band, in each 10 ms of the 40.


cdef class Correlator:
    cdef Block blocks[TILE]
    cdef Correlogram found[TILE]
    cdef int lags

    cdef void step(self, Bands bands) noexcept nogil
