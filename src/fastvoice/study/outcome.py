"""What a study gives."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from fastvoice.models.file import Model

FORMAT, FORMAT_VERSION = "fastvoice-study", 1


@dataclass(frozen=True)
class Study:
    """The outcome of `severity` or `classify`.

    Attributes
    ----------
    results : the figures, as `results.json` holds them
    predictions : the held-out prediction for each visit of each speaker
    model : the headline model, trained on all training speakers
    correlations : for severity, every feature's correlation with the score
    points : for severity, the values behind the strongest correlations, for plotting
    """

    results: dict[str, Any]
    predictions: pd.DataFrame
    model: Model
    correlations: pd.DataFrame | None = None
    points: pd.DataFrame | None = None


def plain(value: Any) -> Any:
    """Turn nested results into what strict JSON can hold: an undefined number becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
