"""Score each frame's candidates and its voicing, one tile late."""

from libc.string cimport memcpy


cdef class Scorer:
    cdef void step(self, const Frame* frames, Scored* scored) noexcept nogil:
        cdef const Frame* frame
        cdef Py_ssize_t i, k
        for i in range(TILE):
            frame = &self.waiting[i]
            for k in range(CANDIDATES):
                scored[i].periods[k] = frame.periods[k]
                scored[i].octaves[k] = frame.octaves[k]
                scored[i].scores[k] = 10 * frame.traits[k][0] - frame.octaves[k]
            scored[i].voicing = 12 * (frame.traits[0][0] - 0.5) + 8 * min(frame.context[8] + 1, 0)
        memcpy(self.waiting, frames, sizeof(self.waiting))
