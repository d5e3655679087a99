from fastvoice.dsp.pitch._bands cimport TILE, Bands
from fastvoice.dsp.pitch._correlation cimport LAGS, Correlator
from fastvoice.dsp.pitch._spectrum cimport Analyser, Spectrum

cdef enum:
    CANDIDATES = 5  # The last comes from the correlation, and the others from the spectrum.
    TRAITS = 24  # Numbers that describe a candidate,
    CONTEXT = 32  # and its frame.
    PITCHES = 160  # Templates, from 27 to 1080 Hz.
    LEVELS = 10  # Bands whose floors are followed.

cdef struct Frame:
    float context[CONTEXT]  # All 0 in digital silence; otherwise the last is 1.
    float traits[CANDIDATES][TRAITS]
    float periods[CANDIDATES]  # In samples at 4 kHz; 0 where there are too few peaks.
    float octaves[CANDIDATES]  # Their logarithms.

cdef struct History:  # What is remembered of the talker and the background.
    bint heard
    int age
    float floors[LEVELS]
    float level, peak, voiced_peak, clearest, octave
    float usual_octave, usual_level, usual_weight


cdef class CandidateFinder:
    cdef Analyser analyser
    cdef Correlator correlator
    cdef const float[::1] templates
    cdef Spectrum spectra[TILE + 1]  # Each frame also sees the next.
    cdef float salience[TILE + 1][PITCHES + 2]
    cdef float recent[PITCHES + 2]
    cdef float steady[PITCHES + 2]
    cdef float handicap[LAGS + 1]
    cdef int lowest, highest  # The templates in range,
    cdef int first, count  # and the whole panels that hold them.
    cdef History history

    cdef void step(self, Bands bands, Frame* frames) noexcept nogil
