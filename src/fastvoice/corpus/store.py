"""The rows measured so far, kept beside a table so that a rerun does only what is missing."""

import json
import sqlite3
import time
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypedDict

import numpy as np

from fastvoice.corpus.records import (
    Origin,
    Record,
    Row,
    checksum,
    describe,
    latest_whole,
    layout_id,
)
from fastvoice.corpus.work import Done
from fastvoice.tables.provenance import Provenance

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"fvrs")
_COMMIT_S, _COMMIT_SHARE = 1.0, 0.02  # A kill costs at most the smaller: so long, or such a share.
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE records (id INTEGER PRIMARY KEY, key BLOB, about TEXT, checksum INTEGER, "
    "measures BLOB)",
    "CREATE INDEX by_key ON records (key)",
    "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT, checksum INTEGER)",
)


class Notes(TypedDict, total=False):
    provenance: Provenance  # Of the last run.
    layouts: list[list[str]]
    export_folders: list[str]  # Those of finished runs.
    table: str  # The digest of the finished table, if all its rows have records.
    is_running: bool  # Still true after a run that crashed or was killed.


class Damaged(Exception):
    pass


class Store:
    """An SQLite file. A recording counts as done only once all its rows are in."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._began = self._committed = time.monotonic()
        self._standing = array("q")
        self._earlier_count = 0  # Of recordings.
        self._last_earlier = 0  # Later ids are this run's.
        self._recalled = array("q")  # The last id of each recording that was asked for and found.
        self.notes = Notes()
        self.was_cut_off = False  # Whether the last run crashed or was killed.
        self.protects_rows = False  # Whether the records stand for a table that is to be kept.

    def verify(self) -> bool:
        """Read the notes, drop whatever does not match its checksum, and tell whether all did."""
        execute = self._database.execute
        if execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise Damaged
        for name, value, check in execute("SELECT * FROM notes").fetchall():
            if checksum(str(name), str(value), b"") != check:
                raise Damaged
            self.notes = json.loads(value)
        stored = execute("SELECT id, key, CAST(about AS BLOB), checksum, measures FROM records")
        damaged = [(id,) for id, *fields in stored if not _is_intact(*fields)]
        self._database.executemany("DELETE FROM records WHERE id = ?", damaged)
        return not damaged

    def begin(self, provenance: Provenance, names: Sequence[str]) -> None:
        """Start a run, whose records have values of these `names`."""
        self._add_layout(names)
        self._note(self.notes | {"provenance": provenance, "is_running": True})
        query = "SELECT coalesce(max(id), 0), count(DISTINCT key) FROM records"
        self._last_earlier, self._earlier_count = self._database.execute(query).fetchone()

    @property
    def has_rows(self) -> bool:
        return self._database.execute("SELECT 1 FROM records").fetchone() is not None

    @property
    def layouts(self) -> dict[int, Sequence[str]]:
        """Give the names of the values in the records of earlier runs, by their layout's id."""
        layouts = self.notes.get("layouts", ()) if self._last_earlier else ()
        return {layout_id(tuple(names)): names for names in layouts}

    def forget_rows(self) -> None:
        self._database.execute("DELETE FROM records")
        self.notes["table"] = ""

    def all_keys(self) -> Iterator[str]:
        return (_text(key) for (key,) in self._database.execute("SELECT DISTINCT key FROM records"))

    def find(self, key: str) -> Sequence[Record]:
        query = "SELECT id, about, measures FROM records WHERE key = ? ORDER BY id"
        return latest_whole(list(map(Record._make, self._database.execute(query, [_bytes(key)]))))

    def earlier(self, key: str) -> Sequence[Record]:
        records = self.find(key) if self._last_earlier else ()
        if records and records[-1].id <= self._last_earlier:
            self._recalled.append(records[-1].id)
        return records

    def has_recalled_all(self) -> bool:
        """Tell whether this run has listed every recording that earlier ones measured."""
        return len(np.unique(self._recalled)) >= self._earlier_count

    def adopt(self, key: str, rows: Iterable[Row], names: Sequence[str], stamp: str | None) -> None:
        """Store rows that come from a table or from an earlier format."""
        self._add_layout(names)
        rows = list(rows)
        for part, row in enumerate(rows):
            origin = Origin(layout=layout_id(tuple(names)), stamp=stamp)
            about = describe(part, [row], origin if part == len(rows) - 1 else None)
            self._insert([(_bytes(key), about, checksum(key, about, row.values), row.values)])

    def keep(self, done: Done) -> None:
        values = done.rows.values
        self._insert(
            (_bytes(key), about, check, values[first:stop].data if stop > first else b"")
            for key, about, check, first, stop in done.records
        )
        self._standing.extend(done.standing)
        now = time.monotonic()
        if max(now - self._committed, done.seconds) > min(
            _COMMIT_S, _COMMIT_SHARE * (now - self._began)
        ):
            self.commit()

    def unused(self) -> list[int]:
        """Give the records of earlier runs that this one has had no use for."""
        query = "SELECT id FROM records WHERE id <= ?"
        ids = np.fromiter(
            (id for (id,) in self._database.execute(query, [self._last_earlier])), int
        )
        return np.setdiff1d(ids, self._standing).tolist()

    def undo(self) -> None:
        self._database.execute("DELETE FROM records WHERE id > ?", [self._last_earlier])

    def finish(self, table_digest: str) -> None:
        """Keep just the rows of the table that has been written."""
        self._database.executemany("DELETE FROM records WHERE id = ?", zip(self.unused()))
        self._note(self.notes | {"table": table_digest})

    def end(self) -> None:
        self._note(self.notes | {"is_running": False})

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()

    def _insert(self, records: Iterable[tuple[bytes, str, int, bytes | memoryview]]) -> None:
        self._database.executemany("INSERT INTO records VALUES (NULL, ?, ?, ?, ?)", records)

    def _add_layout(self, names: Sequence[str]) -> None:
        if list(names) not in self.notes.setdefault("layouts", []):
            self.notes["layouts"].append(list(names))

    def _note(self, notes: Notes) -> None:
        self.notes, text = notes, json.dumps(notes)
        self._database.execute("DELETE FROM notes")
        self._database.execute(
            "INSERT INTO notes VALUES ('run', ?, ?)", (text, checksum("run", text, b""))
        )
        self.commit()


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Open or create the file, and keep other runs out of it."""
    try:
        with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as database:
            yield database
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise OSError(
                f"another run is writing {path.parent / path.stem.removeprefix('.')}"
            ) from None
        raise OSError(f"cannot write {path} ({error}); mend that and rerun to resume") from None


def prepare(database: sqlite3.Connection, path: Path) -> int:
    """Take the lock, and give the format's version. A new file gets the present one."""
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    database.execute("PRAGMA page_size = 16384")
    application, version, tables = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "schema_version")
    )
    if tables and (application != _APPLICATION_ID or not 1 <= version <= FORMAT_VERSION + 1):
        raise Damaged
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} was written by a later release: upgrade fastvoice, or delete it")
    # Records are only appended, so a journal writes each once, where a log would write it twice.
    database.execute("PRAGMA journal_mode = DELETE")
    database.execute("PRAGMA cache_size = -16384")
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute("BEGIN EXCLUSIVE")
    if version < FORMAT_VERSION:
        for statement in _SCHEMA:
            database.execute(statement)
    return version or FORMAT_VERSION


def _is_intact(key: object, about: object, check: object, measures: object) -> bool:
    if not (isinstance(key, bytes) and isinstance(about, bytes) and isinstance(measures, bytes)):
        return False
    return checksum(_text(key), about.decode(errors="replace"), measures) == check


def _bytes(key: str) -> bytes:
    """A file's name need not be valid Unicode."""
    return key.encode(errors="surrogateescape")


def _text(key: bytes) -> str:
    return key.decode(errors="surrogateescape")
