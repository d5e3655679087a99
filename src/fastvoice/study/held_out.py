"""Held-out predictions of a score, set against the truth."""

import numpy as np
import pandas as pd

from fastvoice.models.ensemble import MIN_SPEAKERS
from fastvoice.models.file import RANGES
from fastvoice.models.rows import Floats, equal_shares
from fastvoice.study import metrics
from fastvoice.study.confounds import beyond_sex_and_age, sex_and_age
from fastvoice.study.folds import Trial
from fastvoice.study.outcome import Figures, Section
from fastvoice.study.results import prediction_rows
from fastvoice.study.setups import Guess, Variant
from fastvoice.study.table import listing

RANGE_COVERAGE = 0.9


def ensemble_sample(trial: Trial) -> metrics.Sample:
    """Describe the tested visits, for an ensemble that learns from each task's features."""
    return trial.sample(len(trial.train.features) * max(len(trial.train.tasks), 1))


def training_means(trial: Trial) -> Floats:
    """Give each tested visit the baseline: the mean score of its fold's training speakers."""
    y, weight = trial.train.y, trial.train.weight
    return trial.gather(
        [np.full(len(f.test), np.average(y[f.train], weights=weight[f.train])) for f in trial.folds]
    )


def judged(sample: metrics.Sample, offset: Floats, effect: Floats, baseline: Floats) -> Figures:
    figures = metrics.score_figures(sample, metrics.Scores(offset + effect, effect, baseline))
    beats = figures["rmse_gain_interval"][0] > 0 and figures["spearman_interval"][0] > 0
    return figures | {"beats_baseline": bool(beats), "speakers": sample.speakers}


class HeldOutScores:
    """A trial's held-out predictions, set against the truth."""

    def __init__(self, trial: Trial, folds: list[dict[Variant, Guess]], headline: Variant) -> None:
        self.trial, self.headline = trial, headline
        self.visits = {key: trial.gather([f[key].visits for f in folds]) for key in folds[0]}
        self.rows = {k: trial.gather([f[k].rows for f in folds], per_row=True) for k in folds[0]}
        self.mean, self.sample = training_means(trial), ensemble_sample(trial)
        self.visit_of_row = np.searchsorted(
            trial.tested, trial.test.visit[trial.test.rows(trial.tested)]
        )

    def section(self) -> Section:
        trial = self.trial
        setups = [self._setup(variant) for variant in self.visits]
        figures = setups[list(self.visits).index(self.headline)]["per_speaker"]
        headline, alone = figures | self.headline._asdict(), None
        if facts := sex_and_age(trial, 0):
            sample = trial.sample(facts.covariates.shape[1])
            alone = judged(sample, facts.offset, facts.effect, self.mean) | {"known": facts.known}
            truths, effect = trial.truth[:, None], self.visits[self.headline][..., 1:2]
            headline |= beyond_sex_and_age(self.sample, truths, effect, facts.covariates)
        return {
            "validation": trial.description,
            "headline": headline,
            "setups": setups,
            "sex_and_age_alone": alone,
        }

    def _setup(self, variant: Variant) -> Figures:
        trial = self.trial
        offset, effect, fell_back = np.moveaxis(self.visits[variant], 2, 0)
        # A model that is told the sex has to beat the mean of that sex.
        baseline = offset if "sex" in variant.setup else self.mean
        sex = trial.test.visits["sex"].to_numpy()[trial.tested]
        scores = metrics.Scores(offset + effect, effect, baseline)
        per_sex = {
            one: metrics.plain_score_figures(trial.truth, scores, self.sample.weight * (sex == one))
            for one in trial.test.sexes
            if len(trial.test.sexes) > 1 and (sex == one).sum() > 2
        }
        per_row = []
        for rows, base in zip(self.rows[variant], baseline, strict=True):
            row_offset, row_effect, counted = rows.T[:, None]
            scores = metrics.Scores(
                row_offset + row_effect, row_effect, base[None, self.visit_of_row]
            )
            truth = trial.truth[self.visit_of_row]
            per_row.append(metrics.plain_score_figures(truth, scores, counted[0]))
        return variant._asdict() | {
            "per_speaker": judged(self.sample, offset, effect, baseline),
            "per_utterance": {k: np.mean([one[k] for one in per_row]) for k in per_row[0]},
            "per_sex": per_sex,
            "fell_back": fell_back.mean(),
        }

    def notes(self) -> list[str]:
        cohort, notes = self.trial.test, []
        if unseen := sorted(set(cohort.tasks) - set(self.trial.train.tasks)):
            notes.append(f"Tasks of {cohort.table.name} unseen in training: {listing(unseen)}.")
        speakers = cohort.X.groupby("task")["speaker"].nunique().drop("", errors="ignore")
        tiny = speakers.index[speakers < MIN_SPEAKERS]
        if cohort is self.trial.train and len(speakers) > 1 and len(tiny):
            notes.append(
                f"Tasks with under {MIN_SPEAKERS} speakers get no regressor of their own, and "
                f"count only for a speaker who has no other: {listing(tiny)}."
            )
        for (regressor, setup, tasks), visits in self.visits.items():
            if (regressor, tasks) == (self.headline.regressor, "all") and visits[..., 2].any():
                notes.append(
                    f"Per {setup.replace('_', ' and ')}, {visits[..., 2].mean():.0%} of the "
                    f"predictions for {cohort.table.name} fall back on a wider group: their own "
                    "is unknown, or has too few training speakers."
                )
        return notes

    def errors(self) -> dict[str, float]:
        """Give the error ranges that `Model.errors` describes."""
        trial = self.trial

        def quantile(parts: Floats, truth: Floats, weight: Floats) -> float:
            error = np.abs(parts[..., 0] + parts[..., 1] - truth)
            weight = np.broadcast_to(weight, error.shape)
            return float(np.quantile(error, RANGE_COVERAGE, weights=weight, method="inverted_cdf"))

        truth = trial.truth[self.visit_of_row]
        weight = equal_shares(trial.test.speaker[trial.tested][self.visit_of_row])
        rows = self.rows[self.headline]
        pooled = self.rows[Variant(self.headline.regressor, "pooled", "all")]
        quantiles = [
            quantile(self.visits[self.headline], trial.truth, self.sample.weight),
            quantile(rows, truth, weight * rows[..., 2]),
            quantile(pooled, truth, weight),
        ]
        return dict(zip(RANGES, map(float, np.maximum.accumulate(quantiles)), strict=True))

    def predictions(self) -> pd.DataFrame:
        main = {
            f"predicted_{setup}_{tasks}": visits[..., :2].sum(axis=2).mean(axis=0)
            for (regressor, setup, tasks), visits in self.visits.items()
            if regressor == self.headline.regressor
        }
        return prediction_rows(
            self.trial,
            "within" if self.trial.test is self.trial.train else "across",
            actual=self.trial.truth,
            predicted=main.pop(f"predicted_{self.headline.setup}_{self.headline.tasks}"),
            baseline=self.mean.mean(axis=0),
            **main,
        )
