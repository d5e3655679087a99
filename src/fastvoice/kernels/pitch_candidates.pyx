"""Propose periods for each frame, and describe them in numbers that do not depend on gain.

Candidates are peaks of the normalised correlation of three bands. One is the envelope of the upper
harmonics, which repeats at F0 even where a telephone has removed the fundamental.
"""

import numpy as np

from libc.math cimport fabsf, log2f, sqrtf
from libc.string cimport memset

from fastvoice.kernels.clones cimport cloned_void
from fastvoice.kernels.pitch_bands cimport BASE, ENVELOPE, HIGH, HOP, LOW, MID, ROWS, keep_loop

FRAME = np.dtype(
    [
        ("context", "f4", TRAITS),
        ("traits", "f4", (CANDIDATES, TRAITS)),
        ("periods", "f4", CANDIDATES),
        ("octaves", "f4", CANDIDATES),
    ]
)

cdef enum:
    USUAL_LAGS = 80  # Enough for an f0_min of 52 Hz.
    CENTRE = 22  # Where, in a row, the first new block begins.
    FIRST_START = CENTRE - 16  # At a lag of 32, the two stretches straddle the block evenly.
    STARTS = (TILE - 1) * HOP + LAGS
    SETTLING = 7  # Frames until a window that opens on silence is full of sound.


cdef cloned_void correlate(const float* fixed, const float* moving, float* out) noexcept nogil:
    cdef float product[USUAL_LAGS]
    cdef Py_ssize_t i, lag
    for lag in range(USUAL_LAGS):
        product[lag] = fixed[0] * moving[lag]
    for i in range(1, HOP):
        keep_loop()
        for lag in range(USUAL_LAGS):
            product[lag] += fixed[i] * moving[i + lag]
    for lag in range(USUAL_LAGS):
        out[lag] = product[lag]


cdef cloned_void slide_energy(const float* row, float* energies) noexcept nogil:
    """Sum the squares of a block from every start. A running sum would remember a loud past."""
    cdef float eights[STARTS + 32]
    cdef Py_ssize_t i, k
    for i in range(STARTS + 32):
        eights[i] = row[i] * row[i]
        for k in range(1, 8):
            eights[i] += row[i + k] * row[i + k]
    for i in range(STARTS):
        energies[i] = eights[i] + eights[i + 8] + eights[i + 16] + eights[i + 24] + eights[i + 32]


cdef inline float block_power(const float* row) noexcept nogil:
    cdef float lanes[8]
    cdef Py_ssize_t i
    for i in range(8):
        lanes[i] = (
            row[i] * row[i] + row[i + 8] * row[i + 8] + row[i + 16] * row[i + 16]
            + row[i + 24] * row[i + 24] + row[i + 32] * row[i + 32]
        )
    for i in range(4):
        lanes[i] += lanes[i + 4]
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])


cdef cloned_void sum_block(
    Bands bands, const float* energies, Py_ssize_t index, int lags, Block* block
) noexcept nogil:
    cdef const float* row
    cdef Py_ssize_t band, lag, rest = LAGS - USUAL_LAGS
    for band in range(PERIODIC_ROWS):
        row = &bands.rows[band][FIRST_START + index * HOP]
        correlate(row, row, block.products[band])
        if lags > USUAL_LAGS:
            correlate(row, row + rest, &block.products[band][rest])
        for lag in range(LAGS):
            block.energies[band][lag] = energies[band * STARTS + index * HOP + lag]
        block.powers[band] = block.energies[band][CENTRE - FIRST_START]
    for band in range(PERIODIC_ROWS, ROWS):
        block.powers[band] = block_power(&bands.rows[band][CENTRE + index * HOP])


cdef inline float window_power(const Block** blocks, Py_ssize_t band) noexcept nogil:
    return (
        blocks[1].powers[band] + blocks[2].powers[band]
        + <float>0.5 * (blocks[0].powers[band] + blocks[3].powers[band])
    )


cdef cloned_void normalise(const Block** blocks, int lags, Correlogram* out) noexcept nogil:
    """Give 2xy / (xx + yy) at each lag, per band and merged with the louder bands favoured."""
    cdef const Block* a = blocks[0]
    cdef const Block* b = blocks[1]
    cdef const Block* c = blocks[2]
    cdef const Block* d = blocks[3]
    cdef float weights[PERIODIC_ROWS]
    cdef float floor = 0, power, product, energy, fast_energy, slow_energy
    cdef Py_ssize_t band, lag
    for band in range(PERIODIC_ROWS):
        power = window_power(blocks, band)
        floor += <float>1e-4 * power  # A band 40 dB down holds only leakage.
        weights[band] = sqrtf(sqrtf(power))
    floor += <float>1e-35
    power = weights[LOW] + weights[MID] + weights[ENVELOPE] + <float>1e-20
    for band in range(PERIODIC_ROWS):
        weights[band] /= power
        fast_energy = b.energies[band][0] + c.energies[band][0] + floor
        slow_energy = fast_energy + <float>0.5 * (a.energies[band][0] + d.energies[band][0])
        for lag in range(lags & ~15):
            product = b.products[band][lag] + c.products[band][lag]
            energy = b.energies[band][lag] + c.energies[band][lag]
            out.fast[band][lag] = (product + product) / (energy + fast_energy)
            product += product + a.products[band][lag] + d.products[band][lag]
            energy += <float>0.5 * (a.energies[band][lag] + d.energies[band][lag])
            out.slow[band][lag] = product / (energy + slow_energy)
    for lag in range(lags & ~15):
        out.merged[lag] = (
            weights[LOW] * out.slow[LOW][lag]
            + weights[MID] * out.slow[MID][lag]
            + weights[ENVELOPE] * out.slow[ENVELOPE][lag]
        )


