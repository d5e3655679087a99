from fastvoice.kernels.pitch_bands cimport SPAN, Bands


cdef class Refiner:
    cdef float signal[5 * SPAN]

    cdef void step(self, Bands bands) noexcept nogil
    cdef float refine(self, Py_ssize_t frame, float period) noexcept nogil
