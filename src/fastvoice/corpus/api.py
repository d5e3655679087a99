"""`extract_corpus` and its iterator form."""

import warnings
from array import array
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

from fastvoice.corpus.inputs import Inputs
from fastvoice.corpus.run import Counts, Run
from fastvoice.tables.table import Cell, Series, to_frame

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[Counts], object]


def extract_corpus(
    inputs: Inputs, *, progress: Progress | None = None, **options: Any
) -> "pd.DataFrame":
    """Measure many recordings. A bad file becomes a failed row, and the rest go on.

    Parameters
    ----------
    inputs : path, DataFrame, or several
        Audio files, folders, manifests, or patterns such as "data/{task}/{speaker}_{take}.wav".
    progress : function of `Counts`, optional
        Called after each row.
    **options
        The fields of `Settings`, where `channel` may also be "each", and those below.

    Other Parameters
    ----------------
    output : path ending in .csv, .tsv or .parquet
        Also write the table there as rows finish. The same call resumes an interrupted one.
    overwrite : bool
        Replace an output that is not an earlier result of the same call.
    pattern : str
        A pattern to apply within each folder of `inputs`.
    speakers : path or DataFrame
        A table to join on `speaker`. Speakers without a partner are reported in a warning.
    window, hop : float
        Give a row for each window of this many seconds, one every `hop` (by default, `window`).
    speech_tier, interval_tier : str
        The TextGrid tier that replaces the speech detector, and the one whose intervals are rows.
    textgrids : path
        The folder of the TextGrids, if they are not beside the recordings.
    frames, segments : path
        Folders for each recording's 10 ms tracks as CSV, and its segments as a TextGrid.
    jobs : int
        The number of threads; by default, one for each core.
    executor : concurrent.futures.Executor or dask.distributed.Client
        Where to run instead of threads. It is left open.
    scheduler : str
        The address of a Dask scheduler to run on.

    Returns
    -------
    DataFrame
        `path`, the manifest's columns, `status`, `message`, `flags`, `duration_s`, `sample_rate`,
        `channel` and the measures, in the order of the inputs. Its `attrs["provenance"]` holds
        the version, the settings and the `root` folder that `path` starts from.
    """
    run = _start(inputs, options)
    columns = {
        name: Series(kind, [] if kind == "text" else array("d")) for name, kind in run.kinds.items()
    }
    adders = [(series.values.append, series.kind == "text") for series in columns.values()]
    with closing(run.rows()) as rows:
        for cells in rows:
            for (add, is_text), cell in zip(adders, cells, strict=True):
                add(cell if is_text or cell is not None else float("nan"))
            if progress:
                progress(run.counts)
    frame = to_frame(columns)
    frame.attrs["provenance"] = run.plan.provenance() | {"root": run.tasks.root}
    return frame


def iter_corpus(inputs: Inputs, **options: Any) -> Iterator[dict[str, Cell]]:
    """Yield the rows of `extract_corpus` as dicts, in order, keeping none of them."""
    return _as_dicts(_start(inputs, options))


def _as_dicts(run: Run) -> Iterator[dict[str, Cell]]:
    with closing(run.rows()) as rows:
        for cells in rows:
            yield dict(zip(run.kinds, cells, strict=True))


def _start(inputs: Inputs, options: dict[str, Any]) -> Run:
    run = Run(inputs, **options)
    for notice in run.listing.notices:
        warnings.warn(notice, stacklevel=3)
    return run
