"""LLVM's portable vector operations, which it lowers to whatever the processor has."""

from collections.abc import Callable, Sequence

from llvmlite import ir

I16, I32, I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
DOUBLE = ir.DoubleType()

Values = Sequence[ir.Value]


def filled(element: ir.Type, value: float, lanes: int) -> ir.Constant:
    return ir.VectorType(element, lanes)([value] * lanes)


class Vectors:
    """Emits operations on vectors at the place of a builder."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self._builder = builder

    def load(self, pointer: ir.Value, offset: ir.Value, lanes: int) -> ir.Value:
        """Read `lanes` neighbours, from `offset` elements past a pointer."""
        builder, vector = self._builder, ir.VectorType(pointer.type.pointee, lanes)
        first = builder.gep(pointer, [offset])
        return builder.load(builder.bitcast(first, vector.as_pointer()), align=1)

    def gather(self, pointer: ir.Value, offsets: Values) -> ir.Value:
        """Read one element at each offset."""
        builder = self._builder
        vector = ir.VectorType(pointer.type.pointee, len(offsets))(None)
        for lane, offset in enumerate(offsets):
            value = builder.load(builder.gep(pointer, [offset]), align=1)
            vector = builder.insert_element(vector, value, I64(lane))
        return vector

    def repeat(self, value: ir.Value, lanes: int) -> ir.Value:
        one = self._builder.bitcast(value, ir.VectorType(value.type, 1))
        return self._builder.shuffle_vector(one, one, filled(I32, 0, lanes))

    def add_product(self, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
        """Give `total + a * b`, in one rounding if the processor can."""
        product = self._builder.fmul(a, b, flags=["contract"])
        return self._builder.fadd(total, product, flags=["contract"])

    def paired_squares(self, vector: ir.Value) -> ir.Value:
        """Add the squares of each two neighbours in 32 bits, which x86 does in one instruction."""
        builder, lanes = self._builder, vector.type.count
        wide = builder.sext(vector, ir.VectorType(I32, lanes))
        squares, order = builder.mul(wide, wide), ir.VectorType(I32, lanes // 2)
        even, odd = (order(list(range(first, lanes, 2))) for first in (0, 1))
        return builder.add(
            *(builder.shuffle_vector(squares, squares, half) for half in (even, odd))
        )

    def shift_in_sign(self, bits: ir.Value, signed: ir.Value) -> ir.Value:
        """Move each lane's 32 bits up by one, and put the sign bit of `signed` below them."""
        builder, lanes = self._builder, bits.type.count
        sign = builder.lshr(signed, filled(I32, 31, lanes))
        return builder.or_(builder.shl(bits, filled(I32, 1, lanes)), sign)

    def total(self, vector: ir.Value) -> ir.Value:
        """Add up the lanes by folding in half, so in the same order on every processor."""
        builder, lanes = self._builder, vector.type.count
        while lanes := lanes // 2:
            order = ir.VectorType(I32, lanes)
            lower = builder.shuffle_vector(vector, vector, order(list(range(lanes))))
            upper = builder.shuffle_vector(vector, vector, order(list(range(lanes, 2 * lanes))))
            vector = builder.fadd(lower, upper)
        return builder.extract_element(vector, I64(0))

    def mask(self, flags: ir.Value) -> ir.Value:
        """Turn a compare into a 64-bit integer, in which bit `j` stands for lane `j`."""
        return self._builder.zext(self._builder.bitcast(flags, ir.IntType(flags.type.count)), I64)

    def pack(self, values: Values) -> ir.Value:
        """Make what Numba reads as a tuple of values of one type."""
        packed = ir.ArrayType(values[0].type, len(values))(ir.Undefined)
        for place, value in enumerate(values):
            packed = self._builder.insert_value(packed, value, place)
        return packed

    def loop(
        self, start: int, stop: ir.Value, step: int, state: Values, body: Callable[..., Values]
    ) -> Values:
        """Emit `for i in range(start, stop, step): state = body(i, *state)`, and give the state."""
        builder, entry = self._builder, self._builder.block
        test, turn, done = map(builder.append_basic_block, ("test", "turn", "done"))
        builder.branch(test)

        builder.position_at_end(test)
        index, *carried = variables = [builder.phi(v.type) for v in (stop, *state)]
        for variable, value in zip(variables, (I64(start), *state), strict=True):
            variable.add_incoming(value, entry)
        builder.cbranch(builder.icmp_signed("<", index, stop), turn, done)

        builder.position_at_end(turn)
        following = [builder.add(index, I64(step), flags=["nsw"]), *body(index, *carried)]
        for variable, value in zip(variables, following, strict=True):
            variable.add_incoming(value, builder.block)
        builder.branch(test)

        builder.position_at_end(done)
        return carried
