from fastvoice.dsp._vectors cimport LINE
from fastvoice.dsp.pitch._bands cimport TILE, Bands
from fastvoice.dsp.pitch._correlation cimport LAGS, Correlator
from fastvoice.dsp.pitch._spectrum cimport Analyser, Spectrum

cdef enum:
    CANDIDATES = 5  # The last comes from the correlation, and the others from the spectrum.
    PROPOSED = TILE * CANDIDATES
    LEVELS = 10  # Bands whose floors are followed: WIDE, BASS, HIGH, TOP and six spectral regions.
    VECTOR = 16  # `LEVELS`, rounded up to fill one.
    LONGEST_USUAL = 69  # The period of 58 Hz.
    PITCHES = 160  # Templates, from 27 to 1080 Hz.
    PER_OCTAVE = 30

# The network's inputs. The trained weights fix their order.

cpdef enum:  # The traits of a candidate.
    SALIENCE  # How well the spectrum matches its template.
    FAST_CORRELATION  # At its period, over 20 ms,
    SLOW_CORRELATION  # and over 40 ms.
    OCTAVE  # Of its period, from that of a middling voice.
    RECENT_SALIENCE  # Over the last 30 ms or so.
    NEXT_SALIENCE  # In the next frame.
    STEADY_SALIENCE  # Over the last half second or so.
    FROM_USUAL  # Octaves between it and the talker's usual pitch.
    BEHIND_FIRST  # Its salience less that of the first candidate.
    HALF_CORRELATION  # At half its period.
    DISAGREEMENT  # Samples between its period and the nearest peak of the correlation.
    FROM_CORRELATION  # 1 for the last candidate.
    COMB  # The first of 12: the spectrum at every half harmonic.
    TRAITS = COMB + 12

cpdef enum:  # The context of a frame. In a level, 1 is 20 dB.
    LEVEL_CHANGE  # Since the last frame.
    BALANCE  # The first of 9: each band's level, from BASS on, over the frame's.
    OVER_FLOOR = BALANCE + LEVELS - 1  # The first of 10: each band's level over its own floor.
    UNDER_PEAK = OVER_FLOOR + LEVELS  # The frame's level against the recent loudest,
    UNDER_VOICED_PEAK  # the loudest that was periodic,
    OVER_USUAL  # and the talker's usual one.
    BASS_RISE  # In power across the frame's centre, from -1 to 1.
    RISE  # The same of the WIDE band, over 20 ms,
    SLOW_RISE  # and over 40 ms.
    APERIODICITY  # The level of what does not repeat at the first candidate's period.
    LEAP  # Of the first candidate, since the last frame.
    CLEAREST  # The recent highest salience.
    USUAL_OCTAVE
    AGE  # Seconds since digital silence, up to 1.
    HEARD  # 1, but in digital silence, where every input is 0.
    CONTEXT

cdef struct Frame:
    float context[CONTEXT]
    float traits[CANDIDATES][TRAITS]
    float periods[CANDIDATES]  # In samples at 4 kHz; 0 where there are too few peaks.
    float octaves[CANDIDATES]  # Their logarithms.

cdef struct Salience:  # The match to each template.
    float demands[PITCHES]  # The merit below which its peak is marked down.
    float margin[VECTOR]
    float own[TILE + 1][PITCHES + VECTOR]  # Each frame's, and the next's, with zeros between.
    float recent[TILE + 1][PITCHES]  # Running means before each frame, and before the next tile.
    float steady[TILE + 1][PITCHES]

cdef struct History:  # What is remembered of the talker and the background.
    bint heard
    int age  # Frames since digital silence, up to 100.
    float floors[VECTOR]
    float level, octave  # Of the last frame, and of its first candidate.
    float peak, voiced_peak, clearest  # Highest values, which fade.
    float usual_octave, usual_level, usual_weight


cdef inline float from_middle(float octave) noexcept nogil:
    """Count the octaves of a period from that of 177 Hz."""
    return octave - <float>4.5


cdef inline bint is_unusual(float period) noexcept nogil:
    """Whether a pitch lies clear of 60-500 Hz, where rumble and resonances outnumber voices."""
    return (period > LONGEST_USUAL) | (period < <float>(4000 / 520.0))


cdef class CandidateFinder:
    cdef Analyser analyser
    cdef Correlator correlator
    cdef const float[::1] templates
    cdef Spectrum spectra[TILE + 1]  # Each frame also sees the next.
    cdef Salience room
    cdef char spare[LINE]
    cdef Salience* salience
    cdef float handicap[LAGS + 1]  # Of a peak of correlation at each lag; 1 if out of range.
    cdef int lowest, highest  # The templates in range,
    cdef int first, count  # and the whole panels that hold them.
    cdef History history
    cdef bint sounds_low  # In the last frame.
    cdef float loudest  # The energy of a tile, which fades. The newest lies ahead of the frames.

    cdef void step(self, Bands bands, Frame* frames) noexcept nogil
