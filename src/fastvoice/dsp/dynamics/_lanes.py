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
WINDOW = 16  # Later points that one point is measured against at a time.
SCAN = 32  # Bytes of an index row that are searched at a time.
BLOCKS = 4  # Blocks of samples that are summed side by side.
SUMS = 8  # Partial sums along a window. The same on every processor, and so is their order.

_INT = types.int64
_I32, _I64 = ir.IntType(32), ir.IntType(64)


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

    def gather(self, indices: list[Any]) -> Any:
        vector = ir.VectorType(self._array.data.type.pointee, len(indices))(None)
        for lane, index in enumerate(indices):
            value = self._builder.extract_element(self.load(index, 1), _I64(0))
            vector = self._builder.insert_element(vector, value, _I64(lane))
        return vector

    def add_product(self, total: Any, a: Any, b: Any) -> Any:
        product = self._builder.fmul(a, b, flags=["contract"])
        return self._builder.fadd(total, product, flags=["contract"])

    def repeat(self, value: Any, lanes: int) -> Any:
        one = self._builder.bitcast(value, ir.VectorType(self._array.data.type.pointee, 1))
        return self._builder.shuffle_vector(one, one, ir.VectorType(_I32, lanes)(None))

    def mask(self, flags: Any) -> Any:
        return self._builder.zext(self._builder.bitcast(flags, ir.IntType(flags.type.count)), _I64)

    def total(self, vector: Any) -> Any:
        builder, lanes = self._builder, vector.type.count
        while lanes := lanes // 2:
            order = ir.VectorType(_I32, lanes)
            halves = [order(list(range(first, first + lanes))) for first in (0, lanes)]
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, h) for h in halves))
        return builder.extract_element(vector, _I64(0))

    def over_axes(self, total: Any, add: Any, pair: Any, dimension: Any, delay: Any) -> Any:
        """Fold `add(total, step)` over the steps between points, axis by axis.

        `pair` gives the first source, their number (1 or all), the first target, and theirs.
        """
        builder, (i, sources, k, lanes) = self._builder, pair
        slot = cgutils.alloca_once_value(builder, total)
        with cgutils.for_range(builder, dimension) as axis:
            shift = builder.mul(axis.index, delay)
            here = self.load(builder.add(i, shift), sources)
            here = here if sources == lanes else self.repeat(here, lanes)
            step = builder.fsub(here, self.load(builder.add(k, shift), lanes))
            builder.store(add(builder.load(slot), step), slot)
        return builder.load(slot)


