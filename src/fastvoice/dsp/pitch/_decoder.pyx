"""Choose the likeliest path through the candidates: Viterbi's algorithm, settled one tile late."""

import numpy as np

from libc.math cimport expf, fabsf
from libc.string cimport memcpy

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._vectors cimport move, unrelated
from fastvoice.dsp.pitch._candidates cimport is_unusual

cdef enum:
    UNVOICED = CANDIDATES

cdef float NEVER = -1e9
cdef float SWITCH = 2.0  # Cost of starting or ending voicing, in log odds.
cdef float GLIDE = 0.05  # Octaves between neighbouring frames that are free.
cdef float LEAP = 6.0  # The cost of an octave beyond them.
# A wider range has more wrong candidates, so a step to one costs more. A voice's own steps, such as
# those at its onset, are shorter than FAR octaves.
cdef float FAR = 0.4, USUAL_OCTAVES = 3.06, JUMP_PER_OCTAVE = 5.0
cdef float UNUSUAL = 0.7  # Cost of each frame at a pitch that few voices have.
COSTS = {"switch": SWITCH, "glide": GLIDE, "leap": LEAP, "far": FAR, "unusual": UNUSUAL}


cdef cloned_void extend(
    const Scored* previous, const Scored* frame, float jump, float* totals, int* origins
) noexcept nogil:
    cdef const float* periods = unrelated(<const float*>frame)
    cdef const float* octaves = periods + CANDIDATES
    cdef const float* scores = octaves + CANDIDATES
    cdef float reached[STATES]
    cdef int origin[STATES]
    cdef float before[CANDIDATES + 1]
    cdef float best, total, own, top = NEVER, voicing = frame.voicing
    cdef int state, source, likeliest
    for source in range(CANDIDATES + 1):  # Counted from UNVOICED's, totals stay small for ever.
        before[source] = totals[source] - totals[UNVOICED]
    for source in range(CANDIDATES):
        top = max(frame.scores[source] + NEVER * (frame.periods[source] == 0), top)
    for state in range(STATES):
        best, likeliest = 0 if state == UNVOICED else -SWITCH, UNVOICED
        for source in range(CANDIDATES):
            total = fabsf(octaves[state] - previous.octaves[source]) - GLIDE
            total = LEAP * max(total, <float>0) + jump * max(total - FAR, <float>0)
            total = before[source] - (SWITCH if state == UNVOICED else total)
            likeliest = source if total > best else likeliest
            best = max(total, best)
        own = voicing + scores[state] - top - (UNUSUAL if is_unusual(periods[state]) else 0)
        own = own if periods[state] > 0 else NEVER
        reached[state], origin[state] = best + (own if state < CANDIDATES else 0), likeliest
    memcpy(totals, reached, sizeof(reached))
    memcpy(origins, origin, sizeof(origin))


cdef class Decoder:
    """The best paths into each state, over the last two tiles, in a range of `octaves`."""

    def __init__(self, float octaves):
        self.jump = JUMP_PER_OCTAVE * max(octaves - USUAL_OCTAVES, <float>0)
        for state in range(CANDIDATES):
            self.totals[state] = NEVER
        for frame in range(2 * TILE):
            self.frames[frame].voicing = NEVER

    def push(self, const float[:, ::1] tile):
        """Take rows of periods, octaves, scores and voicing; give the previous tile's choices."""
        if tile.shape[0] != TILE or tile.shape[1] * sizeof(float) != sizeof(Scored):
            raise ValueError(f"a tile is {TILE} rows of {sizeof(Scored) // sizeof(float)}")
        cdef float[:, ::1] choices = np.empty((TILE, 2), dtype=np.float32)
        self.step(<const Scored*>&tile[0, 0], <Choice*>&choices[0, 0])
        return choices.base

    cdef void step(self, const Scored* scored, Choice* choices) noexcept nogil:
        cdef const Scored* frame
        cdef Py_ssize_t i, state = UNVOICED
        move(self.frames, &self.frames[TILE], TILE * sizeof(Scored))
        memcpy(&self.frames[TILE], scored, TILE * sizeof(Scored))
        move(self.origins, &self.origins[TILE], sizeof(self.origins) // 2)
        for i in range(TILE, 2 * TILE):
            extend(&self.frames[i - 1], &self.frames[i], self.jump, self.totals, self.origins[i])
        for i in range(CANDIDATES):
            state = i if self.totals[i] > self.totals[state] else state
        for i in range(2 * TILE - 1, -1, -1):
            if i < TILE:
                frame = &self.frames[i]
                choices[i].period = 0 if state == UNVOICED else frame.periods[state]
                choices[i].confidence = <float>1 / (<float>1 + expf(-frame.voicing))
            state = self.origins[i][state]
