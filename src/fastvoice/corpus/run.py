"""One extraction of a corpus: from inputs and options to rows."""

import hashlib
import os
import struct
from collections import Counter
from collections.abc import Generator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from fastvoice.corpus import executors
from fastvoice.corpus.exports import export_paths
from fastvoice.corpus.inputs import Input, Inputs, list_inputs, named_inputs
from fastvoice.corpus.listing import STDIN
from fastvoice.corpus.output import ADVICE, claim_output
from fastvoice.corpus.plan import Plan, Row
from fastvoice.corpus.scheduling import Done, Workers, job_count, run_in_order
from fastvoice.corpus.store import Store
from fastvoice.corpus.tasks import Entry, Tasks, relative_to
from fastvoice.corpus.work import run_task
from fastvoice.errors import unknown_name
from fastvoice.settings import Settings
from fastvoice.tables.table import Cell, Kind
from fastvoice.tables.writing import check_output, table_writer

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class CorpusOptions:
    """What `extract_corpus` takes besides the fields of `Settings`, as it describes them."""

    output: PathLike | None = None
    overwrite: bool = False
    pattern: str | None = None
    speakers: "Input | None" = None
    window: float | None = None
    hop: float | None = None
    textgrids: PathLike | None = None
    speech_tier: str | None = None
    interval_tier: str | None = None
    frames: PathLike | None = None
    segments: PathLike | None = None
    jobs: int | None = None
    executor: Any = None
    scheduler: str | None = None


@dataclass
class Counts:
    """How far a run has come. `reused` recordings were measured by an earlier run."""

    total: int
    done: int = 0
    reused: int = 0
    failed: int = 0
    rows: int = 0
    incomplete_rows: int = 0  # Those with a measure that is NaN.
    flags: Counter[str] = field(default_factory=Counter)
    failures: list[tuple[str, str]] = field(default_factory=list)  # The first few, with causes.


