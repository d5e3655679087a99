"""The vector steps of the Numba kernels: compares that give bit masks, and sums of fixed order.

Numba cannot express them, so they are written in LLVM's portable vector operations, which it
lowers to whatever the processor has. Bit `j` of a mask stands for lane `j`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

GROUP = 32  # Points that step through the first lags together.
LAGS = 8  # Lags that they take at a time.
WINDOW = 16  # Later points that one point is measured against at a time.
SCAN = 32  # Bytes of an index row that are searched at a time.
SUMS = 8  # Partial sums along a window. The same on every processor, and so is their order.

_INT = types.int64
_I64 = ir.IntType(64)


class _Vectors:
    """Emits the vector operations that the intrinsics share."""

    def __init__(self, context: Any, builder: Any, array_type: Any, array: Any) -> None:
        self._context, self._builder = context, builder
        self._array = context.make_array(array_type)(context, builder, array)

    def load(self, index: Any, lanes: int) -> Any:
        builder, data = self._builder, self._array.data
        if self._context.enable_boundscheck:
            for end in index, builder.add(index, _I64(lanes - 1)):
                cgutils.do_boundscheck(self._context, builder, end, self._array.nitems)
        vector = ir.VectorType(data.type.pointee, lanes)
        pointer = builder.bitcast(builder.gep(data, [index]), vector.as_pointer())
        return builder.load(pointer, align=1)

    def repeat(self, value: Any, lanes: int) -> Any:
        one = self._builder.bitcast(value, ir.VectorType(self._array.data.type.pointee, 1))
        return self._builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), lanes)(None))

    def mask(self, flags: Any) -> Any:
        return self._builder.zext(self._builder.bitcast(flags, ir.IntType(flags.type.count)), _I64)

    def total(self, vector: Any) -> Any:
        builder, lanes = self._builder, vector.type.count
        while lanes := lanes // 2:
            order = ir.VectorType(ir.IntType(32), lanes)
            halves = [order(list(range(first, first + lanes))) for first in (0, lanes)]
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, h) for h in halves))
        return builder.extract_element(vector, _I64(0))

    def near(self, i: Any, sources: int, k: Any, lanes: int, ball: Any) -> Any:
        """Compare the points from `k` with those from `i`, or with `i` alone if `sources` is 1."""
        builder = self._builder
        dimension, delay, limit = cgutils.unpack_tuple(builder, ball)

        def square(shift: Any) -> Any:
            here = self.load(builder.add(i, shift), sources)
            here = here if sources == lanes else self.repeat(here, lanes)
            step = builder.fsub(here, self.load(builder.add(k, shift), lanes))
            return builder.fmul(step, step)

        total = cgutils.alloca_once_value(builder, square(_I64(0)))
        with cgutils.for_range(builder, dimension, start=_I64(1)) as axis:
            term = square(builder.mul(axis.index, delay))
            builder.store(builder.fadd(builder.load(total), term), total)
        bound = self.repeat(limit, lanes)
        return self.mask(builder.fcmp_ordered("<=", builder.load(total), bound))


@intrinsic
def group_near(typing: Any, x: Any, i: Any, k: Any, ball: Any) -> Any:
    """Give `LAGS` masks: bit `j` of mask `n` says whether point `k + n + j` is near `i + j`.

    `ball` is the embedding's dimension and delay, and the squared radius in the type of `x`.
    """
    masks = types.UniTuple(_INT, LAGS)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        series, i, k, ball = args
        vectors = _Vectors(context, builder, x, series)
        found = [vectors.near(i, GROUP, builder.add(k, _I64(n)), GROUP, ball) for n in range(LAGS)]
        return context.make_tuple(builder, masks, found)

    return masks(x, _INT, _INT, ball), emit


@intrinsic
def first_near(typing: Any, x: Any, i: Any, k: Any, ball: Any) -> Any:
    """Give the least `j < WINDOW` for which point `k + j` is near point `i`, or else 64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        series, i, k, ball = args
        mask = _Vectors(context, builder, x, series).near(i, 1, k, WINDOW, ball)
        return builder.cttz(mask, cgutils.false_bit)

    return _INT(x, _INT, _INT, ball), emit


@intrinsic
def codes_within(typing: Any, codes: Any, start: Any, low: Any, width: Any) -> Any:
    """Mark those of the 64 bytes from `start` that lie up to `width` above `low`, modulo 256."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start, low, width = args
        vectors = _Vectors(context, builder, codes, array)
        above = builder.sub(vectors.load(start, 64), vectors.repeat(low, 64))
        return vectors.mask(builder.icmp_unsigned("<=", above, vectors.repeat(width, 64)))

    return types.uint64(codes, _INT, types.uint8, types.uint8), emit


@intrinsic
def first_shared_byte(typing: Any, words: Any, offsets: Any) -> Any:
    """Give the least `j < SCAN` at which the bytes from `offsets` share a bit, or else `SCAN`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = _Vectors(context, builder, words, args[0])
        shared, *others = [vectors.load(at, SCAN) for at in cgutils.unpack_tuple(builder, args[1])]
        for row in others:
            shared = builder.and_(shared, row)
        mask = vectors.mask(builder.icmp_unsigned("!=", shared, shared.type(None)))
        return builder.cttz(builder.or_(mask, _I64(1 << SCAN)), cgutils.true_bit)

    return _INT(words, types.UniTuple(_INT, len(offsets))), emit


@intrinsic
def window_sums(typing: Any, y: Any, start: Any, length: Any, offset: Any, tilt: Any) -> Any:
    """Sum `z`, `t * z` and `z * z` over `t < length`, for `z = y[start + t] - offset - tilt * t`.

    It reads, and ignores, up to `SUMS - 1` values past the window.
    """
    sums = types.UniTuple(types.float64, 3)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start, length, offset, tilt = args
        vectors, vector = _Vectors(context, builder, y, array), ir.VectorType(tilt.type, SUMS)
        end = builder.sitofp(length, tilt.type)
        end, offset, tilt = (vectors.repeat(value, SUMS) for value in (end, offset, tilt))
        state = [vector([*map(float, range(SUMS))]), vector(None), vector(None), vector(None)]
        slots = [cgutils.alloca_once_value(builder, value) for value in state]

        def add_product(total: Any, a: Any, b: Any) -> Any:
            return builder.fadd(total, builder.fmul(a, b, flags=["contract"]), flags=["contract"])

        stop = builder.add(start, length)
        with cgutils.for_range_slice(builder, start, stop, _I64(SUMS)) as (index, _):
            t, total, moment, square = map(builder.load, slots)
            z = builder.fsub(vectors.load(index, SUMS), add_product(offset, tilt, t))
            z = builder.select(builder.fcmp_ordered("<", t, end), z, vector(None))
            state = [
                builder.fadd(t, vector([float(SUMS)] * SUMS)),
                builder.fadd(total, z),
                add_product(moment, t, z),
                add_product(square, z, z),
            ]
            for value, slot in zip(state, slots, strict=True):
                builder.store(value, slot)
        totals = [vectors.total(builder.load(slot)) for slot in slots[1:]]
        return context.make_tuple(builder, sums, totals)

    return sums(y, _INT, _INT, types.float64, types.float64), emit


@intrinsic
def count_bits(typing: Any, mask: Any) -> Any:
    """Count the bits that are set."""
    return _INT(_INT), lambda context, builder, signature, args: builder.ctpop(args[0])
