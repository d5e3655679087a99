"""What a study gives."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from fastvoice.models.file import Model

FORMAT, FORMAT_VERSION = "fastvoice-study", 1

# Figures by name, each beside its `<name>_interval`, and what says whose they are.
Figures: TypeAlias = dict[str, Any]


class ConfoundCheck(TypedDict):
    """The test of one suspect in one table."""

    name: str
    table: str
    status: Literal["found", "not found", "constant", "not assessable"]
    reason: NotRequired[str]  # Why it was not tested.
    speakers: NotRequired[int]
    p: NotRequired[float]
    p_holm: NotRequired[float]
    auc: NotRequired[float]  # Or `spearman`: of a model that sees the suspect alone.
    auc_interval: NotRequired[list[float]]
    spearman: NotRequired[float]
    spearman_interval: NotRequired[list[float]]


class Section(TypedDict):
    """The figures of one way of validating."""

    validation: str
    headline: Figures
    setups: list[Figures]
    sex_and_age_alone: Figures | None


class Data(TypedDict):
    """What was used of a table."""

    name: str
    speakers: int
    visits: int
    rows: int
    rows_left_out: dict[str, int]
    tasks: list[str]
    band_hz: list[float] | None
    settings: dict[str, object] | None
    revisions: dict[str, int]


class FeatureChoice(TypedDict):
    used: list[str]
    left_out: dict[str, list[str]]  # By reason.


class CorrelationSummary(TypedDict):
    """How many correlations there are, and the rows of the strongest."""

    tests: int
    significant: int
    discoveries: int
    overall: list[Figures]
    per_task: list[Figures]


class DifferenceSummary(TypedDict):
    """How many differences between classes there are, and the rows of the strongest."""

    tests: int
    significant: int
    discoveries: int
    adjusted_discoveries: int | None
    strongest: list[Figures]


class Retest(TypedDict):
    """The change between two takes of one day that 95% of held-out speakers stayed within."""

    change: float
    speakers: int


class Results(TypedDict):
    """What `results.json` holds."""

    format: str
    format_version: int
    fastvoice_version: str
    study: Literal["severity", "classification"]
    target: str
    simulated: bool
    verdict: str
    methods: str
    headline: Figures
    confounds: list[ConfoundCheck]
    confound_checks: list[ConfoundCheck] | None
    notes: list[str]
    seed: int
    data: dict[str, Data]
    features: FeatureChoice
    within: Section
    across: Section | None
    per_task: dict[str, Figures]
    per_set: dict[str, Figures]
    retest: Retest | None
    # Of a severity study:
    selected_tasks: NotRequired[list[str]]
    task_selection: NotRequired[dict[str, float]]
    correlations: NotRequired[CorrelationSummary]
    # Of a classification:
    classes: NotRequired[list[str]]
    positive: NotRequired[str | None]
    cuts: NotRequired[list[float]]
    parameters: NotRequired[dict[str, float]]
    differences: NotRequired[DifferenceSummary]
    across_enhanced: NotRequired[Section | None]


@dataclass(frozen=True)
class Study:
    """The outcome of `severity` or `classify`.

    Attributes
    ----------
    results : dict
        The figures, as `results.json` holds them. Errors are in the target's unit.
    predictions : DataFrame
        The held-out prediction for each visit of each speaker.
    model : Model
        The headline model, trained on all training speakers.
    correlations : DataFrame, optional
        For severity, every feature's correlation with the score.
    points : DataFrame, optional
        For severity, the values behind the strongest correlations, for plotting.
    differences : DataFrame, optional
        For classes, how every feature differs between them in each task.

    Examples
    --------
    >>> from fastvoice.study import severity
    >>> table = pd.DataFrame({"speaker": range(20), "rpde": np.linspace(0.3, 0.7, 20)})
    >>> study = severity(table.assign(updrs=range(20)), "updrs")
    >>> len(study.predictions), study.correlations["spearman"].round(2).tolist()
    (20, [1.0])
    """

    results: Results
    predictions: pd.DataFrame
    model: Model
    correlations: pd.DataFrame | None = None
    points: pd.DataFrame | None = None
    differences: pd.DataFrame | None = None


def plain(value: object) -> object:
    """Turn nested results into what strict JSON can hold: an undefined number becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
