"""A table's resume state, and the rules for when it or the table may be replaced."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fastvoice.corpus.listing import STDIN
from fastvoice.corpus.store import Store, open_store, store_path
from fastvoice.tables.provenance import partial_path, read_provenance, sidecar_path
from fastvoice.tables.writing import file_digest

ADVICE = "choose another name, or replace it with --overwrite (overwrite=True)"


@contextmanager
def claim_output(path: Path, provenance: dict[str, Any], overwrite: bool) -> Iterator[Store]:
    """Take a table for this run. `overwrite` starts afresh, unless a like run was cut off."""
    is_unfinished = partial_path(path).exists()
    if not overwrite:
        _check_replaceable(path, provenance)
        if is_unfinished and not store_path(path).exists():
            raise FileExistsError(f"{partial_path(path)} exists, and cannot be resumed; {ADVICE}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_store(store_path(path)) as store:
        begun = store.provenance()
        has_work = not store.is_empty() or STDIN in begun.get("inputs", ())
        if is_unfinished and has_work and not overwrite:
            _check_same_job(partial_path(path), begun, provenance)
        if _difference(begun, provenance) or (overwrite and not is_unfinished):
            store.forget_rows()
        store.begin(provenance)
        yield store


def _check_replaceable(path: Path, provenance: dict[str, Any]) -> None:
    """Allow only an earlier, untouched result of the same job, which loses nothing."""
    has_table = path.exists() and path.stat().st_size > 0
    if not has_table and not sidecar_path(path).exists():
        return
    earlier = read_provenance(path)
    if earlier is None:
        found = path if has_table else sidecar_path(path)
        raise FileExistsError(f"{found} exists, and is not from this command; {ADVICE}")
    if has_table:
        _check_same_job(path, earlier, provenance)
        if earlier.get("sha256") != file_digest(path):
            raise FileExistsError(f"{path} may have been edited since it was written; {ADVICE}")


def _check_same_job(path: Path, earlier: dict[str, Any], now: dict[str, Any]) -> None:
    if difference := _difference(earlier, now):
        raise FileExistsError(f"{path} was made with {difference}; {ADVICE}")
    if lost := set(earlier.get("inputs", ["unknown"])) - (set(now["inputs"]) - {STDIN}):
        named = "a pipe" if min(lost) == STDIN else min(lost)
        raise FileExistsError(f"{path} holds results for another input ({named}); {ADVICE}")


def _difference(earlier: dict[str, Any], now: dict[str, Any]) -> str:
    old, new = (
        {"version": p.get("version"), **p.get("settings", {}), **p.get("rows", {})}
        for p in (earlier, now)
    )
    return ", ".join(
        f"{name}={old.get(name)!r} (now {value!r})"
        for name, value in new.items()
        if old.get(name) != value
    )
