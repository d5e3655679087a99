# Read a peak between samples, from three of them.
from libc.math cimport fabsf

from fastvoice.dsp._vectors cimport clip


cdef inline float vertex(float before, float at, float after) noexcept nogil:
    """Where, from the middle one, the parabola through three values peaks, or 0.8 uphill."""
    cdef float slope = <float>0.5 * (after - before)
    return slope / max(at - before + (at - after), <float>1.25 * fabsf(slope) + <float>1e-9)


cdef inline float flatness(float bend) noexcept nogil:
    """What a parabola's rise is divided by to give a cosine's: 2 if broad, down to 1 if sharp."""
    return <float>1.5 - <float>0.5 * clip(bend - <float>1, 1)


cdef inline float read(float before, float at, float after, float shift) noexcept nogil:
    """Interpolate near a peak as a cosine would: a parabola falls short on narrow ones."""
    cdef float bend = at - before + (at - after)
    return at + shift * (after - before - shift * bend) / flatness(bend)


cdef inline float peak_height(float before, float at, float after) noexcept nogil:
    """The same as reading at the vertex, with one division."""
    cdef float slope = <float>0.5 * (after - before), bend = at + at - before - after
    return at + slope * slope / (max(bend, fabsf(slope)) * flatness(bend) + <float>1e-9)
