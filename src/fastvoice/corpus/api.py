"""`extract_corpus` and its iterator form."""

import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from fastvoice.corpus.counts import Counts
from fastvoice.corpus.inputs import Inputs
from fastvoice.corpus.options import CorpusKeywords, CorpusOptions
from fastvoice.corpus.run import Run
from fastvoice.corpus.work import Done
from fastvoice.options import takes_options
from fastvoice.settings import Settings
from fastvoice.tables.values import Cell, value_of

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[Counts], object]


@takes_options(CorpusOptions, Settings)
def extract_corpus(
    inputs: Inputs, *, progress: Progress | None = None, **options: Unpack[CorpusKeywords]
) -> "pd.DataFrame":
    """Measure many recordings. A bad file becomes a failed row, and the rest go on.

    Parameters
    ----------
    inputs : path, URL, frame, iterable of recordings, or several paths and frames
        A path names audio, a folder, a manifest, an archive, or a pattern such as
        "data/{task}/{speaker}_{take}.wav". A frame is a pandas, polars or Arrow manifest. A
        recording is a file's bytes, an (array, sample_rate) pair, a Hugging Face audio dict, or a
        dict with one of those or a path among other fields.
    progress : function of `Counts`, optional
        Called for each recording that is done.
    **options

    Returns
    -------
    DataFrame
        `path`, the manifest's columns, `status`, `message`, `flags`, `duration_s` in seconds,
        `sample_rate` in Hz, `channel`, `codec`, `measured_with` and the measures, in the order of
        the inputs. A DataFrame's rows keep its index. `attrs["provenance"]` holds the version, the
        revisions, the settings and the `root` folder that `path` starts from.

    Examples
    --------
    >>> takes = [(simulate.vowel(voice=simulate.Voice(hz)).samples, 16000) for hz in (110, 220)]
    >>> table = fv.extract_corpus(takes, features="prosody")
    >>> table[["path", "status", "f0_mean_hz"]].round()
      path status  f0_mean_hz
    0    0     ok       110.0
    1    1     ok       220.0
    """
    import pandas as pd

    run = _start(inputs, CorpusOptions(**options))
    cells: list[tuple[Cell, ...]] = []
    values, sizes, ended = [np.empty((0, run.layout.measures))], [0], 0
    for done in _results(run):
        cells += map(tuple, done.rows.cells)
        values.append(done.rows.values)
        for size in done.sizes:
            sizes[-1] += size
            sizes += [0] * bool(done.counts.done)
        while progress and ended < run.counts.done:
            progress(replace(run.counts, done=(ended := ended + 1)))
    frame = _as_frame(run, cells, np.concatenate(values))
    if isinstance(inputs, pd.DataFrame):
        index = inputs.index[run.first_position :][: len(sizes) - 1].repeat(sizes[:-1])
        # Pandas cannot group by a name that is both a column and a level.
        frame.index = index.set_names([None if name in frame else name for name in index.names])
    frame.attrs["provenance"] = run.provenance()
    return frame


@takes_options(CorpusOptions, Settings)
def iter_corpus(inputs: Inputs, **options: Unpack[CorpusKeywords]) -> Iterator[dict[str, Cell]]:
    """Yield the rows of `extract_corpus` as dicts, in order, keeping none of them.

    Parameters
    ----------
    inputs : path, URL, frame, iterable of recordings, or several paths and frames
        As for `extract_corpus`.
    **options

    Yields
    ------
    dict
        A row, with None for an empty cell and NaN for an undefined measure.

    Examples
    --------
    >>> takes = ({"audio": (simulate.vowel(s).samples, 16000), "take": s} for s in (1, 2))
    >>> [(row["take"], row["duration_s"]) for row in fv.iter_corpus(takes)]
    [(1, 1.0), (2, 2.0)]
    """
    return _as_dicts(_start(inputs, CorpusOptions(**options)))


def _start(inputs: Inputs, options: CorpusOptions) -> Run:
    run = Run(inputs, options, keeps_cells=True)
    for notice in run.notices:
        warnings.warn(notice, stacklevel=4)
    return run


def _results(run: Run) -> Generator[Done, None, None]:
    with closing(run.results()) as results:
        yield from results
    for caution in run.counts.cautions():
        warnings.warn(caution, stacklevel=4)


def _as_dicts(run: Run) -> Iterator[dict[str, Cell]]:
    with closing(_results(run)) as results:
        for done in results:
            for cells, values in zip(done.rows.cells, done.rows.values.tolist(), strict=True):
                row = dict(zip(run.layout.kinds, [*cells, *values], strict=True))
                for name, column in run.copied.items():
                    row[name] = value_of(str(row[name]), column.kind)
                yield row


def _as_frame(run: Run, cells: list[tuple[Cell, ...]], values: np.ndarray) -> "pd.DataFrame":
    import pandas as pd

    from fastvoice.tables.frames import typed

    kinds = run.layout.kinds
    names, columns = list(kinds), {}
    for at, name in enumerate(names[: -run.layout.measures]):
        texts = ["" if row[at] is None else str(row[at]) for row in cells]
        copied = run.copied.get(name)
        kind = copied.kind if copied else kinds[name]
        columns[name] = typed(
            name, texts, "number" if copied and copied.is_blank and not any(texts) else kind
        )
    measures = pd.DataFrame(values, columns=names[-run.layout.measures :])
    return pd.concat([pd.DataFrame(columns), measures], axis=1)
