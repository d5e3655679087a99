"""Dask clusters (the `dask` extra)."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from fastvoice.errors import import_extra


@contextmanager
def connect(address: str) -> Iterator[Any]:
    distributed = import_extra("distributed", "dask", "a Dask scheduler")
    try:
        client = distributed.Client(address, set_as_default=False)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}") from error
    with client:
        yield client


@contextmanager
def client_executor(client: Any) -> Iterator[tuple[Executor, int]]:
    """Give a client's executor, and how many threads its workers have now."""
    from distributed import KilledWorker

    try:
        # Files change, so a task must never be answered from an earlier one's result.
        yield client.get_executor(pure=False), sum(client.nthreads().values())
    except KilledWorker as error:
        raise OSError("one batch of files killed several Dask workers; rerun to resume") from error
