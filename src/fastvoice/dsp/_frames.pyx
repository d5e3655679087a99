"""Scans of frames that every stage needs, and that would each take NumPy several calls."""

from collections import namedtuple

import numpy as np

Tally = namedtuple("Tally", "voiced voiced_power speech doubted excluded")


def runs(const unsigned char[:] mask):
    """Find the maximal runs of True, as rows of (start, stop)."""
    cdef Py_ssize_t i, count = 0, n = mask.shape[0]
    cdef bint inside = False
    for i in range(n):
        count += (mask[i] != 0) > inside
        inside = mask[i] != 0
    result = np.empty((count, 2), dtype=np.intp)
    cdef Py_ssize_t[:, ::1] edges = result
    count = 0
    for i in range(n + 1):
        if (i < n and mask[i] != 0) != count % 2:
            edges[count // 2, count % 2] = i
            count += 1
    return result


def tally(const float[:, ::1] rows):
    """Count the frames of each kind, and sum the power of the voiced ones."""
    cdef Py_ssize_t i, voiced = 0, speech = 0, doubted = 0, excluded = 0
    cdef double power = 0
    for i in range(rows.shape[0]):
        voiced += rows[i, F0] > 0
        power += rows[i, POWER] if rows[i, F0] > 0 else 0
        speech += rows[i, KIND] > SILENCE
        doubted += rows[i, KIND] == DOUBTED
        excluded += rows[i, KIND] < SILENCE
    return Tally(voiced, power, speech, doubted, excluded)
