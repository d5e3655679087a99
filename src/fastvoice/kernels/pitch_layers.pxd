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
