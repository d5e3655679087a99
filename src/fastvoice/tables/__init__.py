"""The one reader and writer of tables: manifests, speaker tables and feature tables."""

from fastvoice.tables.headers import find_column
from fastvoice.tables.provenance import read_provenance, recordings_root
from fastvoice.tables.reading import numeric_column, read_table
from fastvoice.tables.writing import write_table

__all__ = [
    "find_column",
    "numeric_column",
    "read_provenance",
    "read_table",
    "recordings_root",
    "write_table",
]
