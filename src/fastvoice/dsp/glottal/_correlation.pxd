cdef enum:
    BLOCK = 32  # Lags that one pass over the window correlates.
    REACH = 8  # Lags either side of a peak that place it between samples.
    NEAR = BLOCK // 2 - REACH - 1  # The widest search either side of a lag that takes one pass.
    OVERREAD = BLOCK + REACH  # Samples that are read past the window at the last lag.
    WIDEST = 448  # The most lags that one search may span.


cdef struct Match:
    double lag
    double correlation


cdef Match best_match(const float *x, int n, int first, int last) noexcept nogil
