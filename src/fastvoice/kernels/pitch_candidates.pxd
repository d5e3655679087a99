from fastvoice.kernels.pitch_bands cimport TILE, Bands

cdef enum:
    CANDIDATES = 6
    TRAITS = 16  # Numbers that describe a candidate, and as many that describe its frame.
    LAGS = 112  # Reaches 40 Hz.
    PERIODIC_ROWS = 3  # The bands that are correlated.

cdef struct Frame:
    float context[TRAITS]
    float traits[CANDIDATES][TRAITS]
    float periods[CANDIDATES]  # In samples at 4 kHz; 0 where there are too few peaks.
    float octaves[CANDIDATES]  # Their logarithms.

cdef struct Block:  # Sums over 10 ms, each shared by four frames.
    float products[PERIODIC_ROWS][LAGS]
    float energies[PERIODIC_ROWS][LAGS]
    float powers[6]

cdef struct Correlogram:
    float slow[PERIODIC_ROWS][LAGS]  # Over 40 ms.
    float fast[PERIODIC_ROWS][LAGS]  # Over 20 ms.
    float merged[LAGS + 2]  # The search for peaks reads beyond the last lag.


cdef class CandidateFinder:
    cdef Block blocks[TILE]
    cdef Correlogram found
    cdef float recent[LAGS]
    cdef float steady[LAGS]
    cdef float handicap[LAGS + 1]
    cdef int lags
    cdef int age
    cdef bint heard
    cdef float floors[3]
    cdef float level, peak, voiced_peak, octave, usual_octave, usual_weight

    cdef void step(self, Bands bands, Frame* frames) noexcept nogil
    cdef void describe_context(self, const Block** blocks, Frame* frame) noexcept nogil
    cdef void describe_silence(self, Frame* frame) noexcept nogil
