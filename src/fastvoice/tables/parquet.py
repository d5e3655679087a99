"""Parquet files (the `parquet` extra)."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

from fastvoice.errors import import_extra
from fastvoice.tables.grid import File
from fastvoice.tables.values import Kind

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

SIGNATURE = b"PAR1"
KEY = b"fastvoice"
AS_TYPED = {KEY: b"as typed"}  # Marks a column of a manifest's text, which may be numbers.


def require() -> ModuleType:
    import_extra("pyarrow.parquet", "parquet", "a Parquet table")
    return import_extra("pyarrow", "parquet", "a Parquet table")


def is_parquet(path: File) -> bool:
    with path.open("rb") as file:
        return file.read(4) == SIGNATURE


@contextmanager
def open_file(path: File) -> Iterator["ParquetFile"]:
    arrow = require()
    try:
        with path.open("rb") as file:
            yield arrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    except (arrow.ArrowException, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # Else it is Arrow's, about a page.
            raise
        raise ValueError(f"{path} is damaged or cut short: {error}") from None


def stored_provenance(path: File) -> bytes | None:
    with open_file(path) as file:
        return (file.schema_arrow.metadata or {}).get(KEY)


def kinds_in(path: File) -> dict[str, Kind | None]:
    """Give each column's kind, or None where only its text can tell."""
    with open_file(path) as file:
        schema = file.schema_arrow
    return {
        field.name: None if field.metadata == AS_TYPED else _kind(field.type)
        for field in schema
        if not field.name.startswith("__index_level_")
    }


def _kind(stored: "pa.DataType") -> Kind:
    types = require().types
    return (
        "integer" if types.is_integer(stored) else "number" if types.is_floating(stored) else "text"
    )


def read(path: File, max_cells: int) -> "pd.DataFrame":
    with open_file(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > max_cells:
            raise ValueError(f"{path} has over {max_cells:,} cells: split it")
        return file.read().to_pandas(integer_object_nulls=True)


def frames(path: File, names: Collection[str]) -> Iterator["pd.DataFrame"]:
    with open_file(path) as file:
        rows = max(256, (1 << 16) // max(1, len(names)))
        for batch in file.iter_batches(rows, columns=list(names), use_threads=False):
            yield batch.select(list(names)).to_pandas(
                integer_object_nulls=True, ignore_metadata=True
            )


def columns_of_bytes(path: File) -> list[str]:
    """Find the columns that could hold whole files: bytes, alone or beside a path."""
    types = require().types

    def is_bytes(stored: "pa.DataType") -> bool:
        return (
            types.is_binary(stored) or types.is_large_binary(stored) or types.is_binary_view(stored)
        )

    with open_file(path) as file:
        return [
            field.name
            for field in file.schema_arrow
            if is_bytes(field.type)
            or (types.is_struct(field.type) and any(one.name == "bytes" for one in field.type))
        ]


def frames_with_names(
    path: File, names: Collection[str], audio: str
) -> Iterator[tuple["pd.DataFrame", list[str | None]]]:
    """Yield the columns `names`, with the path that stands beside each row's audio, if one does."""
    with open_file(path) as file:
        stored = file.schema_arrow.field(audio).type
        is_named = any(stored.field(i).name == "path" for i in range(stored.num_fields))
        columns = [*names, *[f"{audio}.path"] * is_named]
        for batch in file.iter_batches(4096, columns=columns, use_threads=False):
            frame = batch.select(list(names)).to_pandas(
                integer_object_nulls=True, ignore_metadata=True
            )
            paths = batch[audio].field("path").to_pylist() if is_named else [None] * batch.num_rows
            yield frame.reindex(range(batch.num_rows)), paths


def cells(path: File, name: str) -> Iterator[object]:
    """Yield one column's cells, a few at a time since each may be a whole recording."""
    with open_file(path) as file:
        for batch in file.iter_batches(8, columns=[name], use_threads=False):
            yield from batch[name].to_pylist()
