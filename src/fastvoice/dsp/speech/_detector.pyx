"""Frame power, and which frames are speech: voiced ones, the sound joined to them, short gaps."""

from libc.math cimport INFINITY, exp, log, log10
from libc.string cimport memmove

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._sums cimport LANES, fold
from fastvoice.dsp._vectors cimport unrelated

cdef enum:
    HOP = 160
    QUARTER = 80  # Of the 20 ms over which power is taken.
    SURVEY = 15  # Frames of voice and noise seen beyond the frame being judged.
    LEAD = 40  # The longest unvoiced sound that can join the voicing after it,
    TRAIL = 60  # and the voicing before it.
    MOST_HIDDEN = 4
    RING = 512  # Above SURVEY + LEAD + the longest `min_pause`.
    NOISE_KEPT = 300
    NOISE_NEEDED = 15
    OPENING_KEPT = 50
    LEVEL_MEMORY = 200

# The signal, and its first difference, in which weak fricatives stand out.
cdef enum:
    WHOLE, HISS, BANDS

cdef double NOISE_QUANTILE = 0.2
cdef double ABOVE_NOISE = 4.0  # 6 dB.
# Breath and room echo fade below these shares of the voice's power. Leaving them out keeps
# the result the same whether or not noise hides them.
cdef double[BANDS] BELOW_VOICE = [5e-3, 1e-3]
# Hiss above this share hides consonants: a frame at each end of speech for every 10 dB.
cdef double HIDING = 1.6e-3


cdef struct Frame:
    float f0, confidence, power
    float energy[BANDS]
    bint speech


cdef struct Quarter:
    double mean
    double spread  # The summed squares about the mean.
    double steps  # Those of the first difference.


