"""The compressed spectrum of 60 ms around each frame, from 17 to 1570 Hz.

Each 10 ms block is transformed once, and serves six windows; the Hann taper is then three taps
across bins. The fourth root evens out the harmonics, so that neither a formant nor a rumble rules.
"""

import numpy as np

from libc.math cimport sqrtf
from libc.string cimport memmove

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._dense cimport dense, sum_eights
from fastvoice.dsp._sums cimport total
from fastvoice.dsp._vectors cimport on_a_line
from fastvoice.dsp.pitch._bands cimport HOP, SPAN, WIDE, WIDE_DELAY

from fastvoice.dsp._dense import aligned, panels

SPECTRUM = np.dtype([("shape", "f4", BINS), ("powers", "f4", REGIONS)])
BIN_HZ = np.arange(BINS) * 4000 / (BLOCKS * HOP)
SPECTRUM_DELAY = 4  # Frames by which a tile's spectra lag it.

cdef enum:
    HALF = 20  # Of a block.
    PAIRS = 3  # Of blocks, in a window.
    EIGHTS = 12  # Groups of eight bins.
    FIRST_BLOCK = SPAN + WIDE_DELAY - 2 * HOP

_radians = 2 * np.pi * np.arange(BINS) / (BLOCKS * HOP)
_within = np.outer(np.arange(HALF) + 0.5, _radians)
_between = np.outer(HOP * (np.arange(PAIRS) - (BLOCKS - 1) / 2.0), _radians)
_tables = aligned(
    [panels(np.vstack([wave(_within), np.zeros(BINS)])) for wave in (np.cos, np.sin)]
    + [wave(_between).ravel() for wave in (np.cos, np.sin)]
)

cdef struct Tables:
    float even[(HALF + 1) * BINS]
    float odd[(HALF + 1) * BINS]
    float cosines[PAIRS][BINS]
    float sines[PAIRS][BINS]

cdef const Tables* TABLES = <const Tables*><size_t>_tables.ctypes.data


cdef cloned_void transform(const float* samples, Transforms* blocks) noexcept nogil:
    """A block's even part makes the real half of its transform, and its odd part the rest."""
    cdef float even[TILE][HALF]
    cdef float odd[TILE][HALF]
    cdef const float* middle
    cdef Py_ssize_t i, k
    for i in range(TILE):
        middle = samples + i * HOP + HALF
        for k in range(HALF):
            even[i][k], odd[i][k] = middle[k] + middle[-1 - k], middle[k] - middle[-1 - k]
    dense(&TABLES.even[0], HALF, BINS, even[0], HALF, blocks.real[BLOCKS - 1], BINS)
    dense(&TABLES.odd[0], HALF, BINS, odd[0], HALF, blocks.imaginary[BLOCKS - 1], BINS)


cdef cloned_void join(const Transforms* blocks, float* powers) noexcept nogil:
    """For each frame, turn six blocks' transforms to the window's middle, add them, and taper."""
    cdef float x[TILE * BINS + 2]
    cdef float y[TILE * BINS + 2]
    cdef float a, b, cosine, sine
    cdef Py_ssize_t block, early, late, i, k
    x[0] = y[0] = x[TILE * BINS + 1] = y[TILE * BINS + 1] = 0
    for k in range(BINS):
        for i in range(TILE):
            a = b = 0
            for block in range(PAIRS):  # Blocks either side turn by opposite angles.
                early, late = i + block, i + BLOCKS - 1 - block
                cosine, sine = TABLES.cosines[block][k], TABLES.sines[block][k]
                a += (blocks.real[early][k] + blocks.real[late][k]) * cosine
                a -= (blocks.imaginary[early][k] - blocks.imaginary[late][k]) * sine
                b += (blocks.real[early][k] - blocks.real[late][k]) * sine
                b += (blocks.imaginary[early][k] + blocks.imaginary[late][k]) * cosine
            x[1 + i * BINS + k], y[1 + i * BINS + k] = a, b
    for k in range(TILE * BINS):
        a = x[k + 1] + <float>0.5 * (x[k] + x[k + 2])
        b = y[k + 1] + <float>0.5 * (y[k] + y[k + 2])
        powers[k] = a * a + b * b
    for i in range(TILE):
        powers[i * BINS] = powers[i * BINS + BINS - 1] = 0  # These lack a neighbour.


cdef cloned_void compress(const float* power, const float* eights, Spectrum* out) noexcept nogil:
    cdef float roots[BINS]
    cdef float scale, heard = 1e-30
    cdef Py_ssize_t k
    out.powers[0], out.powers[1], out.powers[2] = eights[0], eights[1], eights[2]
    out.powers[3] = eights[3] + eights[4]
    out.powers[4] = eights[5] + eights[6] + eights[7]
    out.powers[5] = (eights[8] + eights[9]) + (eights[10] + eights[11])
    for k in range(REGIONS):
        heard += out.powers[k]
    for k in range(BINS):  # What lies 30 dB below the mean is mostly leakage.
        roots[k] = sqrtf(power[k] + <float>(1e-3 / BINS) * heard)
    scale = <float>BINS / total(roots, BINS)
    for k in range(BINS):
        out.shape[k] = sqrtf(roots[k] * scale)


cdef class Analyser:
    """Turns each tile of bands into four spectra."""

    def __cinit__(self):
        self.blocks = <Transforms*>on_a_line(&self.room)

    cdef void step(self, Bands bands, Spectrum* spectra) noexcept nogil:
        cdef Transforms* blocks = self.blocks
        cdef float powers[TILE * BINS]
        cdef float eights[TILE * EIGHTS]
        cdef Py_ssize_t i
        memmove(blocks.real, blocks.real[TILE], (BLOCKS - 1) * BINS * sizeof(float))
        memmove(blocks.imaginary, blocks.imaginary[TILE], (BLOCKS - 1) * BINS * sizeof(float))
        transform(&bands.rows[WIDE][FIRST_BLOCK], blocks)
        join(blocks, powers)
        sum_eights(powers, TILE * EIGHTS, eights)
        for i in range(TILE):
            compress(&powers[i * BINS], &eights[i * EIGHTS], &spectra[i])
