"""Applying a saved model to recordings or to a table."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fastvoice.corpus.api import Progress
from fastvoice.corpus.inputs import Inputs, is_manifest, named_inputs
from fastvoice.features.catalogue import catalogue
from fastvoice.models.conditions import Conditions
from fastvoice.models.file import Model
from fastvoice.settings import Settings
from fastvoice.study import FeatureTable, predict_table
from fastvoice.study.columns import sets_holding
from fastvoice.study.table import listing
from fastvoice.tables import recordings_root
from fastvoice.workflows.recordings import Extractor, recording_files


def predict(
    model: Model | str | os.PathLike[str],
    inputs: Inputs,
    *,
    task: str | None = None,
    pattern: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Predict each visit of each speaker, as `fastvoice.study.predict_table` describes.

    Parameters
    ----------
    model : a model, its file, or the folder of its study
    inputs : one table of features, or else recordings as `extract_corpus` takes them, which are
        measured with the model's own settings
    task : the task of the recordings that name none
    pattern, jobs, progress : as `extract_corpus` takes them
    """
    model = model if isinstance(model, Model) else Model.load(model)
    named, extractor = named_inputs(inputs), Extractor(jobs, progress)
    listed = [one for one in named if not isinstance(one, str) or _is_table(one)]
    tables = [table for table in map(FeatureTable.of, listed) if _is_measured(table, model)]
    if tables and len(named) > 1:
        raise ValueError(
            f"{tables[0].name} holds features, and such a table must be the only input"
        )
    if tables:
        table = tables[0]
    else:
        measured = extractor.frame(named, _extraction(model), pattern=pattern)
        table = FeatureTable.of(measured, "the input")
    if not model.features:
        root = recordings_root(listed[0] if tables else measured)
        table = extractor.with_transitions(table, recording_files(table, root))
    return predict_table(model, table, task=task)


def _is_table(path: str) -> bool:
    return is_manifest(path) and Path(path).is_file()


def _is_measured(table: FeatureTable, model: Model) -> bool:
    columns = table.frame.columns
    is_ours = table.extraction.settings is not None or columns.isin(model.features).any()
    return "path" not in columns or bool(is_ours)


def _extraction(model: Model) -> Conditions:
    if model.conditions.settings:
        return model.conditions
    if foreign := [name for name in model.features if name not in catalogue()]:
        raise ValueError(
            f"the model reads features that fastvoice does not measure ({listing(foreign)}), so "
            "it needs a table of them rather than recordings"
        )
    warnings.warn(
        "the model's table did not record its settings, so the defaults are used", stacklevel=3
    )
    return replace(
        model.conditions, settings=Settings.of(features=sets_holding(model.features) or None)
    )
