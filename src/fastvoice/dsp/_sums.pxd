# Sums kept in a fixed number of lanes vectorise without the compiler reordering them.
from fastvoice.dsp._vectors cimport add_scaled, keep_loop

cdef enum:
    LANES = 16


cdef inline float fold(const float *lanes) noexcept nogil:
    """Add up the lanes, in few dependent steps."""
    cdef float sums[4]
    cdef Py_ssize_t k
    for k in range(4):
        sums[k] = (lanes[k] + lanes[k + 4]) + (lanes[k + 8] + lanes[k + 12])
    return (sums[0] + sums[2]) + (sums[1] + sums[3])


cdef inline float total(const float *x, Py_ssize_t n) noexcept nogil:
    cdef float lanes[LANES]
    cdef float rest = 0
    cdef Py_ssize_t i
    for i in range(LANES):
        lanes[i] = 0
    for i in range(n // LANES):
        keep_loop()
        add_scaled(lanes, 1, x + i * LANES, LANES)
    for i in range(n - n % LANES, n):
        rest += x[i]
    return rest + fold(lanes)


cdef inline float dot(const float *x, const float *y, Py_ssize_t n) noexcept nogil:
    cdef float lanes[LANES]
    cdef float rest = 0
    cdef Py_ssize_t i, k
    for k in range(LANES):
        lanes[k] = 0
    for i in range(n // LANES):
        keep_loop()
        for k in range(LANES):
            lanes[k] += x[i * LANES + k] * y[i * LANES + k]
    for i in range(n - n % LANES, n):
        rest += x[i] * y[i]
    return rest + fold(lanes)


cdef inline float energy(const float *x, Py_ssize_t n) noexcept nogil:
    return dot(x, x, n)
