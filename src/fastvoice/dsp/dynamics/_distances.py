"""Which embedded points are near each other, as bit masks.

A `ball` holds the samples; each with the next coordinate, rounded to 16 bits apiece; the dimension;
the delay; the squared radius; and, in the rounded units, the squared distance under which a point
is surely near, and how far over that it still may be.
"""
# mypy: allow-untyped-defs

from functools import partial

from llvmlite import ir
from numba import float64, int64, types, uint32
from numba.extending import intrinsic, register_jitable

from fastvoice.dsp.dynamics._lanes import pointer
from fastvoice.dsp.dynamics._vectors import DOUBLE, I16, I32, I64, Vectors, filled

WINDOW = 16  # Points that are measured at a time.
FIRST_LAGS = 32  # That are measured for every point: a bit for each in 32.


def _excess(vectors, builder, dimension, sure, coordinates):
    """Emit the rounded squared distances less `sure`, between the ends `coordinates(axis)`."""
    halves = ir.VectorType(I16, 2 * WINDOW)
    places = ir.VectorType(I64, 2 * WINDOW)([0, 1] * WINDOW)  # Within a pair.

    def add_four_axes(first, total):  # So that the usual embedding has no loop.
        for axis in first, builder.add(first, I64(2)):
            left = builder.sub(dimension, axis)
            ends = coordinates(builder.select(builder.icmp_signed(">", left, I64(0)), axis, first))
            steps = builder.sub(*(builder.bitcast(end, halves) for end in ends))
            used = builder.icmp_signed(">", vectors.repeat(left, 2 * WINDOW), places)
            steps = builder.select(used, steps, halves(None))
            total = builder.add(total, vectors.paired_squares(steps))
        return [total]

    start = vectors.repeat(builder.neg(sure), WINDOW)
    return vectors.loop(0, dimension, 4, [start], add_four_axes)[0]


@register_jitable(forceinline=True)
def window_near(ball, i, k):
    """Mark the points from `k` that are near point `i`. In doubt, float64 decides."""
    x, pairs, dimension, delay, limit, sure, doubt = ball
    end = max(i + 1, k + WINDOW) + (dimension - 1) * delay
    x, pairs = pointer(x, 0, end), pointer(pairs, 0, end)
    return _window_near(x, pairs, dimension, delay, limit, sure, doubt, i, k)


@intrinsic
def _window_near(typing, x, pairs, dimension, delay, limit, sure, doubt, i, k):
    def emit(context, builder, signature, args):
        x, pairs, dimension, delay, limit, sure, doubt, i, k = args
        vectors = Vectors(builder)

        def coordinates(samples, axis):
            shift = builder.mul(axis, delay)
            here = vectors.repeat(
                builder.load(builder.gep(samples, [builder.add(i, shift)])), WINDOW
            )
            return here, vectors.load(samples, builder.add(k, shift), WINDOW)

        def add_axis(axis, total):
            step = builder.fsub(*coordinates(x, axis))
            return [builder.fadd(total, builder.fmul(step, step))]

        excess = _excess(vectors, builder, dimension, sure, partial(coordinates, pairs))
        inside = vectors.mask(builder.icmp_signed("<", excess, filled(I32, 0, WINDOW)))
        doubtful = vectors.mask(builder.icmp_unsigned("<", excess, vectors.repeat(doubt, WINDOW)))

        when_sure = builder.block
        with builder.if_then(builder.icmp_unsigned("!=", doubtful, I64(0)), likely=False):
            (squares,) = vectors.loop(0, dimension, 1, [filled(DOUBLE, 0.0, WINDOW)], add_axis)
            within = vectors.mask(
                builder.fcmp_ordered("<=", squares, vectors.repeat(limit, WINDOW))
            )
            when_doubtful = builder.block
        found = builder.phi(I64)
        found.add_incoming(inside, when_sure)
        found.add_incoming(within, when_doubtful)
        return found

    return int64(x, pairs, int64, int64, float64, uint32, uint32, int64, int64), emit


@register_jitable(forceinline=True)
def mark_first_lags(ball, i, surely, maybe):
    """For `WINDOW` points from `i`, set bit `j` if the point `j + 1` later is near, or may be."""
    _, pairs, dimension, delay, _, sure, doubt = ball
    pairs = pointer(pairs, i, WINDOW + FIRST_LAGS + (dimension - 1) * delay)
    outs = pointer(surely, i, WINDOW), pointer(maybe, i, WINDOW)
    _mark_first_lags(pairs, dimension, delay, sure, doubt, *outs)


@intrinsic
def _mark_first_lags(typing, pairs, dimension, delay, sure, doubt, surely, maybe):
    def emit(context, builder, signature, args):
        pairs, dimension, delay, sure, doubt, *outs = args
        vectors = Vectors(builder)

        def add_lag(turn, *marks):
            def coordinates(axis):
                here = builder.mul(axis, delay)
                there = builder.add(here, builder.sub(I64(FIRST_LAGS), turn))
                return vectors.load(pairs, here, WINDOW), vectors.load(pairs, there, WINDOW)

            excess = _excess(vectors, builder, dimension, sure, coordinates)
            signed = excess, builder.sub(excess, vectors.repeat(doubt, WINDOW))
            return list(map(vectors.shift_in_sign, marks, signed))

        marks = vectors.loop(0, I64(FIRST_LAGS), 1, [filled(I32, 0, WINDOW)] * 2, add_lag)
        for out, lanes in zip(outs, marks, strict=True):
            builder.store(lanes, builder.bitcast(out, lanes.type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(pairs, int64, int64, uint32, uint32, surely, maybe), emit
