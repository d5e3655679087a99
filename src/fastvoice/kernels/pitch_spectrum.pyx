"""The compressed spectrum of 60 ms around each frame, from 17 to 1570 Hz.

Each 10 ms block is transformed once, and serves six windows; the Hann taper is then three taps
across bins. The fourth root evens out the harmonics, so that neither a formant nor a rumble rules.
"""

import numpy as np

from libc.math cimport sqrtf
from libc.string cimport memmove

from fastvoice.kernels.clones cimport cloned_void
from fastvoice.kernels.pitch_bands cimport HOP, SPAN, WIDE, WIDE_DELAY
from fastvoice.kernels.pitch_layers cimport dense
from fastvoice.kernels.sums cimport total

from fastvoice.kernels.pitch_layers import aligned, panels

SPECTRUM = np.dtype([("shape", "f4", BINS), ("powers", "f4", REGIONS)])
BIN_HZ = np.arange(BINS) * 4000 / (BLOCKS * HOP)
SPECTRUM_DELAY = 4  # Frames by which a tile's spectra lag it.

cdef enum:
    HALF = 20  # Of a block.
    EIGHTS = 12  # Groups of eight bins.
    FIRST_BLOCK = SPAN + WIDE_DELAY - 2 * HOP

_radians = 2 * np.pi * np.arange(BINS) / (BLOCKS * HOP)
_within = np.outer(np.arange(HALF) + 0.5, _radians)
_between = np.outer(HOP * (np.arange(BLOCKS) - (BLOCKS - 1) / 2.0), _radians)
_tables = aligned(
    [panels(np.vstack([wave(_within), np.zeros(BINS)])) for wave in (np.cos, np.sin)]
    + [wave(_between).ravel() for wave in (np.cos, np.sin)]
)

cdef struct Tables:
    float even[(HALF + 1) * BINS]
    float odd[(HALF + 1) * BINS]
    float cosines[BLOCKS][BINS]
    float sines[BLOCKS][BINS]

cdef const Tables* TABLES = <const Tables*><size_t>_tables.ctypes.data


cdef cloned_void transform(Analyser analyser, const float* blocks) noexcept nogil:
    """A block's even part makes the real half of its transform, and its odd part the rest."""
    cdef float even[TILE][HALF]
    cdef float odd[TILE][HALF]
    cdef const float* middle
    cdef Py_ssize_t i, k
    for i in range(TILE):
        middle = blocks + i * HOP + HALF
        for k in range(HALF):
            even[i][k], odd[i][k] = middle[k] + middle[-1 - k], middle[k] - middle[-1 - k]
    dense(&TABLES.even[0], HALF, BINS, even[0], HALF, analyser.real[BLOCKS - 1], BINS)
    dense(&TABLES.odd[0], HALF, BINS, odd[0], HALF, analyser.imaginary[BLOCKS - 1], BINS)


cdef cloned_void join(const float* real, const float* imaginary, float* power) noexcept nogil:
    """Turn six blocks' transforms to the window's middle, add them, and taper."""
    cdef float x[BINS]
    cdef float y[BINS]
    cdef float a, b
    cdef Py_ssize_t block, k
    for k in range(BINS):
        a = b = 0
        for block in range(BLOCKS):
            a += real[block * BINS + k] * TABLES.cosines[block][k]
            a -= imaginary[block * BINS + k] * TABLES.sines[block][k]
            b += real[block * BINS + k] * TABLES.sines[block][k]
            b += imaginary[block * BINS + k] * TABLES.cosines[block][k]
        x[k], y[k] = a, b
    power[0] = power[BINS - 1] = 0
    for k in range(1, BINS - 1):
        a = x[k] + <float>0.5 * (x[k - 1] + x[k + 1])
        b = y[k] + <float>0.5 * (y[k - 1] + y[k + 1])
        power[k] = a * a + b * b


cdef cloned_void compress(const float* power, Spectrum* out) noexcept nogil:
    cdef float eights[EIGHTS]
    cdef float roots[BINS]
    cdef const float* p
    cdef float scale, heard = 1e-30
    cdef Py_ssize_t k
    for k in range(EIGHTS):
        p = power + 8 * k
        eights[k] = ((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + (p[6] + p[7]))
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

    cdef void step(self, Bands bands, Spectrum* spectra) noexcept nogil:
        cdef float powers[TILE][BINS]
        cdef Py_ssize_t i
        memmove(self.real, self.real[TILE], (BLOCKS - 1) * BINS * sizeof(float))
        memmove(self.imaginary, self.imaginary[TILE], (BLOCKS - 1) * BINS * sizeof(float))
        transform(self, &bands.rows[WIDE][FIRST_BLOCK])
        for i in range(TILE):
            join(self.real[i], self.imaginary[i], powers[i])
        for i in range(TILE):
            compress(powers[i], &spectra[i])
