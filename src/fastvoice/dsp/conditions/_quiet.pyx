"""Find the frames that show a recording's background."""

import numpy as np

from fastvoice.dsp._frames cimport HUM, KIND, POWER, SILENCE

cdef enum:
    CLEARANCE = 3  # Frames kept clear of speech, digital silence and the ends of a batch.


def highest_power(const float[:, ::1] rows):
    cdef float highest = 0
    cdef Py_ssize_t i
    for i in range(rows.shape[0]):
        highest = max(rows[i, POWER], highest)
    return highest


def quiet_frames(const float[:, ::1] rows, double least):
    """Give the frames without speech or event, whose power is over `least`, and those powers."""
    cdef Py_ssize_t i, run = 0, count = 0
    cdef bint is_quiet
    result = np.empty(rows.shape[0], dtype=np.intp), np.empty(rows.shape[0])
    cdef Py_ssize_t[::1] frames = result[0]
    cdef double[::1] powers = result[1]
    for i in range(rows.shape[0]):
        is_quiet = (rows[i, KIND] == SILENCE or rows[i, KIND] == HUM) and rows[i, POWER] > least
        run = run + 1 if is_quiet else 0
        if run > 2 * CLEARANCE:
            frames[count], powers[count] = i - CLEARANCE, rows[i - CLEARANCE, POWER]
            count += 1
    return result[0][:count], result[1][:count]
