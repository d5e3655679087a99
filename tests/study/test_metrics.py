"""Each weighted figure equals the library's on the resample that the weights stand for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr, spearmanr
from sklearn import metrics as reference

from fastvoice.study import metrics


def resample(rng, n):
    counts = 1 + rng.integers(0, 3, n)
    return counts[None].astype(float), np.repeat(np.arange(n), counts)


@given(st.integers(0, 1000), st.integers(6, 40))
def test_figures_of_a_score(seed, n):
    rng = np.random.default_rng(seed)
    truth, guess = rng.permutation(n) // 2.0, rng.normal(5, 3, (1, n)).round(1)
    weights, rows = resample(rng, n)
    found = metrics.score_figures(truth, guess, guess, 0 * guess, weights)
    pair = truth[rows], guess[0, rows]
    assert found["spearman"] == pytest.approx(spearmanr(*pair).statistic)
    assert found["pearson"] == pytest.approx(pearsonr(*pair).statistic)
    assert found["rmse"] == pytest.approx(reference.root_mean_squared_error(*pair))
    assert found["mae"] == pytest.approx(reference.mean_absolute_error(*pair))
    assert found["baseline_mae"] == pytest.approx(truth[rows].mean())


@given(st.integers(0, 1000), st.integers(6, 40), st.integers(2, 3))
def test_figures_of_classes(seed, n, classes):
    rng = np.random.default_rng(seed)
    truth, scores = np.arange(n) % classes, rng.random((1, n, classes)).round(1)
    weights, rows = resample(rng, n)
    found = metrics.class_figures(truth, scores, [(0, np.arange(n))], weights)
    pair = truth[rows], scores[0, rows].argmax(axis=1)
    aucs = [reference.roc_auc_score(pair[0] == k, scores[0, rows, k]) for k in range(classes)]
    assert found["auc"] == pytest.approx(aucs[1] if classes == 2 else np.mean(aucs))
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(*pair))
    assert found["uar"] == pytest.approx(reference.balanced_accuracy_score(*pair))
    assert found["kappa"] == pytest.approx(reference.cohen_kappa_score(*pair))
    if classes == 2:
        recalls = reference.recall_score(*pair, average=None)
        assert [found["specificity"][0], found["sensitivity"][0]] == pytest.approx(recalls)


def test_auc_compares_only_the_scores_of_one_model():
    truth, score = np.array([0, 1, 0, 1]), np.array([0.0, 1, 100, 101])
    scores, folds = np.stack([-score, score], axis=1)[None], [(0, [0, 1]), (0, [2, 3])]
    assert metrics.auc(truth, scores, folds, np.ones((1, 4))) == 1
    assert metrics.roc(truth, scores, folds, np.ones(4))[1].min() == 1


def test_more_repeats_do_not_keep_narrowing_an_interval():
    rng = np.random.default_rng(0)
    truth, scores = np.arange(40) % 2, rng.random((50, 40, 2))
    weights = np.vstack([np.ones(40), rng.multinomial(40, [1 / 40] * 40, 500)])
    few, many = (
        metrics.auc(truth, scores[:n], [(r, np.arange(40)) for r in range(n)], weights)[1:].std()
        for n in (2, 50)
    )
    assert many > 0.9 * few


def test_a_constant_prediction_correlates_with_nothing():
    assert metrics.spearman(np.arange(9.0), np.zeros((1, 9)), np.ones((1, 9))) == 0
