"""Writing Parquet from columns that a worker has already encoded, with no need of pyarrow."""

import json
from collections.abc import Mapping, Sequence
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvoice.tables import parquet
from fastvoice.tables.values import EMPTY_IS_TEXT, Cell, Kind

if TYPE_CHECKING:
    import pyarrow as pa

_GROUP_CELLS, _GROUP_ROWS = 1 << 22, 1 << 15


class Encoded(NamedTuple):
    """Some cells of one column, close to the form that Arrow holds them in."""

    is_known: bytes  # One for each cell.
    words: bytes  # Eight for each cell: its number, or the length of its text.
    text: bytes = b""


def encode(cells: Sequence[Cell], kind: Kind | None) -> Encoded:
    """A number's cell may be its plain text. A column of no kind is stored as text."""
    is_known = bytes(cell is not None and cell != "" for cell in cells)
    if kind == "integer":
        return Encoded(is_known, np.array([int(cell or 0) for cell in cells], np.int64).tobytes())
    if kind == "number":
        return Encoded(is_known, np.array([float(cell or 0) for cell in cells]).tobytes())
    texts = [str(cell or "").encode(errors="backslashreplace") for cell in cells]
    return Encoded(is_known, np.array(list(map(len, texts)), np.int64).tobytes(), b"".join(texts))


class ParquetRows:
    """Writes rows in groups of a fixed size, so that equal tables are equal files.

    The last `measures` columns arrive as an array.
    """

    def __init__(
        self,
        file: IO[bytes],
        kinds: Mapping[str, Kind | None],
        measures: int,
        provenance: Mapping[str, object] | None,
    ) -> None:
        self._arrow = arrow = parquet.require()
        types = {"integer": arrow.int64(), "number": arrow.float64()}
        fields = [
            arrow.field(
                name,
                types.get(kind or "text", arrow.string()),
                metadata=None if kind else parquet.AS_TYPED,
            )
            for name, kind in kinds.items()
        ]
        self._schema = arrow.schema(
            fields, {parquet.KEY: json.dumps(provenance)} if provenance else None
        )
        described = list(kinds)[: len(kinds) - measures]
        # Measures neither repeat nor compress, and nobody filters on them.
        self._writer = arrow.parquet.ParquetWriter(
            file,
            self._schema,
            use_dictionary=described,
            write_statistics=described,
            compression={name: "snappy" if name in described else "none" for name in kinds},
        )
        self._columns = [(bytearray(), bytearray(), bytearray()) for _ in described]
        self._values = np.empty((measures, min(_GROUP_ROWS, _GROUP_CELLS // max(1, len(kinds)))))
        self._held = 0

    def write(self, columns: Sequence[Encoded], values: NDArray[np.float64]) -> None:
        for held, column in zip(self._columns, columns, strict=True):
            for earlier, more in zip(held, column, strict=True):
                earlier += more
        while len(values):
            room = self._values[:, self._held :][:, : len(values)]
            room[:], values = values[: room.shape[1]].T, values[room.shape[1] :]
            self._held += room.shape[1]
            if self._held == self._values.shape[1]:
                self._write_group()

    def finish(self) -> None:
        if self._held:
            self._write_group()
        self._writer.close()

    def abandon(self) -> None:
        self._writer.close()

    def _write_group(self) -> None:
        arrays = [self._take(*pair) for pair in zip(self._schema, self._columns, strict=False)]
        values, number = self._values[:, : self._held], self._arrow.float64()
        arrays += (self._wrap(number, column == column, column) for column in values)
        self._writer.write_table(self._arrow.Table.from_arrays(arrays, schema=self._schema))
        self._held = 0

    def _take(self, field: "pa.Field", held: tuple[bytearray, bytearray, bytearray]) -> "pa.Array":
        is_known = np.frombuffer(_pop(held[0], self._held), bool)
        words = _pop(held[1], 8 * self._held)
        if field.type != self._arrow.string():
            return self._wrap(field.type, is_known, words)
        ends = np.cumsum(np.r_[0, np.frombuffer(words, np.int64)], dtype=np.int32)
        is_known = is_known | (field.name in EMPTY_IS_TEXT)
        return self._wrap(field.type, is_known, ends, _pop(held[2], int(ends[-1])))

    def _wrap(
        self, stored: "pa.DataType", is_known: NDArray[np.bool_], *data: object
    ) -> "pa.Array":
        """`pyarrow.array` would copy the data, and load pandas to do so."""
        buffers = map(self._arrow.py_buffer, (np.packbits(is_known, bitorder="little"), *data))
        return self._arrow.Array.from_buffers(stored, len(is_known), list(buffers))


def _pop(held: bytearray, size: int) -> bytearray:
    taken = held[:size]
    del held[:size]
    return taken
