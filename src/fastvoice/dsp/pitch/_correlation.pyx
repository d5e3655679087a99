"""Normalised correlation of the 50-750 Hz band, and each band's power, around each frame.

These place the edges of voicing, which the spectrum's long window blurs, and find the period of
pure tones and of very low voices, whose harmonics it cannot part.
"""

from libc.string cimport memcpy

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp.pitch._bands cimport (
    BASE_DELAY,
    HOP,
    LOW,
    LOW_DELAY,
    SPAN,
    WIDE,
    WIDE_DELAY,
)
from fastvoice.dsp._dense cimport sum_eights
from fastvoice.dsp._vectors cimport (
    add_scaled, inlined_void, keep_loop, on_a_line, own_floats, unrelated,
)

cdef enum:
    # A row's first new block begins at its delay. At a lag of 32, the two stretches straddle it.
    FIRST_START = LOW_DELAY - 16
    STARTS = (TILE - 1) * HOP + LAGS


cdef inline inlined_void correlate(const float* row, int lags, float* out) noexcept nogil:
    cdef float product[LAGS]
    cdef Py_ssize_t i, lag
    for lag in range(lags):
        product[lag] = row[0] * row[lag]
    for i in range(1, HOP):
        keep_loop()
        add_scaled(product, row[i], row + i, lags)
    for lag in range(lags):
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


cdef cloned_void measure_bands(const float* rows, float* powers) noexcept nogil:
    """Sum the squares of each band in each block."""
    cdef float lanes[TILE * (BASE + 1) * 8]
    cdef float squares[8]
    cdef const float* row
    cdef Py_ssize_t band, block, delay, i
    for band in range(BASE + 1):
        delay = LOW_DELAY if band < WIDE else WIDE_DELAY if band == WIDE else BASE_DELAY
        for block in range(TILE):
            keep_loop()
            row = rows + band * 2 * SPAN + delay + block * HOP
            for i in range(8):
                squares[i] = (
                    row[i] * row[i] + row[i + 8] * row[i + 8] + row[i + 16] * row[i + 16]
                    + row[i + 24] * row[i + 24] + row[i + 32] * row[i + 32]
                )
            memcpy(&lanes[(block * (BASE + 1) + band) * 8], squares, sizeof(squares))
    sum_eights(lanes, TILE * (BASE + 1), powers)


cdef cloned_void sum_block(
    Bands bands, const float* energies, Py_ssize_t start, int lags, Block* block
) noexcept nogil:
    cdef const float* row = &bands.rows[LOW][FIRST_START + start]
    cdef Py_ssize_t lag
    if lags == LAGS:
        correlate(row, LAGS, block.products)
    else:
        correlate(row, USUAL_LAGS, block.products)
    for lag in range(LAGS):
        block.energies[lag] = energies[start + lag]


cdef cloned_void normalise(
    const Block** blocks, int lags, own_floats fast, own_floats slow
) noexcept nogil:
    """Give 2xy / (xx + yy) at each lag."""
    cdef const Block* a = blocks[0]
    cdef const Block* b = blocks[1]
    cdef const Block* c = blocks[2]
    cdef const Block* d = blocks[3]
    cdef float own[4]
    cdef float product, energy
    cdef Py_ssize_t k, lag
    for k in range(4):
        own[k] = unrelated(&blocks[k].energies[0])[0]
    cdef float fast_energy = own[1] + own[2] + <float>1e-35
    cdef float slow_energy = fast_energy + <float>0.5 * (own[0] + own[3])
    for lag in range(lags & ~15):
        product = b.products[lag] + c.products[lag]
        energy = b.energies[lag] + c.energies[lag]
        fast[lag] = (product + product) / (energy + fast_energy)
        product += product + a.products[lag] + d.products[lag]
        energy += <float>0.5 * (a.energies[lag] + d.energies[lag])
        slow[lag] = product / (energy + slow_energy)


cdef class Correlator:
    """Turns each tile of bands into four correlograms, the first 5 frames before it."""

    def __init__(self, float f0_min):
        self.lags = USUAL_LAGS if 4000 / f0_min < USUAL_LAGS - 3 else LAGS
        self.blocks = <Block*>on_a_line(self.room)
        self.found = <Correlogram*>&self.blocks[TILE]

    cdef void step(self, Bands bands) noexcept nogil:
        cdef const Block* blocks[4]
        cdef float energies[STARTS]
        cdef float powers[TILE][BASE + 1]
        cdef Py_ssize_t i, k
        measure_bands(bands.rows[0], powers[0])
        slide_energy(&bands.rows[LOW][FIRST_START], energies)
        for i in range(TILE):
            sum_block(bands, energies, i * HOP, self.lags, &self.blocks[i])
            memcpy(self.blocks[i].powers, powers[i], sizeof(powers[i]))
            for k in range(4):
                blocks[k] = &self.blocks[(i + 1 + k) % TILE]
                memcpy(self.found[i].powers[k], &blocks[k].powers[0], sizeof(powers[i]))
            normalise(blocks, self.lags, self.found[i].fast, self.found[i].slow)
