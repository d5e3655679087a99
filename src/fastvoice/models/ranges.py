"""The values that a model was trained on, against which new rows are judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastvoice.models.rows import Floats, Indices, Names, Scaler, rows_by, widely_known

_USUAL_Z = 2.5  # Where the extremes of a few dozen speakers lie.
_NARROWEST = 0.05  # Of a range's middle. A column that hardly varied does not make all else far.


@dataclass(frozen=True)
class Ranges:
    """Per task, each feature's lowest and highest value; NaN where few speakers had one.

    The task "" holds those of all rows, and stands for any that is unknown.
    """

    limits: Mapping[str, Floats]

    @classmethod
    def of(cls, values: Floats, task: Names, speaker: Indices) -> Self:
        limits = {}
        for name, rows in (rows_by(task) | {"": np.arange(len(task))}).items():
            extremes = [np.fmin.reduce(values[rows]), np.fmax.reduce(values[rows])]
            limits[name] = np.where(widely_known(values[rows], speaker[rows]), extremes, np.nan)
        return cls(limits)

    @classmethod
    def around(cls, scalers: Mapping[str, Scaler]) -> Self:
        """Estimate them from means and SDs, which is all that a model of version 1 holds."""
        limits = {}
        for task, scaler in scalers.items():
            reach = _USUAL_Z / np.where(scaler.gain > 0, scaler.gain, np.nan)
            limits[task] = np.stack([scaler.mean - reach, scaler.mean + reach])
        return cls(limits)

    def of_rows(self, task: Names) -> tuple[Floats, Floats]:
        """Give the lowest and the highest values that apply to each row."""
        limits = np.array([self.limits.get(name, self.limits[""]) for name in task])
        return limits[:, 0], limits[:, 1]

    def excess(self, values: Floats, task: Names) -> Floats:
        """Measure how far each value lies outside its range, in widths of that range."""
        low, high = self.of_rows(task)
        width = np.maximum(high - low, _NARROWEST * np.abs(high + low) / 2)
        beyond = np.maximum(low - values, values - high).clip(min=0)
        return beyond / np.where(width > 0, width, np.nan)
