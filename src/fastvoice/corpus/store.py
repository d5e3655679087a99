"""The rows measured so far, kept beside a table so that a rerun does only what is missing."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from fastvoice.corpus.plan import Row
from fastvoice.corpus.tasks import Entry

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"fvrs")
_COMMIT_EVERY_S = 0.1
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE about (provenance TEXT);
CREATE TABLE done (key TEXT PRIMARY KEY, stamp TEXT, first INTEGER, last INTEGER) WITHOUT ROWID;
CREATE TABLE rows (id INTEGER PRIMARY KEY, fields TEXT, measures BLOB);
COMMIT;
"""


def store_path(table: Path) -> Path:
    return table.with_name(table.name + ".resume")


class Store:
    """An SQLite file. A recording counts as done only once all its rows are in."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._committed = 0.0

    def provenance(self) -> dict[str, Any] | None:
        """Give the version and settings of the stored rows, or None if there are none."""
        about = self._database.execute("SELECT provenance FROM about, done LIMIT 1").fetchone()
        return about and json.loads(about[0])

    def restart(self, provenance: dict[str, Any]) -> None:
        for table in ("about", "done", "rows"):
            self._database.execute(f"DELETE FROM {table}")
        self._database.execute("INSERT INTO about VALUES (?)", [json.dumps(provenance)])
        self._database.commit()

    def has(self, entry: Entry) -> bool:
        query = "SELECT 1 FROM done WHERE key = ? AND stamp = ?"
        return self._database.execute(query, (entry.key, entry.stamp)).fetchone() is not None

    def rows(self, entry: Entry) -> Iterator[Row]:
        query = (
            "SELECT fields, measures FROM done, rows "
            "WHERE key = ? AND id BETWEEN first AND last ORDER BY id"
        )
        for fields, measures in self._database.execute(query, [entry.key]):
            yield Row(**json.loads(fields), values=measures)

    def keeping(self, entry: Entry, rows: Iterable[Row]) -> Iterator[Row]:
        """Pass rows on, storing them. A failure is not stored: its cause may be mended."""
        if entry.stamp is None:
            yield from rows
            return
        execute, first, last = self._database.execute, None, None
        for row in rows:
            if row.status != "ok":
                yield row
                return
            fields = row._asdict()
            measures = fields.pop("values")
            last = execute("INSERT INTO rows VALUES (NULL, ?, ?)", (json.dumps(fields), measures))
            first = first or last
            yield row
        if first and last:
            done = entry.key, entry.stamp, first.lastrowid, last.lastrowid
            execute("INSERT OR REPLACE INTO done VALUES (?, ?, ?, ?)", done)
        if time.monotonic() - self._committed > _COMMIT_EVERY_S:
            self.commit()

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """Open or create a store, and keep other runs out of it."""
    try:
        with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as database:
            _prepare(database, path)
            try:
                yield Store(database)
            finally:
                database.commit()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise OSError(f"another run is writing {path.with_suffix('')}") from None
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(f"cannot write {path} ({error}); mend that and rerun to resume") from None
        raise ValueError(f"{path} is damaged ({error}); delete it to start afresh") from None


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    # Held exclusively, the log needs no shared memory, which network file systems lack.
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    application, version, tables = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "schema_version")
    )
    if tables and application != _APPLICATION_ID:
        raise FileExistsError(f"{path} was not written by fastvoice: choose another output name")
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} was written by a later release: upgrade fastvoice, or delete it")
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    database.executescript("BEGIN EXCLUSIVE; COMMIT;" if tables else _SCHEMA)
