"""The rows measured so far, kept beside a table so that a rerun does only what is missing."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from fastvoice.corpus.plan import Row
from fastvoice.corpus.tasks import Entry

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"fvrs")
_ROWS_OF_KEY = "FROM done, rows WHERE key = ? AND id BETWEEN first AND last"
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE about (provenance TEXT);
CREATE TABLE export_folders (path TEXT PRIMARY KEY);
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

    def provenance(self) -> dict[str, Any]:
        """Give the version, settings and inputs of the last run, if there was one."""
        about = self._database.execute("SELECT provenance FROM about").fetchone()
        return json.loads(about[0]) if about else {}

    def begin(self, provenance: dict[str, Any]) -> None:
        """Note a new run. Like `forget_rows`, it is undone unless a `commit` follows."""
        self._database.execute("DELETE FROM about")
        self._database.execute("INSERT INTO about VALUES (?)", [json.dumps(provenance)])

    def is_empty(self) -> bool:
        return self._database.execute("SELECT 1 FROM done").fetchone() is None

    def forget_rows(self) -> None:
        for table in ("done", "rows", "export_folders"):
            self._database.execute(f"DELETE FROM {table}")

    def claim_folder(self, folder: str) -> bool:
        """Note that these rows' exports go to a folder, and tell whether that is new."""
        query = "INSERT OR IGNORE INTO export_folders VALUES (?)"
        return self._database.execute(query, [json.dumps(folder)]).rowcount > 0

    def has(self, entry: Entry) -> bool:
        query = "SELECT 1 FROM done WHERE key = ? AND stamp = ?"
        return self._database.execute(query, (entry.key, entry.stamp)).fetchone() is not None

    def rows(self, entry: Entry) -> Iterator[Row]:
        query = f"SELECT fields, measures {_ROWS_OF_KEY} ORDER BY id"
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
            execute(f"DELETE FROM rows WHERE id IN (SELECT id {_ROWS_OF_KEY})", [entry.key])
            execute("INSERT OR REPLACE INTO done VALUES (?, ?, ?, ?)", done)

    def commit(self) -> None:
        self._database.commit()


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """Open or create a store, and keep other runs out of it."""
    try:
        with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as database:
            _prepare(database, path)
            yield Store(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise OSError(f"another run is writing {path.with_suffix('')}") from None
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(f"cannot write {path} ({error}); mend that and rerun to resume") from None
        raise ValueError(f"{path} is damaged ({error}); delete it, and add --overwrite") from None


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
