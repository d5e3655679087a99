"""Propose periods for each frame, and have them described.

Each pitch has a learned template of the spectrum, which needs no fundamental. Four candidates are
the peaks of the match to these, the salience; a fifth is the best other peak of the correlation.
"""

import numpy as np

from libc.math cimport exp2f, log2f

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._dense cimport PANEL, dense
from fastvoice.dsp._elementary cimport exp_of
from fastvoice.dsp._sums cimport energy
from fastvoice.dsp._vectors cimport keep_loop, move, on_a_line, unrelated
from fastvoice.dsp.pitch._bands cimport BASE, SPAN
from fastvoice.dsp.pitch._context cimport (
    describe_context, describe_silence, is_silent, measure_levels,
)
from fastvoice.dsp.pitch._correlation cimport Correlogram
from fastvoice.dsp.pitch._parabolas cimport peak_height, vertex
from fastvoice.dsp.pitch._spectrum cimport BINS
from fastvoice.dsp.pitch._traits cimport read_correlations, read_spectra

cdef enum:
    AT_60_HZ = 34
    PEAKS = PROPOSED - TILE  # A tile's candidates from the spectrum.

# An unusual pitch needs this merit to be a candidate, so that in speech it takes no one's place.
cdef float CLEAR_MERIT = 6.5
cdef float UNUSUAL_HANDICAP = 0.3  # The same for a peak of the correlation.
cdef float LN_2 = np.log(2)
cdef float STEP = 1.0 / PER_OCTAVE
cdef float LONGEST = np.log2(4000 / 60.0) + AT_60_HZ / <double>PER_OCTAVE  # The first's octave.

FRAME = np.dtype(
    [
        ("context", "f4", CONTEXT),
        ("traits", "f4", (CANDIDATES, TRAITS)),
        ("periods", "f4", CANDIDATES),
        ("octaves", "f4", CANDIDATES),
    ]
)
TEMPLATE_HZ = 4000 * 2 ** (np.arange(PITCHES) / PER_OCTAVE - LONGEST)


cdef inline unsigned int key_of(float merit, bint allowed, int index) noexcept nogil:
    """Put a merit within 1000 of 0 in the upper bits, and its place in the lower eight."""
    return ((<int>(merit * <float>2048 + <float>(1 << 21)) << 8) & -<int>allowed) + index


cdef inline int next_best(const unsigned int* keys, int count, unsigned int* bound) noexcept nogil:
    """Give the place of the greatest key under `bound`, without branching; 0 if they run out."""
    cdef unsigned int limit = bound[0], nearest = limit
    cdef Py_ssize_t i
    for i in range(count):
        nearest = min(nearest, limit - keys[i])  # Keys above the limit wrap around.
    limit -= nearest
    bound[0] = limit - (limit > 0)
    return limit & 255 if limit > 255 else 0


cdef cloned_void remember(Salience* salience, const bint* heard) noexcept nogil:
    """Give each frame the running means of the salience before it."""
    cdef float recent[PITCHES]
    cdef float steady[PITCHES]
    cdef Py_ssize_t i, j
    for j in range(PITCHES):
        recent[j], steady[j] = salience.recent[TILE][j], salience.steady[TILE][j]
    for i in range(TILE + 1):
        for j in range(PITCHES):
            salience.recent[i][j], salience.steady[i][j] = recent[j], steady[j]
        if i < TILE and heard[i]:
            for j in range(PITCHES):
                recent[j] += <float>0.3 * (salience.own[i][j] - recent[j])
                steady[j] += <float>0.02 * (salience.own[i][j] - steady[j])


