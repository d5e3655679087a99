# Sums kept in a fixed number of lanes vectorise without the compiler reordering them.
cdef enum:
    LANES = 16


cdef inline float _sum(const float *x, Py_ssize_t n, bint squared) noexcept nogil:
    cdef float lanes[LANES]
    cdef float value, result = 0
    cdef Py_ssize_t i, k
    for k in range(LANES):
        lanes[k] = 0
    for i in range(n // LANES):
        for k in range(LANES):
            value = x[i * LANES + k]
            lanes[k] += value * value if squared else value
    for i in range(n - n % LANES, n):
        result += x[i] * x[i] if squared else x[i]
    for k in range(LANES):
        result += lanes[k]
    return result


cdef inline float total(const float *x, Py_ssize_t n) noexcept nogil:
    return _sum(x, n, False)


cdef inline float energy(const float *x, Py_ssize_t n) noexcept nogil:
    return _sum(x, n, True)