cdef inline float peak_height(float before, float at, float after) noexcept nogil:
    """Interpolate as a cosine would: a parabola falls short on peaks as narrow as ours."""
    cdef float slope = <float>0.5 * (after - before), bend = at + at - before - after
    return at + slope * slope / (
        bend * max(<float>2 - <float>0.5 * bend, <float>1) + <float>1e-9
    )


cdef cloned_void rank_peaks(CandidateFinder finder, const float* merged, int* best) noexcept nogil:
    """Find the lags of the highest peaks, without branching; 0 where they run out."""
    cdef unsigned int keys[LAGS]  # Height in the upper bits, lag in the lower seven.
    cdef unsigned int nearest, bound = 1u << 30
    cdef float before, at, after, merit
    cdef int lag, k
    for lag in range(1, (finder.lags & ~15) + 1):
        before, at, after = merged[lag - 1], merged[lag], merged[lag + 1]
        merit = peak_height(before, at, after) + <float>2 - finder.handicap[lag]
        merit = merit if (at > before) & (at >= after) & (merit > <float>0) else <float>0
        keys[lag - 1] = (<int>(merit * <float>65536) << 7) + lag
    for k in range(CANDIDATES):
        nearest = bound
        for lag in range(finder.lags & ~15):
            nearest = min(nearest, bound - keys[lag])  # Keys above the bound wrap around.
        bound -= nearest
        best[k] = bound & 127 if bound > 127 else 0
        bound -= bound > 0


cdef inline float read(const float* row, const float* weights) noexcept nogil:
    return weights[0] * row[0] + weights[1] * row[1] + weights[2] * row[2]


cdef inline float read_between(const float* row, float lag) noexcept nogil:
    cdef int whole = <int>lag
    return row[whole] + (lag - whole) * (row[whole + 1] - row[whole])


cdef cloned_void describe_candidates(
    CandidateFinder finder, const Correlogram* found, const int* best, Frame* frame
) noexcept nogil:
    cdef const float* merged = &found.merged[0]
    cdef float* traits
    cdef float weights[3]
    cdef float bend, shift, period, octave
    cdef Py_ssize_t k, band, lag
    for k in range(CANDIDATES):
        lag, traits = best[k], frame.traits[k]
        if lag == 0:
            memset(traits, 0, TRAITS * sizeof(float))
            frame.periods[k] = frame.octaves[k] = 0
            continue
        bend = merged[lag] - merged[lag - 1] + (merged[lag] - merged[lag + 1])
        shift = <float>0.5 * (merged[lag + 1] - merged[lag - 1]) / (bend + <float>1e-9)
        weights[0] = <float>0.5 * shift * (shift - <float>1)
        weights[1] = <float>1 - shift * shift
        weights[2] = weights[0] + shift
        frame.periods[k] = period = lag + shift
        frame.octaves[k] = octave = log2f(period)
        traits[0] = peak_height(merged[lag - 1], merged[lag], merged[lag + 1])
        traits[1] = <float>3 * (traits[0] - frame.traits[0][0])
        for band in range(PERIODIC_ROWS):
            traits[2 + band] = read(&found.slow[band][lag - 1], weights)
            traits[5 + band] = read(&found.fast[band][lag - 1], weights)
        traits[8] = read(&finder.recent[lag - 1], weights)
        traits[9] = read(&finder.steady[lag - 1], weights)
        # A multiple of the true period has peaks at its own fractions.
        traits[10] = read_between(merged, period * <float>0.5)
        traits[11] = min(
            read_between(merged, period * <float>(1 / 3.0)),
            read_between(merged, period * <float>(2 / 3.0)),
        )
        traits[12] = bend
        traits[13] = octave - <float>4.5
        traits[14] = min(fabsf(octave - finder.usual_octave), <float>2)
        traits[15] = max(min(octave - frame.octaves[0], <float>2), <float>-2)
    for lag in range(finder.lags & ~15):
        finder.recent[lag] += <float>0.3 * (merged[lag] - finder.recent[lag])
    for lag in range(finder.lags & ~15):
        finder.steady[lag] += <float>0.02 * (merged[lag] - finder.steady[lag])


cdef inline float level_of(float power) noexcept nogil:
    """A logarithm in which 20 dB is 1."""
    return <float>0.150515 * log2f(power + <float>1e-37)