# Each step below goes through the whole tile, so that one frame fills the waits of another.
cdef cloned_void propose_from_spectrum(
    CandidateFinder finder, const bint* lenient, Frame* frames
) noexcept nogil:
    """Take the peaks of each frame's salience that are highest over it and its neighbours."""
    cdef unsigned int keys[TILE][PITCHES]
    cdef unsigned int bounds[TILE]
    cdef int peaks[PEAKS]
    cdef float around[3][PEAKS]
    cdef float octaves[PEAKS]
    cdef float periods[PEAKS]
    cdef const float* salience
    cdef const float* following
    cdef const float* recent
    cdef const float* demands = finder.salience.demands
    cdef int j, lowest = finder.lowest, highest = finder.highest
    cdef float merit, strictness
    cdef Py_ssize_t i, k, at
    for i in range(TILE):
        keep_loop()
        salience, following = finder.salience.own[i], finder.salience.own[i + 1]
        recent = finder.salience.recent[i]
        strictness, bounds[i] = 0 if lenient[i] else 3, 1u << 30
        for k in range(PITCHES):
            j = <int>k
            merit = <float>0.5 * salience[k] + <float>0.25 * (recent[k] + following[k])
            keys[i][k] = key_of(
                merit - strictness * max(demands[k] - merit, <float>0),
                (salience[k] > salience[k - 1]) & (salience[k] >= salience[k + 1])
                & (j >= lowest) & (j <= highest),
                j,
            )
    for at in range(PEAKS):
        keep_loop()
        i = at & (TILE - 1)
        peaks[at] = next_best(keys[i], PITCHES, &bounds[i])
    for at in range(PEAKS):
        keep_loop()
        for k in range(3):
            around[k][at] = (finder.salience.own[at & (TILE - 1)] + peaks[at])[k - 1]
    for at in range(PEAKS):
        merit = LONGEST - (peaks[at] + vertex(around[0][at], around[1][at], around[2][at])) * STEP
        octaves[at] = merit if peaks[at] else 0
        periods[at] = exp_of(LN_2 * merit) if peaks[at] else 0
    for i in range(TILE):
        for k in range(CANDIDATES - 1):
            at = k * TILE + i
            frames[i].octaves[k], frames[i].periods[k] = octaves[at], periods[at]


cdef cloned_void propose_from_correlation(CandidateFinder finder, Frame* frames) noexcept nogil:
    """Take the highest peak of each frame's correlation that is not yet a candidate."""
    cdef unsigned int keys[TILE][LAGS + VECTOR]  # From a lag of 1.
    cdef unsigned int bound
    cdef int lags[TILE]
    cdef const float* slow
    cdef const float* before
    cdef const float* after
    cdef float period
    cdef int lag
    cdef Py_ssize_t i, j
    for i in range(TILE):
        slow = finder.correlator.found[i].slow
        before, after = unrelated(slow), unrelated(slow + 2)
        for j in range(LAGS):
            keys[i][j] = key_of(
                peak_height(before[j], slow[j + 1], after[j]) - finder.handicap[j + 1],
                (slow[j + 1] > before[j]) & (slow[j + 1] >= after[j])
                & (finder.handicap[j + 1] < <float>1),
                <int>j + 1,
            )
        for j in range(CANDIDATES - 1):
            lag = max(<int>frames[i].periods[j], 1)
            keys[i][lag - 1] = keys[i][lag] = 0
    for i in range(TILE):
        keep_loop()
        bound = 1u << 30
        lags[i] = next_best(keys[i], LAGS, &bound)
    for i in range(TILE):
        slow, lag = &finder.correlator.found[i].slow[max(lags[i], 1) - 1], lags[i]
        period = lag + vertex(slow[0], slow[1], slow[2])
        frames[i].periods[CANDIDATES - 1] = period if lag else 0
        frames[i].octaves[CANDIDATES - 1] = log2f(period) if lag else 0


cdef cloned_void describe_correlations(CandidateFinder finder, Frame* frames) noexcept nogil:
    read_correlations(finder, frames)


cdef inline bint sounds_low(const Frame* frame) noexcept nogil:
    """Whether the waveform repeats at an unusually long period, which its spectrum hardly shows."""
    cdef float low = 0, others = 0.4, height
    cdef int k
    for k in range(CANDIDATES):  # Products, where branches would often be mispredicted.
        height = frame.traits[k][SLOW_CORRELATION] * (frame.periods[k] > 0)
        low = max(height * (frame.periods[k] > LONGEST_USUAL), low)
        others = max(height * (frame.periods[k] <= LONGEST_USUAL), others)
    return low > min(others + <float>0.1, <float>0.9)


