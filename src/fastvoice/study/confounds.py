"""How well the target is predicted by things that are not the voice."""

from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.stats import rankdata
from sklearn.utils import gen_batches

from fastvoice.models.correlation import SIGNIFICANCE
from fastvoice.models.ridge import solve_ridge
from fastvoice.models.rows import Floats, Scaler, group_means
from fastvoice.study import intervals, metrics
from fastvoice.study.folds import Trial
from fastvoice.study.outcome import ConfoundCheck, Figures
from fastvoice.study.suspects import SEX_AND_AGE, Suspect, demographics

SHUFFLES = 4999
FEWEST_SPEAKERS = 6
_CELLS_AT_ONCE = 2_000_000


class Demographics(NamedTuple):
    """Sex and age as a model, which the voice has to add to."""

    offset: Floats
    effect: Floats
    covariates: Floats  # Of the tested visits.
    known: str  # "sex", "age" or "sex and age".


def sex_and_age(trial: Trial, classes: int) -> Demographics | None:
    """Predict the target from sex and age, if both sides of the trial vary in them."""
    known, theirs = (demographics(one, trial.train.sexes) for one in (trial.train, trial.test))
    varies = (Scaler.of(known).gain > 0) & (Scaler.of(theirs).gain > 0)
    names = [name for name, used in (("sex", varies[1:]), ("age", varies[:1])) if used.any()]
    if not names:
        return None
    offset, effect = predict_from(trial, known, theirs, classes)
    return Demographics(offset, effect, theirs[trial.tested], " and ".join(names))


def beyond_sex_and_age(
    sample: metrics.Sample, truths: Floats, predictions: Floats, covariates: Floats
) -> Figures:
    correlation, interval = metrics.partial_spearman(sample, truths, predictions, covariates)
    return {
        "spearman_beyond_sex_and_age": correlation,
        "spearman_beyond_sex_and_age_interval": interval,
        "adds_to_sex_and_age": interval[0] > 0,
    }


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


def check_confounds(
    tables: list[tuple[Trial, dict[str, Suspect]]], classes: int
) -> list[ConfoundCheck]:
    """Test every suspect in each trial's cohort, with Holm's correction over all the tests."""
    checks = [check for trial, suspects in tables for check in _checks(trial, suspects, classes)]
    tested = sorted((check for check in checks if "p" in check), key=lambda check: check["p"])
    adjusted = np.array([check["p"] for check in tested]) * np.arange(len(tested), 0, -1)
    for check, p in zip(tested, np.maximum.accumulate(adjusted).clip(max=1), strict=True):
        check |= {"p_holm": float(p), "status": "found" if p < SIGNIFICANCE else "not found"}
    return cast(list[ConfoundCheck], checks)


def found_among(checks: list[ConfoundCheck] | None) -> list[ConfoundCheck]:
    """Give the findings. Sex and age together are none where either is one alone."""
    found = [check for check in checks or () if check["status"] == "found"]
    explained = {check["table"] for check in found if check["name"] in ("sex", "age")}
    return [c for c in found if c["name"] != SEX_AND_AGE or c["table"] not in explained]


def _checks(trial: Trial, suspects: dict[str, Suspect], classes: int) -> list[Figures]:
    cohort = trial.train
    target = group_means(np.eye(classes)[cohort.y] if classes else cohort.y, cohort.speaker)
    target = target if classes else rankdata(target)[:, None]
    checks, spaces = {}, {}
    for name, suspect in suspects.items():
        quantities, groups = (
            group_means(part.to_numpy(float, na_value=np.nan), cohort.speaker)
            for part in (suspect.quantities, suspect.groups)
        )
        known = ~np.isnan(np.column_stack([quantities, groups])).all(axis=1)
        check: Figures = {"status": "not assessable"}
        if known.sum() < FEWEST_SPEAKERS:
            check["reason"] = "too few speakers have a value" if known.any() else "no values"
        elif not np.ptp(target[known], axis=0).any():
            check["reason"] = "only one class or score has values"
        elif found := _spaces(quantities, groups):
            spaces[name] = found
            check = {"speakers": known.sum(), **_alone(trial, suspect, classes)}
        else:
            check = {"status": "constant", "reason": "the same for every speaker"}
        checks[name] = {"name": name, "table": cohort.table.name, **check}
    for name, p in _permutation_ps(spaces, target, trial.validation.seed).items():
        checks[name]["p"] = p
    return list(checks.values())


def _alone(trial: Trial, suspect: Suspect, classes: int) -> Figures:
    if not trial.folds:
        return {}
    columns = suspect.columns()
    _, effect = predict_from(trial, columns, columns, classes)
    sample = trial.sample(columns.shape[1])
    if classes:
        return metrics.auc_figures(sample, effect)
    correlation = metrics.spearman(sample.truth, effect, sample.weight)
    interval = intervals.of_correlation(correlation, sample.speakers, sample.reach)
    return {"spearman": correlation, "spearman_interval": interval}


def _spaces(quantities: Floats, groups: Floats) -> list[Floats]:
    """Give orthonormal bases: one per ranked quantity, one for them all, one for the groups."""
    ranked = pd.DataFrame(quantities.round(9)).rank().to_numpy()
    blocks = [ranked[:, [k]] for k in range(ranked.shape[1])] + [groups.round(9)]
    if 1 < ranked.shape[1] < len(ranked) / 3:
        blocks.append(ranked)
    standardised = (Scaler.of(block)(block) for block in blocks)
    return [orth(block, rcond=1e-9) for block in standardised if block.any()]


def _permutation_ps(spaces: dict[str, list[Floats]], target: Floats, seed: int) -> dict[str, float]:
    """Test whether any of a suspect's spaces explains more of the target than of a shuffled one."""
    every = [space for own in spaces.values() for space in own]
    if not every:
        return {}
    axes, starts = np.hstack(every), np.cumsum([0, *(space.shape[1] for space in every[:-1])])
    rng, explained = np.random.default_rng(seed), np.zeros((SHUFFLES + 1, len(every)))
    for batch in gen_batches(SHUFFLES + 1, _CELLS_AT_ONCE // len(target)):
        order = np.tile(np.arange(len(target)), (batch.stop - batch.start, 1))
        rows = order[1:] if batch.start == 0 else order  # The first is the target as it is.
        rng.permuted(rows, axis=1, out=rows)
        for column in (target - target.mean(axis=0)).T:
            explained[batch] += np.add.reduceat((column[order] @ axes) ** 2, starts, axis=1)
    # Roots are nearly normal whatever a space's size, so their z-scores can be compared.
    roots = np.sqrt(explained)
    scaler = Scaler.of(roots)
    ends = np.cumsum([len(own) for own in spaces.values()])
    ps = {}
    for name, z in zip(spaces, np.hsplit((roots - scaler.mean) * scaler.gain, ends), strict=False):
        strongest = z.max(axis=1)
        ps[name] = float(np.mean(strongest >= strongest[0] - 1e-9))
    return ps


def describe_confound(check: ConfoundCheck) -> str:
    """Put a finding in a few words."""
    merits = {"AUC": check.get("auc"), "Spearman": check.get("spearman")}
    alone = [f"{name} {value:.2f} alone, " for name, value in merits.items() if value]
    return f"{check['name']} in {check['table']} ({''.join(alone)}p = {check['p_holm']:.2g})"
