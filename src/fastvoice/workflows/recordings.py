"""Measuring the recordings that a study or a prediction needs."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fastvoice.corpus.api import Progress, extract_corpus
from fastvoice.corpus.inputs import Inputs
from fastvoice.corpus.scheduling import job_count
from fastvoice.engine.transitions import transition_spectrograms
from fastvoice.models.conditions import Conditions
from fastvoice.settings import Settings
from fastvoice.study import FeatureTable


def recording_files(table: FeatureTable, root: Path) -> pd.Series:
    """Give the file of each row, whose `path` starts from `root`."""
    paths = table.text(table.find("path")).str.replace("\\", "/")
    return paths.map(lambda path: path and (root / path).as_posix())


@dataclass(frozen=True)
class Extractor:
    """Measures on `jobs` threads, by default one for each core."""

    jobs: int | None = None
    progress: Progress | None = None

    def frame(self, inputs: Inputs, like: Conditions, **changes: str | bool | None) -> pd.DataFrame:
        """Extract with the options of `like`, but for `changes`."""
        options = {**vars(like.settings or Settings()), **like.rows, **changes}
        return extract_corpus(inputs, jobs=self.jobs, progress=self.progress, **options)

    def with_transitions(self, table: FeatureTable, files: pd.Series) -> FeatureTable:
        """Add the CNN's input for the rows of `files`, with the settings of the table."""
        settings = table.extraction.settings or Settings()
        parts = table.frame.reindex(columns=["start_s", "start", "end_s", "end", "channel"])
        parts = parts.apply(pd.to_numeric, errors="coerce").astype(float)
        starts = parts["start_s"].fillna(parts["start"]).fillna(0)
        ends, channels = parts["end_s"].fillna(parts["end"]), parts["channel"]

        def spectrograms(row: int) -> np.ndarray:
            channel = settings.channel if np.isnan(channels[row]) else int(channels[row])
            options = vars(replace(settings, channel=channel))
            end = None if np.isnan(ends[row]) else ends[row]
            found = transition_spectrograms(files[row], start=starts[row], end=end, **options)
            return found.spectrograms

        rows = files.index[~table.failed()[files.index]]
        with ThreadPoolExecutor(job_count(self.jobs)) as pool:
            stacks = dict(zip(rows, pool.map(spectrograms, rows), strict=True))
        return replace(table, transitions=pd.Series(stacks, dtype=object))