cdef inline float clip(float value, float limit) noexcept nogil:
    return max(min(value, limit), -limit)


cdef class CandidateFinder:
    """Turns each tile of bands into four frames, the first of which lies 5 frames before it."""

    def __init__(self, float f0_min, float f0_max):
        if not 40 <= f0_min < f0_max <= 1000:
            raise ValueError(f"the pitch range {f0_min:g}-{f0_max:g} must lie within 40-1000 Hz")
        cdef int lag, first = <int>(4000 / f0_max + 0.4), last = <int>(4000 / f0_min + 0.6)
        self.lags = USUAL_LAGS if last < USUAL_LAGS - 1 else LAGS
        for lag in range(LAGS + 1):  # Of equal peaks, the first is the period.
            self.handicap[lag] = 0.04 * log2f(lag) if first <= lag <= last else 1000
        self.usual_octave = 4.5

    cdef void step(self, Bands bands, Frame* frames) noexcept nogil:
        cdef const Block* blocks[4]
        cdef int best[CANDIDATES]
        cdef float power
        cdef float energies[PERIODIC_ROWS][STARTS]
        cdef Py_ssize_t i, k
        for k in range(PERIODIC_ROWS):
            slide_energy(&bands.rows[k][FIRST_START], energies[k])
        for i in range(TILE):
            sum_block(bands, energies[0], i, self.lags, &self.blocks[i])
            for k in range(4):
                blocks[k] = &self.blocks[(i + 1 + k) % TILE]
            power = window_power(blocks, LOW) + window_power(blocks, MID)
            # What is 120 dB below the DC offset is rounding error.
            if power > <float>1e-12 * window_power(blocks, BASE) + <float>1e-32:
                normalise(blocks, self.lags, &self.found)
                rank_peaks(self, self.found.merged, best)
                describe_candidates(self, &self.found, best, &frames[i])
                self.describe_context(blocks, &frames[i])
            else:
                self.describe_silence(&frames[i])

    cdef void describe_context(self, const Block** blocks, Frame* frame) noexcept nogil:
        """Set the frame's levels against each other, and against recent peaks and floors."""
        cdef const float* before = &blocks[1].powers[0]
        cdef const float* after = &blocks[2].powers[0]
        cdef float* context = frame.context
        cdef float tiny = <float>1e-6 * (window_power(blocks, LOW) + window_power(blocks, MID))
        cdef float power = before[LOW] + after[LOW] + before[MID] + after[MID] + tiny
        cdef float level = level_of(power), height = max(frame.traits[0][0], <float>0)
        cdef float voiced_level = level - <float>2 * max(<float>0.7 - height, <float>0)
        cdef float band_level, weight
        cdef Py_ssize_t i, band
        if not self.heard:
            self.heard, self.level, self.peak, self.voiced_peak = True, level, level, voiced_level
        self.age = min(self.age + 1, 100)
        for i in range(4):
            band = i + (i >= ENVELOPE)
            band_level = level_of(before[band] + after[band] + tiny)
            context[i] = clip(band_level - level, 2.5) + <float>0.5
            if band <= HIGH:
                weight = 0.3 if band_level < self.floors[i] else 0.004
                weight = weight if self.age > SETTLING else 1
                self.floors[i] += weight * (band_level - self.floors[i])
                context[4 + i] = clip(band_level - self.floors[i], 2.5)
        # Peaks fall in proportion to their lead, so that a bang is forgotten within seconds.
        self.peak = max(level, self.peak + <float>0.03 * (level - self.peak))
        self.voiced_peak += <float>0.003 * min(level - self.voiced_peak, <float>-0.1)
        self.voiced_peak = max(voiced_level, self.voiced_peak)
        context[7] = clip(level - self.peak, 2.5)
        context[8] = clip(level - self.voiced_peak, 2.5)
        context[9] = clip(<float>3 * (level - self.level), 3)
        context[10] = (after[LOW] - before[LOW]) / (after[LOW] + before[LOW] + tiny)
        context[11] = (after[MID] - before[MID]) / (after[MID] + before[MID] + tiny)
        context[12] = <float>2 * level_of(max(<float>1.003 - height, <float>0.003)) + <float>1
        context[13] = sqrtf(min(<float>4 * fabsf(frame.octaves[0] - self.octave), <float>1))
        context[14] = <float>0.01 * self.age
        context[15] = 1
        self.level, self.octave = level, frame.octaves[0]

        # The talker's usual pitch is a leaky mean over loud, periodic frames.
        weight = max(height - <float>0.5, <float>0) * sqrtf(power)
        self.usual_weight = <float>0.99 * self.usual_weight + weight
        if weight > 0:
            self.usual_octave += weight / self.usual_weight * (self.octave - self.usual_octave)

    cdef void describe_silence(self, Frame* frame) noexcept nogil:
        memset(frame, 0, sizeof(Frame))
        self.age = 0
        self.peak -= <float>0.05
        self.voiced_peak -= <float>0.005
        self.usual_weight *= <float>0.99
