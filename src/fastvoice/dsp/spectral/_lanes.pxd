# Spectra of 512 points with their frames side by side, so that loops across frames vectorise.
from fastvoice.dsp._vectors cimport inlined_void

cdef enum:
    LANES = 32
    BINS = 257

ctypedef float Lanes[LANES]


cdef inline inlined_void powers_side_by_side(
    const float *spectra, Py_ssize_t count, Lanes *power
) noexcept nogil:
    """Take `count` spectra, real and imaginary parts interleaved. The last fills spare lanes."""
    cdef float row[BINS]
    cdef const float *spectrum
    cdef Py_ssize_t k, lane
    for lane in range(LANES):
        spectrum = spectra + min(lane, count - 1) * 2 * BINS
        for k in range(BINS):
            row[k] = spectrum[2 * k] * spectrum[2 * k] + spectrum[2 * k + 1] * spectrum[2 * k + 1]
        for k in range(BINS):
            power[k][lane] = row[k]