def _near(sources: int, lanes: int) -> Any:
    """Make a compare of `lanes` points from `k` with as many from `i`, or with `i` alone.

    Its `ball` holds the samples in float64, the same in radii and float32, the dimension, the
    delay, the squared radius, and the most that float32 can be out by in a squared distance.
    Only if that could change an answer are the distances measured again in float64.
    """

    @intrinsic
    def near(typing: Any, ball: Any, i: Any, k: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            x, y, dimension, delay, limit, doubt = cgutils.unpack_tuple(builder, args[0])
            exact = _Vectors(context, builder, ball[0], x)
            rough = _Vectors(context, builder, ball[1], y)
            points = (args[1], sources, args[2], lanes), dimension, delay

            start = ir.VectorType(doubt.type, lanes)([-1.0] * lanes)
            excess = rough.over_axes(start, lambda t, s: rough.add_product(t, s, s), *points)
            bits = builder.bitcast(excess, ir.VectorType(_I32, lanes))
            inside = rough.mask(builder.icmp_signed("<", bits, bits.type(None)))
            found = cgutils.alloca_once_value(builder, inside)
            sizes = builder.and_(bits, bits.type([0x7FFFFFFF] * lanes))
            bound = builder.bitcast(rough.repeat(doubt, lanes), bits.type)
            doubtful = rough.mask(builder.icmp_signed("<", sizes, bound))
            with builder.if_then(cgutils.is_true(builder, doubtful), likely=False):
                start = ir.VectorType(limit.type, lanes)(None)
                total = exact.over_axes(
                    start, lambda t, s: builder.fadd(t, builder.fmul(s, s)), *points
                )
                within = builder.fcmp_ordered("<=", total, exact.repeat(limit, lanes))
                changes = builder.and_(builder.xor(exact.mask(within), inside), doubtful)
                builder.store(builder.xor(inside, changes), found)
            return builder.load(found)

        return _INT(ball, _INT, _INT), emit

    return near


group_near = _near(GROUP, GROUP)  # Bit `j`: is point `k + j` near point `i + j`?
window_near = _near(1, WINDOW)  # Bit `j`: is point `k + j` near point `i`?


@intrinsic
def values_above(typing: Any, values: Any, start: Any, limit: Any) -> Any:
    """Mark those of the `SCAN` values from `start` that are not at or below `limit`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start, limit = args
        vectors = _Vectors(context, builder, values, array)
        loaded, bound = vectors.load(start, SCAN), vectors.repeat(limit, SCAN)
        return vectors.mask(builder.fcmp_unordered(">", loaded, bound))

    return _INT(values, _INT, values.dtype), emit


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
def first_shared_byte(typing: Any, words: Any, start: Any, rows: Any) -> Any:
    """Give the least `j < SCAN` at which `rows` share a bit in byte `start + j`, or `SCAN`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = _Vectors(context, builder, words, args[0])
        starts = [builder.add(args[1], row) for row in cgutils.unpack_tuple(builder, args[2])]
        shared, *others = [vectors.load(at, SCAN) for at in starts]
        for row in others:
            shared = builder.and_(shared, row)
        mask = vectors.mask(builder.icmp_unsigned("!=", shared, shared.type(None)))
        return builder.cttz(builder.or_(mask, _I64(1 << SCAN)), cgutils.true_bit)

    return _INT(words, _INT, types.UniTuple(_INT, len(rows))), emit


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
        stop = builder.add(start, length)
        with cgutils.for_range_slice(builder, start, stop, _I64(SUMS)) as (index, _):
            t, total, moment, square = map(builder.load, slots)
            z = builder.fsub(vectors.load(index, SUMS), vectors.add_product(offset, tilt, t))
            z = builder.select(builder.fcmp_ordered("<", t, end), z, vector(None))
            state = [
                builder.fadd(t, vector([float(SUMS)] * SUMS)),
                builder.fadd(total, z),
                vectors.add_product(moment, t, z),
                vectors.add_product(square, z, z),
            ]
            for value, slot in zip(state, slots, strict=True):
                builder.store(value, slot)
        totals = [vectors.total(builder.load(slot)) for slot in slots[1:]]
        return context.make_tuple(builder, sums, totals)

    return sums(y, _INT, _INT, types.float64, types.float64), emit


@intrinsic
def block_sums(typing: Any, x: Any, start: Any, length: Any, last: Any) -> Any:
    """Describe `BLOCKS` adjacent blocks from `start`; the one at `last` stands in for later ones.

    With `y` the running sum of a block's steps from its first sample, each gives that sample,
    the final `y`, and the sums of `y`, of `y` times the samples after it, and of `y * y`.
    """
    each = types.UniTuple(types.float64, 5)
    sums = types.UniTuple(each, BLOCKS)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start, length, last = args
        vectors = _Vectors(context, builder, x, array)
        vector = ir.VectorType(ir.DoubleType(), BLOCKS)
        starts = [builder.add(start, builder.mul(length, _I64(lane))) for lane in range(BLOCKS)]
        starts = [builder.select(builder.icmp_signed("<", at, last), at, last) for at in starts]

        def samples(j: Any) -> Any:
            return builder.fpext(vectors.gather([builder.add(at, j) for at in starts]), vector)

        first = samples(_I64(0))
        slots = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(4)]
        with cgutils.for_range(builder, length, start=_I64(1)) as step:
            y, total, moment, square = map(builder.load, slots)
            y = builder.fadd(y, builder.fsub(samples(step.index), first))
            moment, square = builder.fadd(moment, total), vectors.add_product(square, y, y)
            for value, slot in zip([y, builder.fadd(total, y), moment, square], slots, strict=True):
                builder.store(value, slot)
        found = [first, *map(builder.load, slots)]
        lanes = [[builder.extract_element(v, _I64(lane)) for v in found] for lane in range(BLOCKS)]
        return context.make_tuple(builder, sums, [cgutils.pack_array(builder, v) for v in lanes])

    return sums(x, _INT, _INT, _INT), emit


@intrinsic
def count_bits(typing: Any, mask: Any) -> Any:
    """Count the bits that are set."""
    return _INT(_INT), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def first_bit(typing: Any, mask: Any) -> Any:
    """Give the place of the lowest bit that is set, or 64."""
    return _INT(_INT), lambda context, builder, _, args: builder.cttz(args[0], cgutils.false_bit)