cdef cloned_void describe(CandidateFinder finder, const bint* heard, Frame* frames) noexcept nogil:
    cdef const Correlogram* found = finder.correlator.found
    cdef float levels[TILE][VECTOR]
    cdef Py_ssize_t i
    measure_levels(found, finder.spectra, frames, levels[0])
    for i in range(TILE):
        if heard[i]:
            read_spectra(finder, i, LONGEST, &frames[i])
            describe_context(&finder.history, &found[i], levels[i], &frames[i])
        else:
            describe_silence(&finder.history, &frames[i])


cdef void propose(CandidateFinder finder, const bint* heard, Frame* frames) noexcept nogil:
    """A frame is lenient if the last one sounded low. That seldom changes, so guess and check."""
    cdef bint lenient[TILE]
    cdef bint is_right = False, is_low = finder.sounds_low
    cdef Py_ssize_t i
    for i in range(TILE):
        lenient[i] = is_low
    while not is_right:
        propose_from_spectrum(finder, lenient, frames)
        propose_from_correlation(finder, frames)
        describe_correlations(finder, frames)
        is_right, is_low = True, finder.sounds_low
        for i in range(TILE):
            if heard[i]:
                is_right &= lenient[i] == is_low
                lenient[i], is_low = is_low, sounds_low(&frames[i])
    finder.sounds_low = is_low

cdef class CandidateFinder:
    """Turns each tile of bands into four frames, the first of which lies 5 frames before it."""

    def __init__(self, float f0_min, float f0_max, const float[::1] templates):
        if not 40 <= f0_min < f0_max <= 1000:
            raise ValueError(f"the pitch range {f0_min:g}-{f0_max:g} must lie within 40-1000 Hz")
        if templates.shape[0] != (BINS + 1) * PITCHES:
            raise ValueError("the templates do not fit the spectrum")
        self.analyser, self.correlator, self.templates = Analyser(), Correlator(f0_min), templates
        self.salience = <Salience*>on_a_line(&self.room)
        self.lowest = <int>((LONGEST - log2f(4000 / f0_min)) * PER_OCTAVE - 0.5)
        self.highest = <int>((LONGEST - log2f(4000 / f0_max)) * PER_OCTAVE + 1)
        self.first = (self.lowest - 1) // PANEL * PANEL
        self.count = ((self.highest + 1) // PANEL + 1) * PANEL - self.first
        cdef int lag, first = <int>(4000 / f0_max + 0.4), last = <int>(4000 / f0_min + 0.6)
        for lag in range(LAGS + 1):  # Of equal peaks, the first is the period.
            self.handicap[lag] = 0.04 * log2f(lag) if first <= lag <= last else 1
            self.handicap[lag] += UNUSUAL_HANDICAP * is_unusual(lag)
        cdef int j
        cdef float period
        for j in range(PITCHES):
            period = exp2f(LONGEST - j * STEP)
            self.salience.demands[j] = CLEAR_MERIT if is_unusual(period) else -1e9
        self.history.usual_octave = 4.5

    cdef void step(self, Bands bands, Frame* frames) noexcept nogil:
        cdef Salience* salience = self.salience
        cdef bint heard[TILE]
        cdef Py_ssize_t i
        move(&self.spectra[0], &self.spectra[TILE], sizeof(Spectrum))
        move(salience.own[0], salience.own[TILE], sizeof(salience.own[0]))
        self.analyser.step(bands, &self.spectra[1])
        self.correlator.step(bands)
        dense(
            &self.templates[self.first * (BINS + 1)], BINS, self.count,
            self.spectra[1].shape, sizeof(Spectrum) // sizeof(float),
            &salience.own[1][self.first], PITCHES + VECTOR,
        )
        self.loudest = max(energy(&bands.rows[BASE][SPAN], SPAN), <float>0.5 * self.loudest)
        for i in range(TILE):
            heard[i] = not is_silent(&self.correlator.found[i], self.loudest)
        remember(salience, heard)
        propose(self, heard, frames)
        describe(self, heard, frames)
