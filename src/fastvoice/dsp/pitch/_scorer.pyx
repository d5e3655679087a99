"""Score each frame's candidates and its voicing with a small recurrent network, one tile late.

One layer embeds each candidate, and a GRU follows the frames. Its states at a frame and 40 ms later
give the voicing, and steer the choice among the embedded candidates.
"""

import numpy as np

from libc.string cimport memcpy

from fastvoice.dsp._clones cimport cloned_void
from fastvoice.dsp._dense cimport dense, sum_eights
from fastvoice.dsp._vectors cimport add_scaled, inlined_void, keep_loop, on_a_line
from fastvoice.dsp.pitch._candidates cimport HEARD

from fastvoice.dsp._dense import aligned, panels
from fastvoice.dsp.pitch._candidates import FRAME

_LAYERS = {
    "embedding": (TRAITS + 1, UNITS),
    "summary": (SUMMARISED + UNITS + 1, UNITS),
    "gates": (UNITS + 1, 3 * UNITS),
    "recurrence": (UNITS + 1, 3 * UNITS),
    "head": (2 * UNITS + 1, 2 * UNITS),
    "score": (UNITS,),
    "voicing": (UNITS + 1,),
}

cdef enum:
    FRAME_FLOATS = CONTEXT + CANDIDATES * (TRAITS + 2)

cdef float[UNITS] ZEROS = np.zeros(UNITS)


def pack(layers):
    """Lay out the named layers, each a matrix with a row per input and then a row of biases."""
    for name, shape in _LAYERS.items():
        if layers[name].shape != shape:
            raise ValueError(f"layer {name} has shape {layers[name].shape}, not {shape}")
    flat = "recurrence", "score", "voicing"
    return aligned([(np.ravel if name in flat else panels)(layers[name]) for name in _LAYERS])


cdef inline float tanh(float x) noexcept nogil:
    """Lambert's continued fraction, within 1e-4 everywhere."""
    x = max(min(x, <float>4.97), <float>-4.97)
    cdef float square = x * x
    return x * (<float>135135 + square * (<float>17325 + square * (<float>378 + square))) / (
        <float>135135 + square * (<float>62370 + square * (<float>3150 + square * <float>28))
    )


cdef inline float sigmoid(float x) noexcept nogil:
    return <float>0.5 + <float>0.5 * tanh(<float>0.5 * x)


cdef cloned_void recur(
    const Weights* weights, const float* gates, const float* previous, float* state
) noexcept nogil:
    """Take one step of the GRU, whose gates are in PyTorch's order: reset, update, new."""
    cdef float total[3 * UNITS]
    cdef float made[UNITS]
    cdef float reset, keep, fresh
    cdef Py_ssize_t i, j
    for j in range(3 * UNITS):
        total[j] = weights.recurrence[UNITS][j] + previous[0] * weights.recurrence[0][j]
    for i in range(1, UNITS):
        keep_loop()
        add_scaled(total, previous[i], &weights.recurrence[i][0], 3 * UNITS)
    for j in range(UNITS):
        reset = sigmoid(gates[j] + total[j])
        keep = sigmoid(gates[UNITS + j] + total[UNITS + j])
        fresh = tanh(gates[2 * UNITS + j] + reset * total[2 * UNITS + j])
        made[j] = fresh + keep * (previous[j] - fresh)
    for j in range(UNITS):
        state[j] = made[j]


cdef inline inlined_void rectified_lanes(
    const float* x, const float* bias, const float* weights, float* lanes
) noexcept nogil:
    """Take the dot product of the positive part of `x + bias`, as far as 16 partial sums."""
    cdef Py_ssize_t j
    for j in range(16):
        lanes[j] = (
            max(x[j] + bias[j], <float>0) * weights[j]
            + max(x[16 + j] + bias[16 + j], <float>0) * weights[16 + j]
        )


