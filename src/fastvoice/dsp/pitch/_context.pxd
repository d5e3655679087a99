# Describe a frame as a whole: its bands' levels against each other, against the background and
# against the talker. Only differences of levels are given, so gain does not matter.
from libc.math cimport fabsf, sqrtf
from libc.string cimport memcpy, memset

from fastvoice.dsp._elementary cimport log_of
from fastvoice.dsp._vectors cimport clip, inlined_void, unrelated
from fastvoice.dsp.pitch._bands cimport BASE, BASS, HIGH, TILE, TOP, WIDE
from fastvoice.dsp.pitch._candidates cimport (
    AGE, APERIODICITY, BALANCE, BASS_RISE, CLEAREST, HEARD, LEAP, LEVEL_CHANGE, LEVELS, OVER_FLOOR,
    OVER_USUAL, RISE, SALIENCE, SLOW_CORRELATION, SLOW_RISE, UNDER_PEAK, UNDER_VOICED_PEAK,
    USUAL_OCTAVE, VECTOR, Frame, History, from_middle,
)
from fastvoice.dsp.pitch._correlation cimport Correlogram
from fastvoice.dsp.pitch._spectrum cimport REGIONS, Spectrum

cdef enum:
    SETTLING = 8  # Frames until a window that opens on silence is full of sound.


cdef inline float level_of(float power) noexcept nogil:
    """A logarithm in which 20 dB is 1."""
    return <float>0.2171472 * log_of(power + <float>1e-37)


cdef inline float window_power(const Correlogram* found, Py_ssize_t band) noexcept nogil:
    return (
        (found.powers[0][band] + found.powers[1][band])
        + (found.powers[2][band] + found.powers[3][band])
    )


cdef inline bint is_silent(const Correlogram* found, float loudest) noexcept nogil:
    """120 dB below the DC offset is rounding error. 160 dB below a sound is a filter's tail."""
    cdef float least = <float>1e-12 * window_power(found, BASE) + <float>1e-16 * loudest
    return not window_power(found, WIDE) > least + <float>1e-28


cdef inline float rise(float before, float after, float tiny) noexcept nogil:
    return (after - before) / (after + before + tiny)


cdef inline float first_height(const Frame* frame) noexcept nogil:
    return max(frame.traits[0][SLOW_CORRELATION], <float>0) if frame.periods[0] > 0 else 0


cdef inline inlined_void measure_levels(
    const Correlogram* found, const Spectrum* spectra, const Frame* frames, float* levels
) noexcept nogil:
    """Give a `VECTOR` for each frame of a tile: its `LEVELS`, then that of what does not repeat."""
    cdef const float* before  # Each band's power in the 10 ms either side.
    cdef const float* after
    cdef float* powers
    cdef float tiny
    cdef Py_ssize_t i, k
    for i in range(TILE * VECTOR):
        levels[i] = 1
    for i in range(TILE):
        before = &found[i].powers[1][0]
        after = &found[i].powers[2][0]
        powers = levels + i * VECTOR
        tiny = <float>1e-6 * window_power(&found[i], WIDE)
        powers[0], powers[1] = before[WIDE] + after[WIDE] + tiny, before[BASS] + after[BASS] + tiny
        powers[2], powers[3] = before[HIGH] + after[HIGH] + tiny, before[TOP] + after[TOP] + tiny
        for k in range(REGIONS):  # Scaled so that they add up to about the first.
            powers[4 + k] = <float>(1 / 540.0) * spectra[i].powers[k] + tiny
        powers[LEVELS] = max(<float>1.003 - first_height(&frames[i]), <float>0.003)
    for i in range(TILE * VECTOR):
        levels[i] = level_of(levels[i])


cdef inline inlined_void describe_context(
    History* past, const Correlogram* found, const float* levels, Frame* frame
) noexcept nogil:
    cdef const float* before = found.powers[1]
    cdef const float* after = found.powers[2]
    cdef float* context = frame.context
    cdef float floors[VECTOR]
    cdef float over_frame[VECTOR]
    cdef float over_floor[VECTOR]
    cdef float tiny = <float>1e-6 * window_power(found, WIDE)
    cdef float power = before[WIDE] + after[WIDE] + tiny
    cdef float level = unrelated(levels)[0]
    cdef float salience = frame.traits[0][SALIENCE], height = first_height(frame)
    cdef float voiced_level = level - <float>2 * max(<float>0.7 - height, <float>0)
    cdef float weight
    cdef Py_ssize_t i
    if not past.heard:
        past.heard, past.peak, past.voiced_peak = True, level, voiced_level
        past.level = past.usual_level = level
    past.age = min(past.age + 1, 100)
    cdef float falling = 0.15 if past.age > SETTLING else 1
    cdef float rising = 0.004 if past.age > SETTLING else 1
    memcpy(floors, past.floors, sizeof(floors))
    for i in range(VECTOR):
        weight = falling if levels[i] < floors[i] else rising
        floors[i] += weight * (levels[i] - floors[i])
        over_frame[i] = clip(levels[i] - level, 2.5) + <float>0.5
        over_floor[i] = clip(levels[i] - floors[i], 2.5)
    memcpy(past.floors, floors, sizeof(floors))
    memcpy(&context[BALANCE - 1], over_frame, LEVELS * sizeof(float))
    memcpy(&context[OVER_FLOOR], over_floor, LEVELS * sizeof(float))

    # Peaks fall in proportion to their lead, so that a bang is forgotten within seconds.
    past.peak = max(level, past.peak + <float>0.03 * (level - past.peak))
    past.voiced_peak += <float>0.003 * min(level - past.voiced_peak, <float>-0.1)
    past.voiced_peak = max(voiced_level, past.voiced_peak)
    past.clearest = max(salience, past.clearest + <float>0.003 * (salience - past.clearest))
    context[LEVEL_CHANGE] = clip(<float>3 * (level - past.level), 3)  # Over the first balance.
    context[UNDER_PEAK] = clip(level - past.peak, 2.5)
    context[UNDER_VOICED_PEAK] = clip(level - past.voiced_peak, 2.5)
    context[OVER_USUAL] = clip(level - past.usual_level, 2.5)
    context[BASS_RISE] = rise(before[BASS], after[BASS], tiny)
    context[RISE] = rise(before[WIDE], after[WIDE], tiny)
    context[SLOW_RISE] = rise(
        found.powers[0][WIDE] + before[WIDE], after[WIDE] + found.powers[3][WIDE], 0
    )
    context[APERIODICITY] = <float>2 * levels[LEVELS] + <float>1
    context[LEAP] = sqrtf(min(<float>4 * fabsf(frame.octaves[0] - past.octave), <float>1))
    context[CLEAREST] = past.clearest
    context[USUAL_OCTAVE] = from_middle(past.usual_octave)
    context[AGE] = <float>0.01 * past.age
    context[HEARD] = 1
    past.level, past.octave = level, frame.octaves[0]

    # The talker's usual pitch and level are leaky means over loud, periodic frames.
    weight = max(height - <float>0.4, <float>0) * sqrtf(power)
    past.usual_weight = <float>0.995 * past.usual_weight + weight
    if weight > 0:
        weight /= past.usual_weight
        past.usual_octave += weight * (past.octave - past.usual_octave)
        past.usual_level += weight * (level - past.usual_level)


cdef inline void describe_silence(History* past, Frame* frame) noexcept nogil:
    memset(frame, 0, sizeof(Frame))
    past.age = 0
    past.peak -= <float>0.05
    past.voiced_peak -= <float>0.005
    past.usual_weight *= <float>0.995
