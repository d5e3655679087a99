"""The loops that find steady voice. Frame `i` is centred on sample `margin + i * HOP`."""

import numpy as np

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._frames cimport F0, KIND, POWER, SILENCE
from fastvoice.dsp._sums cimport energy, total
from fastvoice.dsp._vectors cimport unrelated

cpdef enum:
    EDGE = 2  # Frames left out at each end of a voiced run, and either side of a click.

cdef enum:
    HOP = 160
    AROUND = 3  # Frames either side that a click is compared with.
    SHORT_ROUGH = 10  # Frames.
    LONG_ROUGH = 30

cdef float CLICK_RATIO = 6
# Speech without a pitch is a rough stretch of voice if it is dull, and loud enough for its length.
cdef float DULL = 0.7  # The most power of its first difference over its own: a tone's at 2.2 kHz.
cdef double SHORT_SHARE = 0.03, LONG_SHARE = 0.002  # Of the voice's power.


cdef cloned_void _centre(
    const float* x, Py_ssize_t count, const float* hops, const unsigned char[:] heard, float scale,
    float* out,
) noexcept nogil:
    cdef double sums = 0
    cdef Py_ssize_t i, summed = 0
    for i in range(heard.shape[0]):
        if heard[i]:
            sums, summed = sums + total(hops + i * HOP, HOP), summed + HOP
    cdef float mean = sums / max(summed, 1)
    for i in range(count):
        out[i] = (x[i] - mean) * scale


def centre(
    const float[::1] x, Py_ssize_t origin, const unsigned char[:] heard, float scale, float[::1] out
):
    """Fill `out` with `x`, less the mean of the `heard` hops from `origin` on, times `scale`."""
    if out.shape[0] != x.shape[0] or not 0 <= origin <= x.shape[0] - heard.shape[0] * HOP:
        raise ValueError("the hops or the output do not fit the samples")
    if x.shape[0]:
        with nogil:
            _centre(&x[0], x.shape[0], &x[0] + origin, heard, scale, &out[0])


cdef _check(const float[::1] samples, Py_ssize_t margin, Py_ssize_t frames):
    if margin < (EDGE + AROUND + 1) * HOP or samples.shape[0] < frames * HOP + 2 * margin:
        raise ValueError(f"{samples.shape[0]} samples do not cover the frames and their margins")


cdef cloned_void _judge_dullness(const float* x, bint* is_dull) noexcept nogil:
    cdef float centred[HOP]
    cdef float steps[HOP]
    cdef float mean = total(x, HOP) / HOP, slope = (x[HOP - 1] - x[0]) / (HOP - 1)
    cdef Py_ssize_t i
    for i in range(HOP):
        centred[i], steps[i] = x[i] - mean, x[i + 1] - x[i] - slope
    is_dull[0] = energy(steps, HOP - 1) / (HOP - 1) < DULL * energy(centred, HOP) / HOP


cdef _rough_part(
    const float* x, const float[:, ::1] rows, double power, Py_ssize_t start, Py_ssize_t stop
):
    cdef double least = power * (SHORT_SHARE if stop - start < LONG_ROUGH else LONG_SHARE)
    cdef Py_ssize_t i, first = stop, last = start, loud = 0, dull = 0
    cdef bint is_dull
    for i in range(start, stop):
        if rows[i, POWER] > least:
            _judge_dullness(x + i * HOP, &is_dull)
            first, last, loud, dull = min(first, i), i + 1, loud + 1, dull + is_dull
    if loud < SHORT_ROUGH or not dull > 0.7 * (last - first):
        return None
    # Fading edges belong to it.
    return start if first <= start + EDGE else first, stop if last >= stop - EDGE else last


def rough_runs(const float[::1] samples, Py_ssize_t margin, const float[:, ::1] rows, double power):
    """Find the stretches that are a vowel without a pitch, and no consonant or closure.

    `power` is that of the voice.
    """
    cdef Py_ssize_t i, start = 0, count = rows.shape[0]
    _check(samples, margin, count)
    found = []
    for i in range(count + 1):
        if i == count or rows[i, F0] > 0 or not rows[i, KIND] > SILENCE:
            if i - start >= SHORT_ROUGH:
                found.append(_rough_part(&samples[margin], rows, power, start, i))
            start = i + 1
    return [part for part in found if part]


cdef cloned_void _measure_sharpness(const float* x, Py_ssize_t count, float* out) noexcept nogil:
    cdef float bends[HOP]
    cdef const float* before
    cdef const float* after
    cdef Py_ssize_t hop, i
    for hop in range(count):
        before, after = unrelated(x - 1), unrelated(x + 1)
        for i in range(HOP):
            bends[i] = (after[i] - x[i]) - (x[i] - before[i])
        out[hop] = energy(bends, HOP)
        x += HOP


def inner_frames(
    const float[::1] samples,
    Py_ssize_t margin,
    const unsigned char[::1] voice,
    bint resumes,
    bint continues,
):
    """Mark the frames of `voice` that lie clear of its edges, and of clicks.

    The voice goes on across a cut between batches, so a cut is no edge. A click is far sharper than
    the frames 20 and 30 ms either side, which hold a glottal pulse at any pitch.
    """
    cdef Py_ssize_t i, good = 0, count = voice.shape[0], reach = EDGE + AROUND
    cdef const float* at
    cdef bint is_voice
    _check(samples, margin, count)
    cdef float[::1] sharpness = np.empty(count + 2 * reach, dtype=np.float32)
    result = np.empty(count, dtype=bool)
    cdef unsigned char[::1] inner = result
    with nogil:
        _measure_sharpness(&samples[margin - reach * HOP - HOP // 2], len(sharpness), &sharpness[0])
        for i in range(-EDGE, count + EDGE):
            is_voice = resumes if i < 0 else continues if i >= count else voice[i]
            at = &sharpness[reach + i]
            if at[0] > CLICK_RATIO * max((at - 3)[0], (at - 2)[0], at[2], at[3]):
                is_voice = False
            good = good + 1 if is_voice else 0
            if i >= EDGE:
                inner[i - EDGE] = good > 2 * EDGE
    return result
