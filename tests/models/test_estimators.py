from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from fastvoice.models import SearchedSVM, SmallNetwork, SpeakerSVM, TaskEnsemble
from fastvoice.models.correlation import speaker_correlations
from fastvoice.models.network import Problem
from fastvoice.models.ridge import solve_ridge
from fastvoice.models.svm import C_GRID, stratified_speaker_folds, usable_gammas
from tests.cohorts import FEATURES, cohort

COLUMNS = ["speaker", "task", "sex", *FEATURES]
SMALL_SVM = SearchedSVM(Cs=(1.0, 10.0), gammas=(0.1,), folds=2)


@parametrize_with_checks([SmallNetwork(), TaskEnsemble(), SMALL_SVM, SpeakerSVM(SMALL_SVM)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_network_has_five_hidden_units_and_learns_a_curve():
    x = np.linspace(-2, 2, 300)[:, None]
    network = SmallNetwork().fit(1000 * x, 50 + 10 * x[:, 0] ** 2)
    assert [w.shape for w in network.layers_.weights] == [(1, 5), (5, 1)]
    assert network.score(1000 * x, 50 + 10 * x[:, 0] ** 2) > 0.9


@pytest.mark.parametrize("features", [3, 24, 500])
def test_the_network_does_not_overfit_thirty_rows_of_noise(features):
    rng, errors = np.random.default_rng(0), []
    for _ in range(10):
        x, y = rng.standard_normal((230, features)), rng.standard_normal(230)
        predicted = SmallNetwork().fit(x[:30], y[:30]).predict(x[30:])
        errors.append(np.mean((predicted - y[30:]) ** 2) / np.mean((y[:30].mean() - y[30:]) ** 2))
    assert np.mean(errors) < 1.15


def test_a_network_does_not_depend_on_those_trained_beside_it():
    rng = np.random.default_rng(0)
    inputs = [rng.standard_normal((rows, 3)) for rows in (20, 31, 100)]
    problems = [Problem(x, x[:, 0], np.ones(len(x))) for x in inputs]
    (alone,), together = SmallNetwork().solve(problems[:1]), SmallNetwork().solve(problems)
    np.testing.assert_allclose(alone.predict(inputs[2]), together[0].predict(inputs[2]), atol=0.01)


@given(st.integers(1, 30), st.integers(1, 30), st.floats(0.1, 1000))
def test_ridge_equals_scikit_learns(rows, columns, alpha):
    rng = np.random.default_rng(rows)
    x, y, weight = rng.normal(3, 1, (rows, columns)), rng.random((rows, 2)), 0.1 + rng.random(rows)
    slopes, intercepts = solve_ridge(x, y, weight, alpha)
    expected = Ridge(alpha).fit(x, y, weight)
    np.testing.assert_allclose(slopes.T, expected.coef_, atol=1e-9)
    np.testing.assert_allclose(intercepts, expected.intercept_, atol=1e-9)


@given(st.integers(0, 1000), st.integers(8, 40))
def test_correlations_equal_scipys_on_speaker_means_however_often_takes_repeat(seed, n):
    rng = np.random.default_rng(seed)
    values, score = rng.standard_normal((n, 2)).round(1), rng.permutation(n) // 2.0
    values[:2, 1] = np.nan
    speaker = np.tile(np.arange(n), 4)
    found = speaker_correlations(values[speaker], score[speaker], speaker)
    for k in range(2):
        expected = spearmanr(values[:, k], score, nan_policy="omit")
        np.testing.assert_allclose([found.rho[k], found.p[k]], list(expected), atol=1e-9)
    assert list(found.speakers) == [n, n - 2]


@pytest.mark.parametrize(("seed", "shift"), [(0, 0.0), (1, 0.7)])
def test_the_search_chooses_as_a_plain_search_of_svcs_does(seed, shift):
    y = np.arange(45) % 3 // 2
    x = np.random.default_rng(seed).standard_normal((45, 12)) + shift * y[:, None]

    def margins(C, gamma, train):
        raw = (
            SVC(C=C, gamma=gamma, class_weight="balanced")
            .fit(x[train], y[train])
            .decision_function(x)
        )
        below, above = (raw[train][y[train] == k].mean() for k in (0, 1))
        return (2 * raw - above - below) / (above - below)

    def recall(point):
        folds = stratified_speaker_folds(np.arange(45), y, 3, 0)
        hits = [len(b) * balanced_accuracy_score(y[b], margins(*point, a)[b] > 0) for a, b in folds]
        return sum(hits) / len(y)

    recalls = {point: recall(point) for point in product(C_GRID, usable_gammas(x))}
    best, speakers = max(recalls.values()), 4 / (1 / 30 + 1 / 15)
    C, gamma = next(
        p for p in recalls if recalls[p] >= best - np.sqrt(best * (1 - best) / speakers)
    )
    ours = SearchedSVM(folds=3).fit(x, y)
    assert ours.best_params_ == {"C": C, "gamma": gamma}
    np.testing.assert_allclose(
        ours.decision_function(x), margins(C, gamma, np.arange(45)), atol=0.01
    )


@pytest.mark.parametrize("features", [1, 3, 60, 500])
def test_the_search_never_takes_a_kernel_that_gives_new_speakers_one_score(features):
    rng = np.random.default_rng(0)
    for _ in range(10):
        x = rng.standard_normal((60, features))
        svm = SearchedSVM().fit(x[:30], np.arange(30) % 2)
        assert svm.decision_function(x[30:]).std() > 0.1


def test_blocks_of_many_speakers_learn_a_curved_border_and_keep_a_rare_class():
    x = np.random.default_rng(0).standard_normal((3000, 2))
    y = (x**2).sum(axis=1) > 6
    scores = SearchedSVM().fit(x[:1000], y[:1000]).decision_function(x[1000:])
    assert roc_auc_score(y[1000:], scores) > 0.99
    assert balanced_accuracy_score(y[1000:], scores > 0) > 0.9


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2)), min_size=1), st.integers(2, 6))
def test_folds_keep_speakers_whole_and_test_each_row_once(rows, folds):
    speaker, label = np.array(rows).T
    splits = stratified_speaker_folds(speaker, label, folds, 0)
    for train, test in splits:
        assert not set(speaker[train]) & set(speaker[test])
    tested = sorted(row for _, test in splits for row in test)
    assert tested == list(range(len(rows))) or not splits


