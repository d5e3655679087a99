from libc.math cimport fabsf

# Called in an outer loop, this stops GCC from fusing its turns, which would take the inner loop's
# sums out of the vector registers. It emits no code.
cdef extern from *:
    """
    #ifdef __GNUC__
    #define fv_keep_loop() __asm__ volatile("")
    #else
    #define fv_keep_loop()
    #endif
    """
    void keep_loop "fv_keep_loop"() noexcept nogil

cdef enum:
    PANEL = 16  # Outputs that are summed together.


cdef void dense(
    const float* weights, Py_ssize_t inputs, Py_ssize_t outputs,
    const float* x, Py_ssize_t x_stride, float* out, Py_ssize_t out_stride,
) noexcept nogil
cdef void sum_eights(const float* values, Py_ssize_t count, float* sums) noexcept nogil


cdef inline float clip(float value, float limit) noexcept nogil:
    """Keep a moderate value within `limit` of 0. Comparisons would compile to costly branches."""
    return <float>0.5 * (fabsf(value + limit) - fabsf(value - limit))
