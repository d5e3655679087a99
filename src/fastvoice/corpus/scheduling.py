"""Running tasks on an executor, in batches, with their rows coming out in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field
from numbers import Integral
from threading import Event
from typing import NamedTuple

from fastvoice.corpus.plan import Plan, Row
from fastvoice.corpus.store import Store
from fastvoice.corpus.tasks import Entry
from fastvoice.corpus.work import run_batch

_BATCH_FILES = 32
_BATCH_BYTES = 1 << 20  # Half a minute of WAV: some 50 ms of work.
# While one long file holds up the order, the others go on until this many rows wait.
_MAX_WAITING_ROWS = 10_000

Done = tuple[Entry, Iterable[Row], bool]  # The last tells whether the rows come from the store.


class Workers(NamedTuple):
    executor: Executor
    size: Callable[[], int]  # A cluster grows and shrinks.
    stop: Event | None = None  # Set when the run is given up; only our threads can see it.


def job_count(jobs: int | None) -> int:
    """Check a number of workers; None and -1 mean one for each core that we may use."""
    if jobs is None or jobs == -1:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if not isinstance(jobs, Integral) or jobs < 1:
        raise ValueError(f"jobs={jobs!r} must be a whole number from 1, or -1 for all cores")
    return int(jobs)


@dataclass
class _Batch:
    is_stored: bool
    entries: list[Entry] = field(default_factory=list)
    size: int = 0
    rows: list[list[Row]] | None = None


def _batches(
    entries: Iterable[Entry], is_stored: Callable[[Entry], bool], max_files: int
) -> Iterator[_Batch]:
    batch = _Batch(False)
    for entry in entries:
        stored = is_stored(entry)
        is_full = len(batch.entries) == max_files or batch.size + entry.size > _BATCH_BYTES
        if is_full or stored != batch.is_stored:
            if batch.entries:
                yield batch
            batch = _Batch(stored)
        batch.entries.append(entry)
        batch.size += entry.size
    if batch.entries:
        yield batch


def run_in_order(
    entries: Iterable[Entry],
    count: int,
    plan: Plan,
    workers: Workers,
    store: Store | None,
    is_stored: Callable[[Entry], bool],
) -> Iterator[Done]:
    """Keep two batches a worker in flight. Rows are stored as they finish, in any order."""
    batch_files = max(1, min(_BATCH_FILES, count // (8 * workers.size())))
    batches = _batches(entries, is_stored, batch_files)
    queue: deque[_Batch] = deque()
    running: dict[Future[list[list[Row]]], _Batch] = {}
    waiting_rows, is_exhausted = 0, False
    try:
        while queue or not is_exhausted:
            if queue and (queue[0].is_stored or queue[0].rows is not None):
                head = queue.popleft()
                if store and head.is_stored:
                    waiting_rows -= len(head.entries)
                    yield from ((entry, store.rows(entry), True) for entry in head.entries)
                for entry, rows in zip(head.entries, head.rows or (), strict=False):
                    waiting_rows -= len(rows)
                    yield entry, rows, False
            elif (
                not is_exhausted
                and len(running) < 2 * workers.size()
                and waiting_rows < _MAX_WAITING_ROWS
            ):
                batch = next(batches, None)
                if batch is None:
                    is_exhausted = True
                    continue
                queue.append(batch)
                if batch.is_stored:
                    waiting_rows += len(batch.entries)
                else:
                    tasks = [entry.task for entry in batch.entries]
                    running[workers.executor.submit(run_batch, plan, tasks, workers.stop)] = batch
            else:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    waiting_rows += _collect(running.pop(future), future.result(), store)
    finally:
        for future in running:
            future.cancel()


def _collect(batch: _Batch, rows: list[list[Row]], store: Store | None) -> int:
    if store:
        rows = [list(store.keeping(*pair)) for pair in zip(batch.entries, rows, strict=True)]
        store.commit()
    batch.rows = rows
    return sum(map(len, rows))
