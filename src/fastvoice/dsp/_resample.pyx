"""The polyphase filter's loop."""

import numpy as np

from fastvoice.dsp._dense cimport PANEL, ROWS_AT_ONCE, dense

cdef enum:
    STRIP = 32  # Rows whose samples stay in the cache while every panel reads them.


def filter_rows(
    const float[::1] samples,
    Py_ssize_t rows,
    Py_ssize_t taken,
    Py_ssize_t made,
    const float[:, ::1] weights,
    const Py_ssize_t[::1] firsts,
    const Py_ssize_t[::1] places,
):
    """Give `rows` rows of `made` outputs, for each of which `samples` move on by `taken`.

    Panel `p` of `weights` reads a row's samples from `firsts[p]`, and writes from `places[p]`.
    """
    cdef Py_ssize_t panel, strip, row, stop, step, taps = weights.shape[1] // PANEL - 1
    for panel in range(weights.shape[0]):
        if not 0 <= firsts[panel] <= len(samples) - taps - (rows - 1) * taken:
            raise ValueError("the filter leaves the samples")
        if not 0 <= places[panel] <= made - PANEL:
            raise ValueError("a panel leaves its row")
    result = np.empty(rows * made, dtype=np.float32)
    cdef float[::1] out = result
    step = rows >= ROWS_AT_ONCE  # Where there are too few, each row is taken four times over.
    with nogil:
        for strip in range((rows + STRIP - 1) // STRIP):
            stop = min((strip + 1) * STRIP, rows)
            for panel in range(weights.shape[0]):
                row = strip * STRIP
                while row < stop:
                    row = min(row, rows - ROWS_AT_ONCE) if step else row  # The last four overlap.
                    dense(
                        &weights[panel, 0], taps, PANEL,
                        &samples[row * taken + firsts[panel]], step * taken,
                        &out[row * made + places[panel]], step * made,
                    )
                    row += ROWS_AT_ONCE if step else 1
    return result
