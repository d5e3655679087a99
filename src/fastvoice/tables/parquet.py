"""Parquet files (the `parquet` extra)."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from fastvoice.errors import import_extra
from fastvoice.tables.provenance import PARQUET_KEY
from fastvoice.tables.table import Cell, Kind, Series, frame_columns

_GROUP_CELLS = 1 << 18


def require() -> Any:
    import_extra("pyarrow.parquet", "parquet", "a Parquet table")
    return import_extra("pyarrow", "parquet", "a Parquet table")


def _open(path: Path) -> Any:
    arrow = require()
    try:
        return arrow.parquet.ParquetFile(path)
    except arrow.ArrowException as error:
        raise ValueError(f"{path} is damaged or cut short: {error}") from None


def read_metadata(path: Path) -> dict[bytes, bytes]:
    with _open(path) as file:
        return file.schema_arrow.metadata or {}


def read_columns(path: Path, max_cells: int) -> list[tuple[str, Series]]:
    with _open(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > max_cells:
            raise ValueError(f"{path} has over {max_cells:,} cells: split it")
        return frame_columns(file.read().to_pandas())


class ParquetRows:
    """Writes rows in groups of a fixed size, so that equal tables are equal files."""

    def __init__(
        self, file: IO[bytes], kinds: dict[str, Kind], provenance: dict[str, Any] | None
    ) -> None:
        self._arrow = arrow = require()
        types = {"text": arrow.string(), "integer": arrow.int64(), "number": arrow.float64()}
        self._schema = arrow.schema(
            [(name, types[kind]) for name, kind in kinds.items()],
            {PARQUET_KEY: json.dumps(provenance)} if provenance else None,
        )
        texts = [name for name, kind in kinds.items() if kind == "text"]
        self._writer = arrow.parquet.ParquetWriter(file, self._schema, use_dictionary=texts)
        self._rows: list[Sequence[Cell]] = []
        self._group_rows = max(1024, _GROUP_CELLS // max(1, len(kinds)))

    def write(self, row: Sequence[Cell]) -> None:
        self._rows.append(row)
        if len(self._rows) >= self._group_rows:
            self._write_group()

    def finish(self) -> None:
        if self._rows:
            self._write_group()
        self._writer.close()

    def abandon(self) -> None:
        # Without its footer, an unfinished file cannot pass for a whole one.
        self._writer.is_open = False

    def _write_group(self) -> None:
        columns = zip(zip(*self._rows, strict=True), self._schema.types, strict=True)
        arrays = [self._arrow.array(cells, kind, from_pandas=True) for cells, kind in columns]
        self._writer.write_table(self._arrow.table(arrays, schema=self._schema))
        self._rows = []
