"""Frame power, and which frames are speech: voiced ones, the sound joined to them, short gaps."""

from libc.math cimport exp, log

cdef enum:
    HOP = 160
    QUARTER = 80  # Of the 20 ms over which power is taken.
    SURVEY = 15  # Frames of voice and noise seen beyond the frame being judged.
    LEAD = 40  # The longest unvoiced sound that can join the voicing after it,
    TRAIL = 60  # and the voicing before it.
    RING = 512  # Above SURVEY + LEAD + the longest `min_pause`.
    NOISE_KEPT = 300
    NOISE_NEEDED = 15
    LEVEL_MEMORY = 200
    BANDS = 2  # The signal, and its first difference, in which weak fricatives stand out.

cdef double NOISE_QUANTILE = 0.2
cdef double ABOVE_NOISE = 4.0  # 6 dB.
# Breath and room echo fade below this share of the voice's power. Leaving them out keeps
# the result the same whether or not noise hides them.
cdef double BELOW_VOICE = 1e-3


cdef struct Frame:
    float f0, confidence, power
    float energy[BANDS]
    bint speech


cdef inline double _variance(double total, double squares, int count) noexcept nogil:
    cdef double spread = squares - total * total / count
    # A resampled constant ripples at the level of rounding: that is digital silence.
    return spread / count if spread > 1e-9 * squares else 0


cdef void _measure(const float *x, Frame *frame) noexcept nogil:
    cdef double total[4]
    cdef double squares[4]
    cdef double steps = 0, value, step
    cdef int i, q
    for q in range(4):
        total[q] = squares[q] = 0
    for i in range(QUARTER):
        for q in range(4):
            value = x[q * QUARTER + i]
            total[q] += value
            squares[q] += value * value
        value = x[QUARTER + i] - x[QUARTER + i - 1]
        step = x[HOP + i] - x[HOP + i - 1]
        steps += value * value + step * step
    frame.power = _variance(
        total[0] + total[1] + total[2] + total[3],
        squares[0] + squares[1] + squares[2] + squares[3],
        2 * HOP,
    )
    frame.energy[0] = _variance(total[1] + total[2], squares[1] + squares[2], HOP)
    frame.energy[1] = steps / HOP if frame.energy[0] > 0 else 0


cdef class Detector:
    """Turns rows of (F0, confidence) into rows of (F0, confidence, power, speech), `lag` later."""

    cdef readonly int lag
    cdef int min_pause, noise_count, noise_next, voiced_count
    cdef long long taken, judged, given, last_voiced, last_speech
    cdef Frame ring[RING]
    cdef float noise[BANDS][NOISE_KEPT]
    cdef float ranked[BANDS][NOISE_KEPT]
    cdef double log_level
    cdef bint sounded

    def __init__(self, int min_pause):
        self.min_pause = min_pause
        self.lag = SURVEY + LEAD + min_pause
        self.last_voiced = self.last_speech = -RING
        if not SURVEY + LEAD < self.lag < RING:
            raise ValueError(f"min_pause={min_pause} frames is out of range")

    def push(self, const float[::1] samples, const float[:, :] pitch, float[:, ::1] out, bint last):
        """Take frames, with the samples from 10 ms before the first to 10 ms after the last.

        Returns the number of rows written to `out`, which has room for `lag` more than are taken.
        """
        cdef Py_ssize_t i, count = 0
        if samples.shape[0] != (pitch.shape[0] + 1) * HOP or out.shape[0] < len(pitch) + self.lag:
            raise ValueError("the samples or the output do not match the frames")
        with nogil:
            for i in range(pitch.shape[0]):
                self._take(&samples[i * HOP], pitch[i, 0], pitch[i, 1])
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
        cdef int band
        _measure(samples, frame)
        frame.f0, frame.confidence, frame.speech = f0, confidence, False
        self.taken += 1
        # Zeros that pad the start say nothing of the noise; zeros later on are the noise.
        self.sounded |= frame.energy[0] > 0
        if f0 > 0 and frame.energy[0] > 0:
            self.voiced_count = min(self.voiced_count + 1, <int>LEVEL_MEMORY)
            self.log_level += (log(frame.energy[0]) - self.log_level) / self.voiced_count
        elif self.sounded:
            for band in range(BANDS):
                self._remember_noise(band, frame.energy[band])
            self.noise_next = (self.noise_next + 1) % NOISE_KEPT
            self.noise_count = min(self.noise_count + 1, <int>NOISE_KEPT)

    cdef void _remember_noise(self, int band, float energy) noexcept nogil:
        """Put `energy` in place of the oldest, keeping `ranked` sorted."""
        cdef float *ranked = self.ranked[band]
        cdef int i, hole = self.noise_count, top = min(self.noise_count, NOISE_KEPT - 1)
        if hole == NOISE_KEPT:
            hole = 0
            for i in range(NOISE_KEPT):
                hole += ranked[i] < self.noise[band][self.noise_next]
        while hole < top and ranked[hole + 1] < energy:
            ranked[hole] = ranked[hole + 1]
            hole += 1
        while hole > 0 and ranked[hole - 1] > energy:
            ranked[hole] = ranked[hole - 1]
            hole -= 1
        ranked[hole] = self.noise[band][self.noise_next] = energy

    cdef bint _stands_out(self, long long index) noexcept nogil:
        cdef int band
        cdef double floor = 0
        cdef float energy
        for band in range(BANDS):
            if self.noise_count >= NOISE_NEEDED:
                floor = self.ranked[band][<int>(NOISE_QUANTILE * self.noise_count)]
            energy = self.ring[index % RING].energy[band]
            if energy > ABOVE_NOISE * floor and energy > BELOW_VOICE * exp(self.log_level):
                return True
        return False

    cdef void _judge(self) noexcept nogil:
        cdef long long index = self.judged, first = index
        self.judged += 1
        if self.ring[index % RING].f0 > 0:
            self.last_voiced = index
            while (
                first > max(0, index - LEAD, self.last_speech + 1) and self._stands_out(first - 1)
            ):
                first -= 1
            if first - self.last_speech - 1 < self.min_pause:
                first = self.last_speech + 1
        elif not (
            self.last_speech == index - 1
            and index - self.last_voiced <= TRAIL
            and self._stands_out(index)
        ):
            return
        while first <= index:
            self.ring[first % RING].speech = True
            first += 1
        self.last_speech = index

    cdef void _give(self, float *row) noexcept nogil:
        cdef Frame *frame = &self.ring[self.given % RING]
        row[0], row[1], row[2], row[3] = frame.f0, frame.confidence, frame.power, frame.speech
        self.given += 1