@pytest.mark.parametrize(
    ("setup", "members"), [("pooled", 1), ("task", 1 + 3), ("sex_task", 1 + 3 + 6)]
)
def test_each_set_up_has_its_regressors_and_one_prediction_per_speaker(setup, members):
    table = cohort(tasks=3, planted=[0])
    ensemble = TaskEnsemble(setup=setup).fit(table[COLUMNS], table["updrs"])
    assert len(ensemble.members_) == members
    assert (
        table.assign(p=ensemble.predict(table[COLUMNS])).groupby("speaker").p.nunique().max() == 1
    )


def test_what_is_missing_unseen_or_tiny_falls_back():
    table = cohort(tasks=3, planted=[0], strength=3)
    table = table[(table["task"] != "t2") | (table["speaker"] < "s03")]
    ensemble = TaskEnsemble().fit(table[COLUMNS], table["updrs"])
    assert ensemble.selected_tasks_ == ["t0"]
    new = table[COLUMNS][:4].assign(speaker=list("aabc"), task=["t0", "t1", "t2", "unseen"])
    estimate = ensemble.estimate(new)
    assert list(estimate.counted) == [True, False, True, True]
    assert list(estimate.fell_back) == [False, False, True, True]
    means = table[table["task"] == "t0"][FEATURES].mean()
    unknown, average = (new[:1].assign(**values) for values in (means * np.nan, means))
    assert ensemble.predict(unknown) == pytest.approx(ensemble.predict(average))


def test_any_regressor_can_take_the_networks_place():
    table = cohort(tasks=2, planted=[0])
    ensemble = TaskEnsemble(DecisionTreeRegressor()).fit(table[COLUMNS], table["updrs"])
    np.testing.assert_allclose(ensemble.predict(table[COLUMNS]), table["updrs"])


def test_which_tasks_a_speaker_did_does_not_give_their_class_away():
    table = cohort(speakers=40, tasks=2)
    table = table[(table["task"] == "t0") == (table["label"] == "PD")]
    table = table.assign(rpde=table["rpde"] + 50 * (table["task"] == "t0"))
    train, test = table[:20], table[20:]
    assert (
        SpeakerSVM().fit(train[COLUMNS], train["label"]).score(test[COLUMNS], test["label"]) < 0.8
    )