cdef cloned_void _summarise(const float *x, Quarter *quarter) noexcept nogil:
    """Sum about the first sample, so that float32 loses nothing to an offset. Reads `x[-1]`."""
    cdef float[LANES] totals, squares, steps
    cdef const float *earlier = unrelated(x - 1)
    cdef float value, step, first = unrelated(x)[0]
    cdef int i, k
    for k in range(LANES):
        totals[k] = squares[k] = steps[k] = 0
        for i in range(QUARTER // LANES):
            value, step = x[i * LANES + k] - first, x[i * LANES + k] - earlier[i * LANES + k]
            totals[k] += value
            squares[k] += value * value
            steps[k] += step * step
    cdef double total = fold(totals)
    quarter.spread, quarter.steps = fold(squares), fold(steps)
    quarter.mean = first + total * (1.0 / QUARTER)
    quarter.spread -= total * total * (1.0 / QUARTER)


cdef inline double _variance(const Quarter *quarters, int count) noexcept nogil:
    cdef double mean = 0, variance = 0
    cdef int q
    for q in range(count):
        mean += quarters[q].mean / count
    for q in range(count):
        variance += quarters[q].spread * (1.0 / QUARTER) + (quarters[q].mean - mean) ** 2
    # A resampled constant ripples at the level of rounding: that is digital silence.
    return variance / count if variance > 1e-9 * count * mean * mean else 0


cdef cloned_void _replace(float *ranked, int size, float old, float new) noexcept nogil:
    """Put `new` in place of `old` among sorted values."""
    cdef int i, hole = 0, place = 0
    for i in range(size):
        hole += ranked[i] < old
        place += ranked[i] < new
    if place > hole:
        place -= 1
        memmove(ranked + hole, ranked + hole + 1, (place - hole) * sizeof(float))
    else:
        memmove(ranked + place + 1, ranked + place, (hole - place) * sizeof(float))
    ranked[place] = new


cdef class Detector:
    """Turns rows of (F0, confidence) into rows of (F0, confidence, power, speech), `lag` later."""

    cdef readonly int lag
    cdef int min_pause
    cdef Frame ring[RING]
    cdef long long taken, judged, given  # How many frames have reached each step.
    # The latest frame that is voiced, that is heard as part of the voice, and that is speech.
    cdef long long last_voiced, last_heard, last_speech
    cdef Quarter quarters[4]
    cdef bint sounded
    # The energies of the latest unvoiced frames, in a ring and sorted.
    cdef float noise[BANDS][NOISE_KEPT]
    cdef float ranked[BANDS][NOISE_KEPT]
    cdef int noise_count, noise_next
    cdef double log_level  # Of the voice's typical energy, over `voiced_count` frames.
    cdef int voiced_count

    def __init__(self, int min_pause):
        self.min_pause = min_pause
        self.lag = SURVEY + LEAD + min_pause
        self.last_voiced = self.last_heard = self.last_speech = -RING
        if not SURVEY + LEAD < self.lag < RING:
            raise ValueError(f"min_pause={min_pause} frames is out of range")

    def push(self, const float[::1] samples, const float[:, :] pitch, float[:, ::1] out, bint last):
        """Take frames, with the samples from the first's centre, and one before, to 10 ms after
        the last's.

        Returns the number of rows written to `out`, which has room for `lag` more than are taken.
        """
        cdef Py_ssize_t i, count = 0
        if samples.shape[0] != len(pitch) * HOP + 1 or out.shape[0] < len(pitch) + self.lag:
            raise ValueError("the samples or the output do not match the frames")
        with nogil:
            for i in range(pitch.shape[0]):
                self._take(&samples[i * HOP + 1], pitch[i, 0], pitch[i, 1])
                if self.taken > SURVEY:
                    self._judge()
                if self.taken > self.lag:
                    self._give(&out[count, 0])
                    count += 1
            while last and self.judged < self.taken:
                self._judge()
            while last and self.given < self.taken:
                self._give(&out[count, 0])
                count += 1
        return count

    cdef void _take(self, const float *samples, float f0, float confidence) noexcept nogil:
        cdef Frame *frame = &self.ring[self.taken % RING]
        cdef Quarter *quarters = self.quarters
        quarters[0], quarters[1] = quarters[2], quarters[3]
        _summarise(samples, &quarters[2])
        _summarise(samples + QUARTER, &quarters[3])
        frame.power, frame.energy[WHOLE] = _variance(quarters, 4), _variance(quarters + 1, 2)
        frame.energy[HISS] = (quarters[1].steps + quarters[2].steps) / HOP
        if frame.energy[WHOLE] == 0:
            frame.energy[HISS] = 0
        frame.f0, frame.confidence, frame.speech = f0, confidence, False
        self.taken += 1
        # Zeros that pad the start say nothing of the noise; zeros later on are the noise.
        self.sounded |= frame.energy[WHOLE] > 0
        if f0 > 0 and frame.energy[WHOLE] > 0:
            if not self.voiced_count:
                self._forget_opening()
            self.voiced_count = min(self.voiced_count + 1, <int>LEVEL_MEMORY)
            self.log_level += (log(frame.energy[WHOLE]) - self.log_level) / self.voiced_count
        elif self.sounded:
            self._remember_noise(frame)

    cdef void _remember_noise(self, const Frame *frame) noexcept nogil:
        cdef int band, size = min(self.noise_count + 1, <int>NOISE_KEPT)
        cdef float *oldest
        for band in range(BANDS):
            oldest = &self.noise[band][self.noise_next]
            if size > self.noise_count:
                oldest[0] = self.ranked[band][size - 1] = INFINITY
            _replace(self.ranked[band], size, oldest[0], frame.energy[band])
            oldest[0] = frame.energy[band]
        self.noise_count, self.noise_next = size, (self.noise_next + 1) % NOISE_KEPT

    cdef void _forget_opening(self) noexcept nogil:
        """Keep only the noise just before the first voice: some recorders open muted."""
        cdef long long index, first = self.taken - 1 - min(self.noise_count, <int>OPENING_KEPT)
        self.noise_count = self.noise_next = 0
        for index in range(first, self.taken - 1):
            self._remember_noise(&self.ring[index % RING])

    cdef double _level(self) noexcept nogil:
        return exp(self.log_level) if self.voiced_count else 0

    cdef double _floor(self, int band) noexcept nogil:
        if self.noise_count < NOISE_NEEDED:
            return 0
        return self.ranked[band][<int>(NOISE_QUANTILE * self.noise_count)]

    cdef bint _stands_out(self, long long index) noexcept nogil:
        cdef int band
        cdef float energy
        cdef double level = self._level()
        for band in range(BANDS):
            energy = self.ring[min(index, self.taken - 1) % RING].energy[band]
            if energy > ABOVE_NOISE * self._floor(band) and energy > BELOW_VOICE[band] * level:
                return True
        return False

    cdef int _hidden_frames(self) noexcept nogil:
        cdef double excess = self._floor(HISS) / (HIDING * self._level())
        return <int>min(log10(excess) + 0.5, <double>MOST_HIDDEN) if excess > 1 else 0

    cdef void _judge(self) noexcept nogil:
        """Spread speech back from a voiced frame, or on to an unvoiced one that follows it."""
        cdef long long index = self.judged, first = index
        cdef long long earliest = max(0, index - LEAD, self.last_speech + 1)
        self.judged += 1
        if self.ring[index % RING].f0 > 0:
            self.last_voiced = self.last_heard = index
            if first > earliest:
                while first > earliest and self._stands_out(first - 1):
                    first -= 1
                first = max(first - self._hidden_frames(), earliest)
            if first - self.last_speech - 1 < self.min_pause:
                first = self.last_speech + 1
            self._mark(first, index + 1)
        elif self.last_heard == index - 1:
            # The last frame to stand out holds only the ringing of the one before.
            if (
                index - self.last_voiced <= TRAIL
                and self._stands_out(index)
                and self._stands_out(index + 1)
            ):
                self.last_heard = index
                self._mark(index, index + 1)
            else:
                self._mark(index, min(index + self._hidden_frames(), self.taken))

    cdef void _mark(self, long long start, long long stop) noexcept nogil:
        cdef long long index
        for index in range(start, stop):
            self.ring[index % RING].speech = True
        self.last_speech = max(self.last_speech, stop - 1)

    cdef void _give(self, float *row) noexcept nogil:
        cdef Frame *frame = &self.ring[self.given % RING]
        row[0], row[1], row[2], row[3] = frame.f0, frame.confidence, frame.power, frame.speech
        self.given += 1
