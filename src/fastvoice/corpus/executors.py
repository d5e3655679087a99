"""Where batches run: our own threads or processes, a user's executor, or a Dask cluster."""

import os
import signal
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from threading import Event, Thread
from typing import Any

from fastvoice.corpus.scheduling import Workers, job_count
from fastvoice.errors import import_extra


@contextmanager
def threads(jobs: int) -> Iterator[Workers]:
    stop = Event()
    with ThreadPoolExecutor(jobs, "fastvoice") as executor:
        try:
            yield Workers(executor, lambda: jobs, stop)
        finally:
            stop.set()


@contextmanager
def borrowed(executor: Any, jobs: int | None) -> Iterator[Workers]:
    """Use an executor or a Dask client, and leave it open."""
    if hasattr(executor, "get_executor"):
        with _cluster(executor, jobs) as workers:
            yield workers
        return
    count = job_count(getattr(executor, "_max_workers", None) if jobs is None else jobs)
    try:
        yield Workers(executor, lambda: count)
    except BrokenExecutor as error:
        raise OSError("a worker died, perhaps out of memory; rerun to resume") from error


@contextmanager
def scheduler(address: str, jobs: int | None) -> Iterator[Workers]:
    distributed = import_extra("distributed", "dask", "a Dask scheduler")
    try:
        client = distributed.Client(address, set_as_default=False)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}") from error
    with client, _cluster(client, jobs) as workers:
        yield workers


@contextmanager
def _cluster(client: Any, jobs: int | None) -> Iterator[Workers]:
    from distributed import KilledWorker

    @lru_cache(1)
    def threads_at(second: int) -> int:
        return sum(client.nthreads().values())

    def count() -> int:
        return job_count(jobs) if jobs else max(1, threads_at(int(time.monotonic())))

    if not threads_at(int(time.monotonic())):
        warnings.warn("the Dask scheduler has no workers; waiting for some to join", stacklevel=1)
    try:
        # Files change, so a task must never be answered from an earlier one's result.
        yield Workers(client.get_executor(pure=False), count)
    except KilledWorker as error:
        raise OSError("one batch of files killed several Dask workers; rerun to resume") from error
    except CancelledError as error:
        raise OSError(
            "the Dask scheduler was lost, or cancelled the work; rerun to resume"
        ) from error


def process_pool(jobs: int | None) -> Executor:
    """Make a pool for the command, whose processes end with it however it ends."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    return ProcessPoolExecutor(job_count(jobs), get_context("spawn"), _follow_parent)


def _follow_parent() -> None:
    from multiprocessing import parent_process

    def wait_and_exit() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and quietly.
    Thread(target=wait_and_exit, daemon=True).start()
