from fastvoice.dsp._vectors cimport LINE
from fastvoice.dsp.pitch._bands cimport BASE, TILE, Bands

cdef enum:
    LAGS = 112  # Reaches 40 Hz.
    USUAL_LAGS = 80  # Enough for an f0_min of 52 Hz.

# Both fill whole cache lines.
cdef struct Block:  # Sums over 10 ms, each shared by four frames.
    float products[LAGS]
    float energies[LAGS]
    float powers[16]  # Of each band.

cdef struct Correlogram:
    float fast[LAGS]  # Over 20 ms.
    float slow[LAGS + 8]  # Over 40 ms. The search for peaks reads beyond the last lag.
    float powers[4][BASE + 1]  # Of each band, in each 10 ms of the 40.


cdef class Correlator:
    cdef Block room[TILE]
    cdef Correlogram more_room[TILE]
    cdef char spare[LINE]
    cdef Block* blocks
    cdef Correlogram* found
    cdef int lags

    cdef void step(self, Bands bands) noexcept nogil
