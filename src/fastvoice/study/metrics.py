"""Figures of merit, each computed for many weightings of the visits at once.

`weights` has a row per weighting. The first gives the figure, and the others, which resample
speakers, give its interval. Predictions have a row per repeat, and figures are averaged over
repeats: averaging the predictions first would approach leave-one-out, and take on its bias.
"""

import numpy as np
from sklearn.metrics import roc_curve

from fastvoice.models.rows import Floats, Indices
from fastvoice.study.outcome import Figures

Comparable = list[tuple[int, Indices]]
ROC_STEPS = 100


def summarise(figures: dict[str, Floats]) -> Figures:
    """Give each figure, followed by its 95% interval where it was resampled."""
    summary: Figures = {}
    for name, values in figures.items():
        summary[name] = float(values[0])
        if len(values) > 1:
            defined = values[1:][~np.isnan(values[1:])]
            interval = np.quantile(defined, [0.025, 0.975]) if len(defined) else [np.nan] * 2
            summary[f"{name}_interval"] = list(map(float, interval))
    return summary


def _repeat_shares(repeats: int, weightings: int) -> Floats:
    """Weigh the repeats: all equally for the figure itself, and two of them for each resample.

    A resample trains no model anew, so over many repeats it varies too little. With two, the
    interval of an AUC on noise is as wide as the spread between tables of noise.
    """
    shares, resample = np.zeros((repeats, weightings)), np.arange(weightings)
    for repeat in resample, resample + 1:
        shares[repeat % repeats, resample] += 0.5
    shares[:, 0] = 1 / repeats
    return shares


def _over_repeats(figures: list[Floats]) -> Floats:
    return (_repeat_shares(len(figures), len(figures[0])) * figures).sum(axis=0)


def _ratio(top: Floats, bottom: Floats, otherwise: float = np.nan) -> Floats:
    return np.divide(top, bottom, out=np.full(np.shape(top), otherwise), where=bottom > 0)


def mean(values: Floats, weights: Floats) -> Floats:
    return _ratio((weights * values).sum(axis=1), weights.sum(axis=1))


def ranks(values: Floats, weights: Floats) -> Floats:
    """Give the weight below each value, plus half of the weight that ties with it."""
    order = np.argsort(values, kind="stable")
    below = np.zeros((len(weights), len(values) + 1))
    np.cumsum(weights[:, order], axis=1, out=below[:, 1:])
    first, last = (np.searchsorted(values[order], values, side) for side in ("left", "right"))
    return (below[:, first] + below[:, last]) / 2


def pearson(a: Floats, b: Floats, weights: Floats) -> Floats:
    """Correlate. What does not vary predicts nothing, so it gives 0."""
    centred = [values - mean(values, weights)[:, None] for values in (a, b)]
    spreads = [np.sqrt(mean(values**2, weights)) for values in centred]
    varies = (spreads[0] > 1e-9 * np.abs(a).max()) & (spreads[1] > 1e-9 * np.abs(b).max())
    covariance = mean(centred[0] * centred[1], weights)
    return _ratio(covariance, spreads[0] * spreads[1] * varies, 0.0).clip(-1, 1)


def spearman(truth: Floats, predictions: Floats, weights: Floats) -> Floats:
    ranked = ranks(truth, weights)
    return _over_repeats([pearson(ranked, ranks(row, weights), weights) for row in predictions])


def partial_spearman(
    truth: Floats, predictions: Floats, covariates: Floats, weights: Floats
) -> Floats:
    """Correlate the ranks, after removing from both what the covariates explain of them."""
    design, root = np.column_stack([np.ones(len(truth)), covariates]), np.sqrt(weights[0])

    def residual(values: Floats) -> Floats:
        ranked = ranks(values, weights[:1])[0]
        rest = ranked - design @ np.linalg.lstsq(design * root[:, None], ranked * root)[0]
        return rest.round(9)

    return _over_repeats([pearson(residual(truth), residual(row), weights) for row in predictions])