class Run:
    """Checks everything that it can at once; `rows` then does the work."""

    def __init__(self, inputs: Inputs, **keywords: Any) -> None:
        self._options, self.plan = options, plan = _split_options(keywords)
        self._jobs = job_count(options.jobs)
        self._inputs = named_inputs(inputs)
        self._output = None if options.output is None else Path(options.output)
        if self._output:
            check_output(self._output, [*self._inputs, options.speakers])
        self.listing = listing = list_inputs(self._inputs, options.pattern, options.speakers)
        self._home = self._output.parent if self._output else Path()
        self.tasks = Tasks(listing, plan, options.textgrids, self._home)
        self.counts = Counts(len(listing.paths))
        ours: dict[str, Kind] = plan.row_kinds() | {"measured_with": "text"}
        ours |= dict.fromkeys(plan.measures(), "number")
        self.kinds: dict[str, Kind] = {"path": "text"}
        for name, series in listing.columns.items():
            shown = name
            while shown in ours or (shown != name and shown in listing.columns):
                shown = f"manifest_{shown}"
            if shown != name:
                listing.notices.append(f"the column {name} is kept as {shown}: rows have their own")
            self.kinds[shown] = series.kind
        self.kinds |= ours

    def rows(self) -> Generator[list[Cell], None, None]:
        """Yield the cells of each row, in the order of the listing and of `kinds`."""
        shown = attrgetter(*self.plan.row_kinds())
        method = str(self.plan.method())
        count = len(self.plan.measures())
        unpack, undefined = struct.Struct(f"<{count}d").unpack, (float("nan"),) * count
        columns = list(self.listing.columns.values())
        with ExitStack() as stack:
            write, store = None, None
            if self._output:
                provenance = self._provenance()
                store = stack.enter_context(
                    claim_output(self._output, provenance, self._options.overwrite)
                )
            self._check_exports(store)
            if self._output and store:
                store.commit()
                write = stack.enter_context(table_writer(self._output, self.kinds, provenance))
            for entry, rows, is_reused in stack.enter_context(closing(self._run(store))):
                # A name that is not valid Unicode cannot be written to a table as it is.
                path = self.listing.paths[entry.position].encode(errors="backslashreplace").decode()
                known = [path, *(series.cell(entry.position) for series in columns)]
                self.counts.done += 1
                self.counts.reused += is_reused
                for row in rows:
                    cells = [
                        *known,
                        *shown(row),
                        method,
                        *(unpack(row.values) if row.values else undefined),
                    ]
                    self._count(path, row)
                    if write:
                        write(cells)
                    yield cells

    def _run(self, store: Store | None) -> Generator[Done, None, None]:
        def is_stored(entry: Entry) -> bool:
            return (
                store is not None
                and store.has(entry)
                and all(map(Path.exists, self._exports(entry)))
            )

        is_local = self._options.executor is None and self._options.scheduler is None
        if STDIN not in self.listing.paths and (
            not is_local or min(self._jobs, self.counts.total) > 1
        ):
            with self._workers() as workers:
                yield from run_in_order(
                    self.tasks, self.counts.total, self.plan, workers, store, is_stored
                )
            return
        # Here rows come as they are measured, however long or live the recording.
        for entry in self.tasks:
            if store and is_stored(entry):
                yield entry, store.rows(entry), True
            else:
                rows = run_task(self.plan, entry.task)
                yield entry, store.keeping(entry, rows) if store else rows, False
                if store:
                    store.commit()

    def _workers(self) -> AbstractContextManager[Workers]:
        options = self._options
        if options.scheduler is not None:
            return executors.scheduler(options.scheduler, options.jobs)
        if options.executor is not None:
            return executors.borrowed(options.executor, options.jobs)
        return executors.threads(self._jobs)

    def _exports(self, entry: Entry) -> list[Path]:
        name = entry.task.export_name
        return list(filter(None, export_paths(self.plan, name, 1))) if name else []

    def _check_exports(self, store: Store | None) -> None:
        """Refuse to replace exports, unless they are this table's own."""
        folders = dict.fromkeys(filter(None, (self.plan.frames_folder, self.plan.segments_folder)))
        new = [f for f in folders if not store or store.claim_folder(relative_to(f, self._home))]
        for entry in self.tasks if new and not self._options.overwrite else ():
            for path in filter(Path.exists, self._exports(entry)):
                if any(map(path.is_relative_to, new)):
                    raise FileExistsError(f"{path} exists; {ADVICE}")
        for folder in folders:
            Path(folder).mkdir(parents=True, exist_ok=True)

    def _provenance(self) -> dict[str, Any]:
        return self.plan.provenance() | {
            "root": relative_to(self.listing.root, self._home),
            "inputs": list(map(self._describe, self._inputs)),
        }

    def _describe(self, given: Any) -> str:
        """Name an input so that a later run can tell whether it has the same one."""
        if not isinstance(given, str):
            paths = "\0".join(self.listing.paths).encode(errors="backslashreplace")
            return f"DataFrame {hashlib.sha256(paths).hexdigest()[:16]}"
        if self._options.pattern and Path(given).is_dir():
            return f"{relative_to(given, self._home)}/{self._options.pattern}"
        return given if given == STDIN else relative_to(given, self._home)

    def _count(self, path: str, row: Row) -> None:
        counts = self.counts
        counts.rows += 1
        if row.status == "failed":
            counts.failed += 1
            if len(counts.failures) < 5:
                counts.failures.append((path, row.message))
        elif row.message:
            counts.incomplete_rows += 1
        if row.flags:
            counts.flags.update(row.flags.split())


def _split_options(keywords: dict[str, Any]) -> tuple[CorpusOptions, Plan]:
    ours, theirs = ([field.name for field in fields(kind)] for kind in (CorpusOptions, Settings))
    for name in keywords.keys() - {*ours, *theirs}:
        raise unknown_name("option", name, ours + theirs)
    options = CorpusOptions(**{name: keywords[name] for name in ours if name in keywords})
    if options.executor is not None:
        if options.scheduler is not None:
            raise ValueError("give an executor or a scheduler's address, not both")
        if not hasattr(options.executor, "submit"):
            raise ValueError(f"executor={options.executor!r} must be an Executor or a Dask Client")
    settings = {name: keywords[name] for name in theirs if name in keywords}
    each_channel = settings.get("channel") == "each"
    if each_channel:
        del settings["channel"]
    frames, segments = (
        None if folder is None else str(Path(folder).absolute())
        for folder in (options.frames, options.segments)
    )
    return options, Plan(
        Settings.of(**settings),
        each_channel,
        options.window,
        options.hop,
        options.speech_tier,
        options.interval_tier,
        frames,
        segments,
    )
