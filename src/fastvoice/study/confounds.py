"""How well the target is predicted by things that are not the voice."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.stats import rankdata

from fastvoice.models.correlation import SIGNIFICANCE
from fastvoice.models.ridge import solve_ridge
from fastvoice.models.rows import Floats, Scaler, group_means
from fastvoice.study import metrics
from fastvoice.study.cohort import Cohort
from fastvoice.study.folds import Trial
from fastvoice.study.outcome import ConfoundCheck, Figures

SHUFFLES = 4999
FEWEST_SPEAKERS = 6
_MOST_LEVELS = 200


@dataclass(frozen=True)
class Suspect:
    """Per visit: quantities that may rise with the target, and groups that may differ in it."""

    quantities: pd.DataFrame
    groups: pd.DataFrame

    def columns(self) -> Floats:
        return np.column_stack([self.quantities.rank(pct=True), self.groups]).astype(float)


def suspects(cohort: Cohort) -> dict[str, Suspect]:
    frame, visit = cohort.table.frame, cohort.visit
    nothing = cohort.visits[[]]

    def numeric(*names: str) -> pd.DataFrame:
        return frame.reindex(columns=names).apply(pd.to_numeric, errors="coerce").astype(float)

    def shares(cells: pd.Series) -> pd.DataFrame:
        # A level that one speaker has alone says nothing about any other speaker.
        speakers = cohort.X["speaker"].groupby(cells).nunique().nlargest(_MOST_LEVELS)
        levels = pd.get_dummies(cells.where(cells.isin(speakers.index[speakers > 1])), dtype=float)
        return levels.where(cells.notna(), axis=0).groupby(visit).mean()

    # Tasks differ in length, so each is compared with itself.
    seconds = numeric("duration_s")["duration_s"]
    by_task = seconds.groupby([visit, cohort.X["task"]]).mean().unstack()
    relative = seconds.groupby(cohort.X["task"]).rank(pct=True).groupby(visit).mean()
    durations = pd.concat([relative, by_task], axis=1) if len(cohort.tasks) > 1 else by_task
    background = [name for name in frame if name.startswith("background_")]
    rate, days = numeric("sample_rate"), cohort.table.dates()
    sex = cohort.X["sex"]
    return {
        "age": Suspect(cohort.visits[["age"]], nothing),
        "sex": Suspect(nothing, shares(sex.mask(sex == ""))),
        "sample_rate": Suspect(rate.groupby(visit).mean(), shares(rate["sample_rate"])),
        "duration": Suspect(durations, nothing),
        "date": Suspect(days.rank().groupby(visit).mean().to_frame(), shares(days)),
        "background": Suspect(numeric(*background).groupby(visit).mean(), nothing),
    }


def demographics(cohort: Cohort, sexes: list[str]) -> Floats:
    """Give age and an indicator of each sex, per visit, with NaN where unknown."""
    sex = cohort.visits["sex"]
    indicators = [(sex == one).where(sex != "").astype(float) for one in sexes]
    return np.column_stack([cohort.visits["age"].astype(float), *indicators])


def predict_from(trial: Trial, train: Floats, test: Floats, classes: int) -> tuple[Floats, Floats]:
    """Predict the target from other columns by ridge, as its training mean and an effect."""
    target = np.eye(classes)[trial.train.y] if classes else trial.train.y[:, None]
    offsets, effects = [], []
    for fold in trial.folds:
        weight, y = trial.train.weight[fold.train], target[fold.train]
        if classes:
            weight = weight / (y @ (weight @ y)) * weight.sum() / classes
        scaler = Scaler.of(train[fold.train])
        slopes, intercepts = solve_ridge(scaler(train[fold.train]), y, weight, train.shape[1])
        predicted = scaler(test[fold.test]) @ slopes + intercepts
        offsets.append(np.broadcast_to(np.average(y, axis=0, weights=weight), predicted.shape))
        effects.append((predicted - offsets[-1]).round(12))
    offset, effect = trial.gather(offsets), trial.gather(effects)
    return (offset, effect) if classes else (offset[..., 0], effect[..., 0])


def check_confounds(trials: list[Trial], classes: int) -> list[ConfoundCheck]:
    """Test every suspect in each trial's cohort, with Holm's correction over all the tests."""
    checks = [
        {"name": name, "table": trial.train.table.name, **_check(trial, suspect, classes)}
        for trial in trials
        for name, suspect in suspects(trial.train).items()
    ]
    tested = sorted((check for check in checks if "p" in check), key=lambda check: check["p"])
    adjusted = np.array([check["p"] for check in tested]) * np.arange(len(tested), 0, -1)
    for check, p in zip(tested, np.maximum.accumulate(adjusted).clip(max=1), strict=True):
        check |= {"p_holm": float(p), "status": "found" if p < SIGNIFICANCE else "not found"}
    return cast(list[ConfoundCheck], checks)


def _check(trial: Trial, suspect: Suspect, classes: int) -> Figures:
    cohort = trial.train
    quantities, groups = (
        group_means(part.to_numpy(float, na_value=np.nan), cohort.speaker)
        for part in (suspect.quantities, suspect.groups)
    )
    known = ~np.isnan(np.column_stack([quantities, groups])).all(axis=1)
    if known.sum() < FEWEST_SPEAKERS:
        reason = "too few speakers have a value" if known.any() else "the table has no values"
        return {"status": "not assessable", "reason": reason}
    target = group_means(np.eye(classes)[cohort.y] if classes else cohort.y, cohort.speaker)[known]
    if not np.ptp(target, axis=0).any():
        return {"status": "not assessable", "reason": "only one class or score has values"}
    spaces = _spaces(quantities[known], groups[known])
    if not spaces:
        return {"status": "constant", "reason": "the same for every speaker"}

    target = target if classes else rankdata(target)[:, None]
    check = {"p": _permutation_p(spaces, target, trial.validation.seed), "speakers": known.sum()}
    if trial.folds:
        _, effect = predict_from(trial, suspect.columns(), suspect.columns(), classes)
        if classes:
            alone = {"auc": metrics.auc(trial.truth, effect, trial.comparable(), trial.weights)}
        else:
            alone = {"spearman": metrics.spearman(trial.truth, effect, trial.weights)}
        check |= metrics.summarise(alone)
    return check


def _spaces(quantities: Floats, groups: Floats) -> list[Floats]:
    """Give orthonormal bases: one per ranked quantity, one for them all, one for the groups."""
    ranked = pd.DataFrame(quantities).rank().to_numpy()
    blocks = [ranked[:, [k]] for k in range(ranked.shape[1])] + [groups]
    if 1 < ranked.shape[1] < len(ranked) / 3:
        blocks.append(ranked)
    standardised = (Scaler.of(block)(block) for block in blocks)
    return [orth(block, rcond=1e-9) for block in standardised if block.any()]


def _permutation_p(spaces: list[Floats], target: Floats, seed: int) -> float:
    """Test whether any space explains more of the target than it does of a shuffled one."""
    order = np.tile(np.arange(len(target)), (SHUFFLES + 1, 1))
    order[1:] = np.random.default_rng(seed).permuted(order[1:], axis=1)
    explained = np.zeros((len(spaces), len(order)))
    for column in (target - target.mean(axis=0)).T:
        shuffled = column[order]
        explained += [((shuffled @ space) ** 2).sum(axis=1) for space in spaces]
    # Roots are nearly normal whatever a space's size, so their z-scores can be compared.
    strength = Scaler.of(np.sqrt(explained.T))
    strongest = ((np.sqrt(explained.T) - strength.mean) * strength.gain).max(axis=1)
    return float(np.mean(strongest >= strongest[0] - 1e-9))


def describe_confound(check: ConfoundCheck) -> str:
    """Put a finding in a few words."""
    merits = {"AUC": check.get("auc"), "Spearman": check.get("spearman")}
    alone = [f"{name} {value:.2f} alone, " for name, value in merits.items() if value]
    return f"{check['name']} in {check['table']} ({''.join(alone)}p = {check['p_holm']:.2g})"
