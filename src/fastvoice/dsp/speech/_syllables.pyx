"""Find syllables as the hills of the voiced loudness contour."""

import numpy as np

from libc.math cimport sqrt

cdef enum:
    SPAN = 5  # Frames in the running median, which removes a click and flattens pitch ripple.

cdef double PROMINENCE = 1.41  # 3 dB of amplitude, on both sides of a hill.
cdef double FAINTEST = 0.1  # Hills 20 dB below the nearby ones are murmur or echo.
# Syllables that are said one at a time waver within themselves, and may trail a murmur.
cdef double PROMINENCE_APART = 2.5, FAINTEST_TRAILING = 0.25, TRAILING = 60
cdef double CLOSEST = 7  # Frames between onsets: nobody says 14 syllables a second.
cdef double BURST = 10  # Frames from a plosive's onset within which its weaker vowel may begin.
cdef double FADING = 0.995  # Of a hill's height, per frame of distance.


cdef double[::1] _voice_ahead(const double[::1] power, const unsigned char[::1] voiced):
    """Give the height of the voice to come, which shows up a murmur before the talker begins."""
    cdef double[::1] ahead = np.zeros(power.shape[0])
    cdef double held
    cdef Py_ssize_t i
    for i in range(power.shape[0] - 3, -1, -1):
        held = voiced[i + 1] * min(power[i], power[i + 1], power[i + 2])  # A click spans two.
        ahead[i] = max(ahead[i + 1] * FADING, sqrt(held))
    return ahead


cdef class Finder:
    """A syllable's time is the centre of its rise in amplitude, to a fraction of a frame."""

    cdef double amplitudes[SPAN]  # The latest frames', in a ring.
    cdef bint voicing[SPAN]
    cdef long long taken
    cdef double previous  # The last frame's smoothed amplitude.
    cdef double height, last_time  # Of the hills nearby, and of the last syllable's onset.
    # The hill in hand: its foot and top, and the sums that give the centre of its rise.
    cdef double valley, peak, weight, moment, onset
    cdef int voiced_frames
    cdef bint apart
    cdef bint climbing  # Whether it has risen far enough to be a hill.

    def __init__(self):
        self.last_time = -CLOSEST - SPAN

    def push(
        self, const double[::1] power, const unsigned char[::1] voiced, bint apart, double[::1] out
    ):
        """Take frames, write the onsets (in frames) of the syllables that ended, and count them.

        `apart` if the syllables are said one at a time. `SPAN` silent frames end the last syllable.
        """
        cdef Py_ssize_t i, count = 0
        if voiced.shape[0] != power.shape[0] or out.shape[0] < power.shape[0]:
            raise ValueError("the arrays do not match")
        cdef double[::1] ahead = _voice_ahead(power, voiced)
        self.apart = apart
        for i in range(power.shape[0]):
            self.height = max(self.height * FADING, ahead[i])
            self.amplitudes[self.taken % SPAN] = sqrt(power[i])
            self.voicing[self.taken % SPAN] = voiced[i]
            self.taken += 1
            if self._step(self._median(), self.voicing[(self.taken + SPAN // 2) % SPAN]):
                out[count] = self.last_time
                count += 1
        return count

    cdef double _median(self) noexcept:
        """Written for a `SPAN` of five: neither the lowest of four nor the highest can be it."""
        cdef const double *a = self.amplitudes
        cdef double low = max(min(a[0], a[1]), min(a[2], a[3]))
        cdef double high = min(max(a[0], a[1]), max(a[2], a[3]))
        return max(min(low, high), min(max(low, high), a[4]))

    cdef bint _step(self, double amplitude, bint voiced) noexcept:
        """Take the next smoothed frame, and tell whether a syllable ends there."""
        cdef double rise = max(amplitude - self.previous, 0.0)
        cdef double prominence = PROMINENCE_APART if self.apart else PROMINENCE
        self.previous = amplitude
        if not self.climbing and amplitude <= self.valley:
            self._restart(amplitude)
            return False
        self.weight += rise * rise
        self.moment += rise * rise * (self.taken - 1.5 - SPAN // 2)
        self.climbing |= amplitude > prominence * self.valley
        if not self.climbing:
            return False
        if amplitude > self.peak:
            self.peak, self.onset = amplitude, self.moment / self.weight
        elif self.voiced_frames < 2 and self.taken - SPAN // 2 - self.onset < BURST:
            self.peak = min(self.peak, amplitude * sqrt(prominence))
        if amplitude * prominence > self.peak:
            self.voiced_frames += voiced
            return False
        cdef bint trails = self.apart and self.onset - self.last_time < TRAILING
        cdef bint found = (
            self.voiced_frames >= 2
            and self.peak > (FAINTEST_TRAILING if trails else FAINTEST) * self.height
            and self.onset - self.last_time >= CLOSEST
        )
        if found:
            self.last_time, self.height = self.onset, max(self.peak, self.height)
        self._restart(amplitude)
        return found

    cdef void _restart(self, double amplitude) noexcept:
        self.valley = amplitude
        self.peak = self.weight = self.moment = 0
        self.voiced_frames = 0
        self.climbing = False
