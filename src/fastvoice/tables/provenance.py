"""What is stored beside a table: the version and settings that made it."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
PARQUET_KEY = b"fastvoice"


def sidecar_path(table: Path) -> Path:
    return table.with_name(table.name + ".json")


def partial_path(table: Path) -> Path:
    """Where a table stands until its last row is written."""
    return table.with_name(table.name + ".partial")


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def read_provenance(path: str | os.PathLike[str]) -> dict[str, Any] | None:
    """Give the `version` of fastvoice and the `settings` that made a table, or None if unknown.

    They come from the file `<table>.json`, or from within a Parquet file that has lost it.
    `Settings.of(**provenance["settings"])` rebuilds the settings.
    """
    table = Path(path)
    sidecar = sidecar_path(table)
    if sidecar.is_file():
        stored = sidecar.read_bytes()
    elif table.is_file() and is_parquet(table):
        from fastvoice.tables.parquet import read_metadata

        stored = read_metadata(table).get(PARQUET_KEY, b"{}")
    else:
        return None
    try:
        provenance = json.loads(stored)
    except ValueError as error:
        raise ValueError(f"{sidecar} is damaged ({error}): restore it, or delete it") from None
    if not isinstance(provenance, dict) or "fastvoice_table" not in provenance:
        return None
    if provenance["fastvoice_table"] not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{table} has table format {provenance['fastvoice_table']!r}, and this release reads "
            f"up to {FORMAT_VERSION}: upgrade fastvoice"
        )
    return provenance


def recordings_root(table: "str | os.PathLike[str] | pd.DataFrame") -> Path:
    """Give the folder that the `path` column of a manifest, or of a table of ours, starts from."""
    if isinstance(table, str | os.PathLike):
        return Path(table).parent / (read_provenance(table) or {}).get("root", "")
    return Path(table.attrs.get("provenance", {}).get("root", ""))
