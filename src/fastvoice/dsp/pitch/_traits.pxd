# Describe each candidate, in numbers that do not depend on gain.
from libc.math cimport fabsf
from libc.string cimport memset

from fastvoice.dsp._vectors cimport clip, inlined_void, keep_loop
from fastvoice.dsp.pitch._bands cimport HOP, TILE
from fastvoice.dsp.pitch._candidates cimport (
    BEHIND_FIRST, CANDIDATES, COMB, DISAGREEMENT, FAST_CORRELATION, FROM_CORRELATION, FROM_USUAL,
    HALF_CORRELATION, NEXT_SALIENCE, OCTAVE, PER_OCTAVE, PROPOSED, RECENT_SALIENCE, SALIENCE,
    SLOW_CORRELATION, STEADY_SALIENCE, TRAITS, VECTOR, CandidateFinder, Frame, Salience,
    from_middle,
)
from fastvoice.dsp.pitch._correlation cimport Correlogram
from fastvoice.dsp.pitch._parabolas cimport read, vertex
from fastvoice.dsp.pitch._spectrum cimport BINS, BLOCKS


cdef inline void fetch(const float* row, float[3][PROPOSED] around, Py_ssize_t at) noexcept nogil:
    keep_loop()
    around[0][at], around[1][at], around[2][at] = (row - 1)[0], row[0], row[1]


cdef inline inlined_void read_correlations(CandidateFinder finder, Frame* frames) noexcept nogil:
    """Read the correlations at each candidate's period, and at half of it."""
    cdef const Correlogram* found = finder.correlator.found
    cdef float periods[PROPOSED]
    cdef int lags[PROPOSED]
    cdef float halves[PROPOSED]
    cdef float[3][PROPOSED] slow, fast, readings
    cdef float shift
    cdef float* traits
    cdef int last = finder.correlator.lags - 2
    cdef Py_ssize_t i, k, at
    for i in range(TILE):
        for k in range(CANDIDATES):
            at = i * CANDIDATES + k
            periods[at] = frames[i].periods[k]
            lags[at] = min(max(<int>(periods[at] + <float>0.5), 2), last)
            fetch(&found[i].slow[lags[at]], slow, at)
            fetch(&found[i].fast[lags[at]], fast, at)
    for at in range(PROPOSED):
        shift = vertex(slow[0][at], slow[1][at], slow[2][at])
        readings[0][at] = read(fast[0][at], fast[1][at], fast[2][at], shift)
        readings[1][at] = read(slow[0][at], slow[1][at], slow[2][at], shift)
        readings[2][at] = fabsf(lags[at] + shift - periods[at])
        halves[at] = <float>0.5 * (lags[at] + shift)
        lags[at] = <int>(halves[at] + <float>0.5)
    for i in range(TILE):
        for k in range(CANDIDATES):
            fetch(&found[i].slow[lags[i * CANDIDATES + k]], slow, i * CANDIDATES + k)
    for at in range(PROPOSED):
        halves[at] = read(slow[0][at], slow[1][at], slow[2][at], halves[at] - lags[at])
    for i in range(TILE):
        for k in range(CANDIDATES):
            traits, at = frames[i].traits[k], i * CANDIDATES + k
            traits[FAST_CORRELATION], traits[SLOW_CORRELATION] = readings[0][at], readings[1][at]
            traits[DISAGREEMENT], traits[HALF_CORRELATION] = readings[2][at], halves[at]


cdef inline inlined_void read_spectra(
    CandidateFinder finder, Py_ssize_t index, float longest, Frame* frame
) noexcept nogil:
    """Give the rest of a frame's traits. `longest` is the octave of the first template."""
    cdef const Salience* salience = finder.salience
    cdef const float* shape = finder.spectra[index].shape
    cdef float* traits
    cdef int bins[CANDIDATES][VECTOR]
    cdef float octave, step
    cdef int k, j
    for k in range(CANDIDATES):
        step = <float>(BLOCKS * HOP // 2) / max(frame.periods[k], <float>1)  # Of half a harmonic.
        for j in range(VECTOR):
            bins[k][j] = min(<int>(step * (j + 1) + <float>0.5), <int>(BINS - 1))
    for k in range(CANDIDATES):
        octave, traits = frame.octaves[k], frame.traits[k]
        if frame.periods[k] == 0:
            memset(traits, 0, TRAITS * sizeof(float))
            continue
        j = <int>((longest - octave) * PER_OCTAVE + <float>0.5)
        j = min(max(j, finder.lowest), finder.highest)
        traits[SALIENCE] = <float>0.25 * salience.own[index][j]
        traits[RECENT_SALIENCE] = <float>0.25 * salience.recent[index][j]
        traits[NEXT_SALIENCE] = <float>0.25 * salience.own[index + 1][j]
        traits[STEADY_SALIENCE] = <float>0.25 * salience.steady[index][j]
        traits[BEHIND_FIRST] = traits[SALIENCE] - frame.traits[0][SALIENCE]
        traits[OCTAVE] = from_middle(octave)
        traits[FROM_USUAL] = fabsf(clip(octave - finder.history.usual_octave, 2))
        traits[FROM_CORRELATION] = k == CANDIDATES - 1
        for j in range(TRAITS - COMB):
            keep_loop()
            traits[COMB + j] = shape[bins[k][j]] - <float>1