cdef cloned_void advance(Scorer scorer, const Frame* frames, Scored* scored) noexcept nogil:
    cdef const Weights* weights = scorer.weights
    cdef Memory* memory = scorer.memory
    cdef int turn = scorer.turn
    cdef float inputs[TILE][SUMMARISED + UNITS]
    cdef float summary[TILE * UNITS]
    cdef float gates[TILE][3 * UNITS]
    cdef float head[TILE][2 * UNITS]
    cdef float lanes[TILE][CANDIDATES + 1][16]
    cdef float halves[TILE][CANDIDATES + 1][2]
    cdef const float* previous
    cdef float pooled
    cdef Py_ssize_t i, j, k
    # Embed each candidate, and sum each frame up as the input of the GRU.
    for k in range(CANDIDATES):
        dense(
            &weights.embedding[0][0], TRAITS, UNITS,
            &frames[0].traits[k][0], FRAME_FLOATS, memory.embedded[turn][k][0], UNITS,
        )
    for i in range(TILE):
        memcpy(inputs[i], &frames[i], SUMMARISED * sizeof(float))
        for j in range(UNITS):
            pooled = 0
            for k in range(CANDIDATES):
                pooled = max(pooled, memory.embedded[turn][k][i][j])
            inputs[i][SUMMARISED + j] = pooled
    dense(
        &weights.summary[0][0], SUMMARISED + UNITS, UNITS,
        inputs[0], SUMMARISED + UNITS, summary, UNITS,
    )
    for j in range(TILE * UNITS):
        summary[j] = max(summary[j], <float>0)
    dense(&weights.gates[0][0], UNITS, 3 * UNITS, summary, UNITS, gates[0], 3 * UNITS)

    # Each frame of the previous tile keeps its state, beside the one that this tile gives it.
    for i in range(TILE):
        memcpy(memory.states[i], &memory.states[i][UNITS], UNITS * sizeof(float))
    previous = memory.states[TILE - 1]
    for i in range(TILE):
        scorer.heard |= frames[i].context[HEARD] > 0
        if scorer.heard:  # Leading silence, however long, leaves no trace.
            recur(weights, gates[i], previous, &memory.states[i][UNITS])
        previous = &memory.states[i][UNITS]

    # Score the previous tile. The head's first half steers the candidates; its second is voicing.
    dense(
        &weights.head[0][0], 2 * UNITS, 2 * UNITS, memory.states[0], 2 * UNITS, head[0], 2 * UNITS
    )
    for i in range(TILE):
        for k in range(CANDIDATES):
            rectified_lanes(memory.embedded[1 - turn][k][i], head[i], weights.score, lanes[i][k])
        rectified_lanes(&head[i][UNITS], ZEROS, weights.voicing, lanes[i][CANDIDATES])
    sum_eights(lanes[0][0], 2 * TILE * (CANDIDATES + 1), halves[0][0])
    for i in range(TILE):
        scored[i] = scorer.waiting[i]
        for k in range(CANDIDATES):
            scored[i].scores[k] = halves[i][k][0] + halves[i][k][1]
        scored[i].voicing = (
            halves[i][CANDIDATES][0] + halves[i][CANDIDATES][1] + weights.voicing[UNITS]
            if scored[i].periods[0] + scored[i].periods[CANDIDATES - 1] > 0 else -100
        )
        memcpy(scorer.waiting[i].periods, &frames[i].periods[0], CANDIDATES * sizeof(float))
        memcpy(scorer.waiting[i].octaves, &frames[i].octaves[0], CANDIDATES * sizeof(float))
    scorer.turn = 1 - turn


cdef class Scorer:
    """The network's state for one stream, over weights made by `pack`."""

    def __init__(self, const float[::1] weights):
        if weights.shape[0] * sizeof(float) != sizeof(Weights):
            raise ValueError("the weights do not fit the network")
        self.storage, self.weights = weights, <const Weights*>&weights[0]
        self.memory = <Memory*>on_a_line(&self.room)

    def push(self, tile):
        """Take a tile of frames; give the previous one's periods, octaves, scores and voicing."""
        cdef const float[::1] frames = np.array(tile, dtype=FRAME).reshape(TILE).view(np.float32)
        cdef float[:, ::1] scored = np.empty((TILE, 3 * CANDIDATES + 1), dtype=np.float32)
        self.step(<const Frame*>&frames[0], <Scored*>&scored[0, 0])
        return scored.base

    cdef void step(self, const Frame* frames, Scored* scored) noexcept nogil:
        advance(self, frames, scored)
