"""The vector steps of the Numba kernels: compares that give bit masks, and sums of fixed order.

Numba cannot express them, so each is an intrinsic: it takes the types of its arguments, and gives
its signature and the function that emits its code. Bit `j` of a mask stands for lane `j`.
"""
# mypy: allow-untyped-defs

import os

from llvmlite import ir
from numba import float64, int32, int64, types, uint8, uint64
from numba.extending import intrinsic, register_jitable

from fastvoice.dsp.dynamics._vectors import DOUBLE, I64, Vectors, filled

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