def score_figures(
    truth: Floats, predicted: Floats, effect: Floats, baseline: Floats, weights: Floats
) -> dict[str, Floats]:
    """Judge predictions of a score.

    Correlations use `effect`, the prediction less its training mean. That mean is low when the
    held-out speakers score high, so leaving it in would bias them downward.
    """
    figures = {
        "spearman": spearman(truth, effect, weights),
        "pearson": _over_repeats([pearson(truth, row, weights) for row in effect]),
    }
    for prefix, guesses in ("", predicted), ("baseline_", baseline):
        errors = np.abs(guesses - truth)
        figures[f"{prefix}rmse"] = _over_repeats([np.sqrt(mean(e**2, weights)) for e in errors])
        figures[f"{prefix}mae"] = _over_repeats([mean(e, weights) for e in errors])
    return figures | {"rmse_gain": figures["baseline_rmse"] - figures["rmse"]}


def auc(truth: Indices, scores: Floats, comparable: Comparable, weights: Floats) -> Floats:
    """Give the share of pairs in the right order, among those that one model scored.

    `scores` has a column per class. Three classes or more give the mean of one-versus-all.
    """
    aucs, shares = [], _repeat_shares(len(scores), len(weights))
    for k in range(scores.shape[2] == 2, scores.shape[2]):
        right, pairs = np.zeros((2, len(weights)))
        for repeat, visits in comparable:
            weight, positive = weights[:, visits], truth[visits] == k
            negatives = weight * ~positive
            right += shares[repeat] * (
                (ranks(scores[repeat, visits, k], negatives) * weight) @ positive
            )
            pairs += shares[repeat] * (weight @ positive) * negatives.sum(axis=1)
        aucs.append(_ratio(right, pairs))
    return np.mean(aucs, axis=0)


def roc(truth: Indices, scores: Floats, comparable: Comparable, weight: Floats) -> list[Floats]:
    """Give sensitivity at even steps of the false alarm rate, averaged over the folds."""
    grid, curves, pairs = np.linspace(0, 1, ROC_STEPS + 1), [], []
    for repeat, visits in comparable:
        positive, share = truth[visits] == 1, weight[visits]
        if positive.any() and not positive.all():
            alarms, hits, _ = roc_curve(positive, scores[repeat, visits, 1], sample_weight=share)
            curves.append(np.interp(grid, alarms, hits))
            pairs.append(share[positive].sum() * share[~positive].sum())
    return [grid, np.average(curves, axis=0, weights=pairs)]


def confusion(truth: Indices, scores: Floats, weights: Floats) -> Floats:
    """Count speakers as (weighting, true class, predicted class), averaged over repeats."""
    one_hot = np.eye(scores.shape[2])
    cells = one_hot[truth][:, :, None] * one_hot[scores.argmax(axis=2)][:, :, None, :]
    counts = np.tensordot(weights, cells, axes=(1, 1))
    return np.einsum("rw,wrtp->wtp", _repeat_shares(len(scores), len(weights)), counts)


def class_figures(
    truth: Indices, scores: Floats, comparable: Comparable, weights: Floats
) -> dict[str, Floats]:
    counts = confusion(truth, scores, weights)
    shares = counts / counts.sum(axis=(1, 2), keepdims=True)
    actual, called, right = shares.sum(axis=2), shares.sum(axis=1), shares.diagonal(0, 1, 2)
    recall, chance = _ratio(right, actual), (actual * called).sum(axis=1)
    figures = {
        "auc": auc(truth, scores, comparable, weights),
        "accuracy": right.sum(axis=1),
        "uar": recall.mean(axis=1),
        "kappa": _ratio(right.sum(axis=1) - chance, 1 - chance),
        "baseline_accuracy": actual.max(axis=1),
    }
    if scores.shape[2] == 2:
        figures |= {"sensitivity": recall[:, 1], "specificity": recall[:, 0]}
    return figures
