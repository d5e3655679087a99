"""Turning a column into classes: by its labels, or by cutting a score."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from fastvoice.errors import unknown_name
from fastvoice.models.rows import Floats
from fastvoice.study.columns import as_names
from fastvoice.study.table import FeatureTable, listing

MOST_CLASSES = 6
_NEGATIVE = {"0", "false", "no", "negative", "neg", "hc", "control", "controls", "ctrl"}
_NEGATIVE |= {"healthy", "healthy control", "normal", "typical"}
_POSITIVE = {"pd", "pwp", "patient", "patients", "parkinson", "parkinson's", "case"}


@dataclass(frozen=True)
class Classes:
    """The class names, the positive one last, and how to find them in a column."""

    target: str
    names: tuple[str, ...]
    cuts: tuple[float, ...] = ()
    only: bool = False  # Other labels are left out, rather than refused.
    controls: tuple[str, str] | None = None  # The column and label of the first stage's unscored.

    @classmethod
    def of(
        cls,
        table: FeatureTable,
        target: str,
        *,
        positive: str | None = None,
        keep: str | Iterable[str] | None = None,
        cuts: str | Iterable[float] | None = None,
        controls: str | None = None,
    ) -> Self:
        target = table.find(target)
        if controls is not None and cuts is None:
            raise ValueError("controls go into the first stage of a score, so give its cuts too")
        if cuts is not None:
            if positive is not None or keep is not None:
                raise ValueError("cuts make their own classes, so leave out positive and classes")
            edges = _edges(table, target, cuts)
            between = (f"over {low:g} to {high:g}" for low, high in pairwise(edges))
            stages = (f"up to {edges[0]:g}", *between, f"over {edges[-1]:g}")
            return cls(target, stages, edges, controls=_controls(table, controls))

        spellings = table.text(target).value_counts().index
        labels = {label.casefold(): label for label in reversed(spellings) if label}

        if not labels:
            raise ValueError(f"{table.name} has no value of {target}")

        def find(label: object) -> str:
            if (key := str(label).strip().casefold()) not in labels:
                raise unknown_name(f"class of {target}", label, sorted(labels.values()))
            return labels[key]

        names = sorted(labels.values() if keep is None else set(map(find, as_names(keep))))
        if not 2 <= len(names) <= MOST_CLASSES:
            raise ValueError(
                f"{target} has {len(names)} classes in {table.name} ({listing(names)}), and a "
                f"study takes 2 to {MOST_CLASSES}; cut a score into stages with --cuts 0,1 or "
                "--cuts tertiles, or choose labels with --classes"
            )
        names.sort(key=_illness)
        if len(names) == 2 and positive is None and _illness(names[0]) == _illness(names[1]):
            raise ValueError(
                f"nothing says which class of {target} is the positive one, {names[0]} or "
                f"{names[1]}: name it with --positive"
            )
        if positive is not None:
            if len(names) > 2 or find(positive) not in names:
                raise ValueError(
                    f"the positive class must be one of exactly two, and these are "
                    f"{listing(names)}; choose two with --classes"
                )
            names.sort(key=find(positive).__eq__)
        return cls(target, tuple(names), only=keep is not None)

    def read(self, table: FeatureTable) -> Floats:
        """Give each row's class number, NaN where it has none."""
        if self.cuts:
            scores = table.numbers(self.target)
            unscored = np.full(len(scores), np.nan)
            if self.controls:
                column, label = self.controls
                unscored[table.text(column).str.casefold() == label] = 0
            return np.where(np.isnan(scores), unscored, np.searchsorted(self.cuts, scores))
        labels = table.text(table.find(self.target))
        numbers = labels.str.casefold().map({n.casefold(): k for k, n in enumerate(self.names)})
        if not self.only and (other := sorted(set(labels[numbers.isna()]) - {""})):
            raise ValueError(
                f"{table.name} has the classes {listing(other)}, but training has only "
                f"{listing(self.names)}; rename them, or leave them out with --classes"
            )
        return numbers.to_numpy(float)


def _illness(label: str) -> int:
    return (label.casefold() in _POSITIVE) - (label.casefold() in _NEGATIVE)


def _controls(table: FeatureTable, controls: str | None) -> tuple[str, str] | None:
    if controls is None:
        return None
    column, equals, label = (part.strip() for part in controls.partition("="))
    if not equals:
        raise ValueError(f"controls={controls!r} must be a column and its label, such as label=HC")
    labels = set(table.text(column := table.find(column))) - {""}
    if label.casefold() not in map(str.casefold, labels):
        raise unknown_name(f"value of {column}", label, sorted(labels))
    return column, label.casefold()


def _edges(table: FeatureTable, target: str, cuts: str | Iterable[float]) -> tuple[float, ...]:
    if isinstance(cuts, str) and cuts == "tertiles":
        scores = pd.Series(table.numbers(target)).groupby(table.text("speaker").to_numpy()).mean()
        if not scores.count():
            raise ValueError(f"{table.name} has no value of {target}")
        return tuple(float(f"{edge:.4g}") for edge in scores.quantile([1 / 3, 2 / 3]))
    edges = pd.to_numeric(pd.Series(as_names(cuts)), errors="coerce").to_numpy(float)
    if not (0 < len(edges) < MOST_CLASSES and np.isfinite(edges).all() and all(np.diff(edges) > 0)):
        raise ValueError(
            f"cuts={cuts!r} must be 'tertiles', or 1 to {MOST_CLASSES - 1} rising numbers, each "
            "the top of a class, such as 0,1"
        )
    return tuple(map(float, edges))
