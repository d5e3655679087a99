"""What the folders of a study, a review and a benchmark have in common."""

import hashlib
import io
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from fastvoice.outputs import FileSet, file_digest
from fastvoice.tables.writing import print_table

REPORT, RECORD = "report.html", "job.json"


def folder_files(folder: Path, names: Iterable[str], overwrite: bool) -> FileSet:
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file: name a folder for the results")
    return FileSet((folder / name for name in names), folder / RECORD, overwrite=overwrite)


def table_bytes(frame: pd.DataFrame, suffix: str = ".csv") -> bytes:
    print_table(frame, file := io.BytesIO(), suffix)
    return file.getvalue()


def digest_of(options: Mapping[str, object]) -> str:
    """A file stands for its content, wherever it lies."""
    plain = {
        name: file_digest(value) if isinstance(value, Path) and value.is_file() else str(value)
        for name, value in options.items()
    }
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
