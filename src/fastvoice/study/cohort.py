"""A table made ready for a model: usable rows, grouped into visits of speakers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from fastvoice.models.conditions import Conditions
from fastvoice.models.rows import KEYS, Floats, Indices, Mask, equal_shares, first_rows
from fastvoice.study.columns import Names, Sets, as_names
from fastvoice.study.table import FeatureTable


@dataclass(frozen=True)
class Cohort:
    """Usable rows, and the visits that they belong to.

    A visit is a speaker's rows of one occasion with one value of the target. Visits and speakers
    are numbered in order of appearance.

    Attributes
    ----------
    table : the usable rows, with all their columns
    X : their features, with the key columns that estimators read
    visits : per visit, its speaker's name, its own name, date, sex and age
    visit : per row, its visit
    speaker, y : per visit, its speaker and its target
    left_out : how many rows were not usable, by reason
    conditions : what measured its features, and its band
    """

    table: FeatureTable
    X: pd.DataFrame
    visits: pd.DataFrame
    visit: Indices
    speaker: Indices
    y: np.ndarray
    left_out: dict[str, int]
    conditions: Conditions

    @classmethod
    def of(
        cls,
        table: FeatureTable,
        target: Floats,
        features: pd.DataFrame,
        sets: Sets,
        tasks: Names | None = None,
        trained_on: Conditions | None = None,
    ) -> Self:
        """Keep the rows that have a speaker, a value of `target` and some feature.

        Rows for a model `trained_on` some conditions must also meet them.
        """
        table.find("speaker")
        task = table.text("task")
        unusable = {
            "extraction failed": table.failed(),
            "no speaker": table.text("speaker") == "",
            "no value of the target": np.isnan(target),
            "another task": ~task.isin(as_names(tasks)) if tasks is not None else False,
            "no feature has a value": features.isna().all(axis=1) & (features.shape[1] > 0),
        }
        keep, left_out = np.ones(len(task), bool), {}
        for reason, rows in unusable.items():
            if count := int((keep & rows).sum()):
                left_out[reason], keep = count, keep & ~np.asarray(rows)
        if trained_on and keep.any():
            theirs = replace(table, frame=table.frame[keep]).conditions(features[keep], sets)
            trained_on.check(theirs, "the training data", table.name)
            if (narrower := keep & trained_on.narrower_rows(table.frame)).any():
                left_out["narrower band than the model's"] = int(narrower.sum())
                keep &= ~narrower
        if not keep.any():
            causes = "; ".join(f"{reason}: {count}" for reason, count in left_out.items())
            first = next(filter(None, table.text("message")), None)
            raise ValueError(
                f"{table.name} has no usable row ({causes or 'it is empty'})"
                + (f"; its first message is: {first}" if first else "")
            )

        table, target = replace(table, frame=table.frame[keep]), target[keep]
        speakers = table.text("speaker")
        sex = table.text("sex")
        facts = pd.DataFrame(
            {
                "speaker": speakers,
                "visit": table.visit_names(),
                "date": table.dates(),
                "sex": sex.mask(sex == "").groupby(speakers).transform("first").fillna(""),
                "age": pd.to_numeric(table.text("age"), errors="coerce"),
            }
        )
        visit = facts.groupby(["speaker", "visit", target], sort=False).ngroup().to_numpy()
        visits = facts.groupby(visit).first()
        speaker = pd.factorize(visits["speaker"])[0]
        X = pd.concat([facts[["speaker", "sex"]], features[keep]], axis=1)
        X = X.assign(visit=visit.astype(str), task=task[keep])
        y = target[first_rows(visit)]
        conditions = table.conditions(features[keep], sets)
        return cls(table, X, visits, visit, speaker, y, left_out, conditions)

    def only(self, rows: Mask) -> Self:
        """Keep some rows, and number their visits and speakers anew."""
        visit, kept = pd.factorize(self.visit[rows])
        return replace(
            self,
            table=replace(self.table, frame=self.table.frame[rows]),
            X=self.X[rows].assign(visit=visit.astype(str)),
            visits=self.visits.iloc[kept].reset_index(drop=True),
            visit=visit,
            speaker=pd.factorize(self.speaker[kept])[0],
            y=self.y[kept],
        )

    def with_features(self, names: Sequence[str]) -> Self:
        return replace(self, X=self.X[[*KEYS, *names]])

    @cached_property
    def features(self) -> list[str]:
        return [name for name in self.X.columns if name not in KEYS]

    @cached_property
    def tasks(self) -> list[str]:
        return sorted(set(self.X["task"]) - {""})

    @cached_property
    def sexes(self) -> list[str]:
        return sorted(set(self.visits["sex"]) - {""})

    @property
    def n_speakers(self) -> int:
        return int(self.speaker.max()) + 1

    @cached_property
    def weight(self) -> Floats:
        """Per visit: each speaker counts once, however many visits they have."""
        return equal_shares(self.speaker)

    def rows(self, visits: Indices) -> Indices:
        return np.flatnonzero(np.isin(self.visit, visits))

    def examples(self, visits: Indices) -> tuple[pd.DataFrame, np.ndarray]:
        """Give the rows of some visits, as an estimator takes them."""
        rows = self.rows(visits)
        return self.X.iloc[rows], self.y[self.visit[rows]]
