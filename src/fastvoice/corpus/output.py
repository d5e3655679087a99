"""A table on disk with its resume state, and the rules for when either may be replaced."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from fastvoice.corpus.listing import STDIN
from fastvoice.corpus.store import Store, open_store, store_path
from fastvoice.tables.provenance import partial_path, read_provenance, sidecar_path
from fastvoice.tables.table import Cell, Kind
from fastvoice.tables.writing import file_digest, table_writer

_ADVICE = "choose another name, or replace it with --overwrite (overwrite=True)"


class Output(NamedTuple):
    write: Callable[[Sequence[Cell]], None]
    store: Store


@contextmanager
def open_output(
    path: Path, kinds: dict[str, Kind], provenance: dict[str, Any], overwrite: bool
) -> Iterator[Output]:
    """Start or resume a table. `overwrite` starts afresh, unless a like run was interrupted."""
    if not overwrite:
        _check_replaceable(path, provenance)
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_store(store_path(path)) as store:
        stored = store.provenance()
        difference = stored and _difference(stored, provenance)
        if difference and not overwrite:
            raise FileExistsError(f"{path} was begun with {difference}; repeat those, {_ADVICE}")
        if not stored or difference or (overwrite and not partial_path(path).exists()):
            store.restart(provenance)
        with table_writer(path, kinds, provenance) as write:
            yield Output(write, store)


def _check_replaceable(path: Path, provenance: dict[str, Any]) -> None:
    """Allow only an earlier, untouched result of the same job, which loses nothing."""
    has_table = path.exists() and path.stat().st_size > 0
    if not has_table and not sidecar_path(path).exists():
        return
    earlier = read_provenance(path)
    if earlier is None:
        found = path if has_table else sidecar_path(path)
        raise FileExistsError(f"{found} exists, and is not from this command; {_ADVICE}")
    if not has_table:
        return
    if difference := _difference(earlier, provenance):
        raise FileExistsError(f"{path} was made with {difference}; {_ADVICE}")
    lost = set(earlier.get("inputs", [STDIN])) - (set(provenance["inputs"]) - {STDIN})
    if lost:
        raise FileExistsError(f"{path} holds results for another input, {min(lost)}; {_ADVICE}")
    if earlier.get("sha256") != file_digest(path):
        raise FileExistsError(f"{path} may have been edited since it was written; {_ADVICE}")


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
