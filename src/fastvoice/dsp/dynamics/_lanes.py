"""The vector steps of the Numba kernels: compares that give bit masks, and sums of fixed order.

Numba cannot express them, so each is an intrinsic: it takes the types of its arguments, and gives
its signature and the function that emits its code. Bit `j` of a mask stands for lane `j`.
"""
# mypy: allow-untyped-defs

import os
from functools import partial

from llvmlite import ir
from numba import float64, int32, int64, types, uint8, uint32, uint64
from numba.extending import intrinsic, register_jitable

from fastvoice.dsp.dynamics._vectors import DOUBLE, I16, I32, I64, Vectors, filled

WINDOW = 16  # Points that are measured at a time.
FIRST_LAGS = 32  # That are measured for every point: a bit for each in 32.
SCAN = 32  # Bytes of an index row that are searched at a time.
BLOCKS = 4  # Blocks of samples that are summed side by side.
SUMS = 8  # Partial sums along a window. The same on every processor, and so is their order.

_CHECKED = os.environ.get("NUMBA_BOUNDSCHECK") == "1"


@register_jitable
def pointer(array, start, count):
    """Point at `array[start]`, for an intrinsic that reads up to `count` elements from there."""
    if _CHECKED and not 0 <= start <= len(array) - count:
        raise IndexError("a vector leaves its array")
    return _pointer(array.ctypes.data, array.dtype, start)


@intrinsic
def _pointer(typing, address, dtype, start):
    def emit(context, builder, signature, args):
        first = builder.inttoptr(args[0], context.get_value_type(signature.return_type))
        return builder.gep(first, [args[2]])

    return types.CPointer(dtype.dtype)(address, dtype, int64), emit


# A ball holds the samples; each with the next coordinate, rounded to 16 bits apiece; the dimension;
# the delay; the squared radius; and, in the rounded units, the squared distance under which a point
# is surely near, and how far over that it still may be.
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


@intrinsic
def values_above(typing, values, limit):
    """Mark those of `SCAN` 32-bit integers that are over `limit`."""

    def emit(context, builder, signature, args):
        vectors = Vectors(builder)
        loaded, bound = vectors.load(args[0], I64(0), SCAN), vectors.repeat(args[1], SCAN)
        return vectors.mask(builder.icmp_signed(">", loaded, bound))

    return int64(values, int32), emit


@intrinsic
def codes_within(typing, codes, low, width):
    """Mark those of 64 bytes that lie up to `width` above `low`, modulo 256."""

    def emit(context, builder, signature, args):
        codes, low, width = args
        vectors = Vectors(builder)
        above = builder.sub(vectors.load(codes, I64(0), 64), vectors.repeat(low, 64))
        return vectors.mask(builder.icmp_unsigned("<=", above, vectors.repeat(width, 64)))

    return uint64(codes, uint8, uint8), emit


@intrinsic
def shared_bytes(typing, rows):
    """Mark each `j < SCAN` at which all `rows` share a bit in their byte `j`."""

    def emit(context, builder, signature, args):
        vectors = Vectors(builder)
        shared, *others = (
            vectors.load(builder.extract_value(args[0], row), I64(0), SCAN)
            for row in range(len(rows))
        )
        for other in others:
            shared = builder.and_(shared, other)
        return vectors.mask(builder.icmp_unsigned("!=", shared, shared.type(None)))

    return int64(rows), emit


@intrinsic
def window_sums(typing, y, length, offset, tilt):
    """Sum `z`, `t * z` and `z * z` over `t < length`, for `z = y[t] - offset - tilt * t`.

    It reads, and ignores, up to `SUMS - 1` values past the window.
    """

    def emit(context, builder, signature, args):
        y, length, offset, tilt = args
        vectors, zeros = Vectors(builder), filled(DOUBLE, 0.0, SUMS)
        end = vectors.repeat(builder.sitofp(length, DOUBLE), SUMS)
        offset, tilt = vectors.repeat(offset, SUMS), vectors.repeat(tilt, SUMS)

        def add_values(index, t, total, moment, square):
            z = builder.fsub(vectors.load(y, index, SUMS), vectors.add_product(offset, tilt, t))
            z = builder.select(builder.fcmp_ordered("<", t, end), z, zeros)
            return [
                builder.fadd(t, filled(DOUBLE, float(SUMS), SUMS)),
                builder.fadd(total, z),
                vectors.add_product(moment, t, z),
                vectors.add_product(square, z, z),
            ]

        times = zeros.type([float(t) for t in range(SUMS)])
        _, *sums = vectors.loop(0, length, SUMS, [times, zeros, zeros, zeros], add_values)
        return vectors.pack([vectors.total(lanes) for lanes in sums])

    return types.UniTuple(float64, 3)(y, int64, float64, float64), emit


@intrinsic
def block_sums(typing, x, start, length, last):
    """Describe `BLOCKS` adjacent blocks from `start`; the one at `last` stands in for later ones.

    With `y` the running sum of a block's steps from its first sample, each gives that sample,
    the final `y`, and the sums of `y`, of `y` times the samples after it, and of `y * y`.
    """

    def emit(context, builder, signature, args):
        x, start, length, last = args
        vectors, zeros = Vectors(builder), filled(DOUBLE, 0.0, BLOCKS)
        starts = [builder.add(start, builder.mul(length, I64(lane))) for lane in range(BLOCKS)]
        starts = [builder.select(builder.icmp_signed("<", at, last), at, last) for at in starts]

        def samples(j):
            gathered = vectors.gather(x, [builder.add(at, j) for at in starts])
            return builder.fpext(gathered, zeros.type)

        def add_sample(j, y, total, moment, square):
            y = builder.fadd(y, builder.fsub(samples(j), first))
            return [
                y,
                builder.fadd(total, y),
                builder.fadd(moment, total),
                vectors.add_product(square, y, y),
            ]

        first = samples(I64(0))
        found = [first, *vectors.loop(1, length, 1, [zeros] * 4, add_sample)]
        blocks = [[builder.extract_element(v, I64(lane)) for v in found] for lane in range(BLOCKS)]
        return vectors.pack([vectors.pack(block) for block in blocks])

    return types.UniTuple(types.UniTuple(float64, 5), BLOCKS)(x, int64, int64, int64), emit


@intrinsic
def first_bit(typing, mask):
    """Give the place of the lowest bit that is set, or the mask's width."""

    def emit(context, builder, signature, args):
        return builder.cttz(args[0], ir.IntType(1)(False))

    return mask(mask), emit
