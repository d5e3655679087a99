import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, spearmanr
from sklearn.neighbors import KNeighborsRegressor

from fastvoice.study import Validation, folds, severity
from fastvoice.workflows import save_study
from tests.cohorts import FEATURES, QUICK, as_extracted, cohort


def quick(table, **options):
    return severity(table, "updrs", **{"validation": QUICK, "confounds": False, **options})


def figures(section, *key):
    (found,) = (s for s in section["setups"] if (s["regressor"], s["setup"], s["tasks"]) == key)
    return found["per_speaker"]


@pytest.fixture(scope="module")
def planted():
    table = cohort(speakers=50, tasks=12, planted=[1, 2, 3], strength=1.2)
    return table, severity(table, "updrs", validation=Validation(repeats=2, permutations=19))


def test_noise_gives_no_correlation_and_no_claim():
    tables = (cohort(seed, speakers=50, tasks=12).drop(columns="sex") for seed in range(20))
    results = [quick(table).results for table in tables]
    assert abs(np.mean([r["headline"]["spearman"] for r in results])) < 0.07
    ridge = [figures(r["within"], "ridge", "task", "all")["spearman"] for r in results]
    assert abs(np.mean(ridge)) < 0.1  # With each fold's mean left in, it is far below zero.
    assert sum(r["headline"]["beats_baseline"] for r in results) == 0
    for one in results:
        assert ("does not beat" in one["verdict"]) != one["headline"]["beats_baseline"]


def test_planted_tasks_are_selected_and_the_ensemble_beats_one_model(planted):
    results = planted[1].results
    headline = results["headline"]
    assert {"t1", "t2", "t3"} <= set(results["selected_tasks"])
    assert len(results["selected_tasks"]) <= 5
    assert [results["task_selection"][task] for task in ("t1", "t2", "t3")] == [1, 1, 1]
    assert headline["rmse"] < 0.8 * figures(results["within"], "network", "pooled", "all")["rmse"]
    assert (
        headline["spearman_interval"][0] < headline["spearman"] < headline["spearman_interval"][1]
    )
    assert headline["spearman"] > 0.75
    assert headline["permutation"] == {"p": 0.05, "permutations": 19}
    assert results["verdict"].startswith("The model beats the baseline of predicting the mean.")


def test_the_headline_is_fixed_and_every_set_up_is_beside_it(planted):
    results = planted[1].results
    fixed = figures(results["within"], "network", "task", "selected")
    assert fixed.items() <= results["headline"].items()
    assert len(results["within"]["setups"]) == 2 * 3 * 2
    for setup in results["within"]["setups"]:
        for level in "per_speaker", "per_utterance":
            assert {"rmse", "mae", "spearman", "pearson", "baseline_rmse"} <= set(setup[level])
    assert json.loads(json.dumps(results, allow_nan=False)) == results


def test_each_task_and_each_set_has_its_own_result(planted):
    table, study = planted
    results = study.results
    strong = {task for task, one in results["per_task"].items() if one["spearman"] > 0.5}
    assert (strong, len(results["per_task"])) == ({"t1", "t2", "t3"}, 12)
    assert [one["beats_baseline"] for one in results["per_set"].values()] == [False, True]
    alone = severity(table, "updrs", features="nonlinear", validation=Validation(repeats=2))
    assert results["per_set"]["nonlinear"]["rmse"] == pytest.approx(
        alone.results["headline"]["rmse"], rel=1e-3
    )
    for words in "600 speech samples of 50 speakers (25 F, 25 M; age", "repeated 2 times", "Holm":
        assert words in results["methods"]


def test_correlations_are_per_task_and_sex_with_false_discovery_control(planted):
    table, study = planted
    found = study.correlations.set_index(["task", "sex", "feature"])
    assert len(found) == (1 + 12) * 3 * 3
    rows = table.query("task == 't1' and sex == 'F'")
    expected = spearmanr(rows["rpde"], rows["updrs"])
    assert list(found.loc[("t1", "F", "rpde"), ["spearman", "p"]]) == pytest.approx(list(expected))
    family = study.correlations.query("task != '' and sex == ''")
    np.testing.assert_allclose(family["q"], false_discovery_control(family["p"]))
    assert set(family.query("q < 0.01")["task"]) == {"t1", "t2", "t3"}


def test_the_predictions_give_the_headline():
    study = quick(cohort(planted=[0]))
    rows = study.predictions
    assert sorted(rows["speaker"]) == [f"s{i:02d}" for i in range(30)]
    for column, name in ("predicted", "rmse"), ("baseline", "baseline_rmse"):
        rmse = np.sqrt(np.mean((rows[column] - rows["actual"]) ** 2))
        assert rmse == pytest.approx(study.results["headline"][name])


@pytest.mark.parametrize("cause", ["sex", "age"])
def test_sex_or_age_does_not_pass_for_a_voice_effect(cause):
    table = cohort(speakers=60)
    level = 2.0 * (table["sex"] == "M") if cause == "sex" else (table["age"] - 65) / 10
    table = table.assign(updrs=table["updrs"] + 20 * level, rpde=table["rpde"] + 2 * level)
    results = severity(table, "updrs", validation=QUICK).results
    assert [found["name"] for found in results["confounds"]] == [cause]
    assert results["within"]["sex_and_age_alone"]["spearman"] > 0.7
    assert results["headline"]["spearman_beyond_sex_and_age"] < 0.25
    assert f"confounded by {cause}, and the voice is not shown to add" in results["verdict"]
    if cause == "sex":
        assert figures(results["within"], "network", "sex_task", "all")["spearman"] < 0.25


def test_each_visit_is_predicted_and_each_speaker_counts_once():
    first, second = (cohort(seed, planted=[0, 1]).drop(columns="sex") for seed in (0, 1))
    study = quick(pd.concat([first.assign(date="2024-01-01"), second.assign(date="2025-01-01")]))
    assert study.predictions.groupby("speaker").size().eq(2).all()
    assert study.results["headline"]["speakers"] == 30
    assert study.results["headline"]["spearman"] > 0.5


def test_what_is_missing_is_reported():
    table = cohort(planted=[0]).assign(status="ok")
    table.loc[0, "rpde"], table.loc[1, "status"], table.loc[2, "updrs"] = np.inf, "failed", np.nan
    table.loc[3, "task"], table.loc[4, FEATURES], table.loc[5, "speaker"] = "rare", np.nan, None
    results = quick(table).results
    assert results["data"]["train"]["rows_left_out"] == dict.fromkeys(
        ["extraction failed", "no speaker", "no value of the target", "no feature has a value"], 1
    )
    for words in "1 of 348 feature values", "lack some task", "has no other: rare":
        assert words in " ".join(results["notes"])


@pytest.mark.parametrize(
    ("validation", "tested"), [(Validation(split=0.3), 9), (Validation(leave_one_out=True), 30)]
)
def test_a_split_or_leave_one_out(validation, tested):
    table = cohort(tasks=1, planted=[0], strength=3).drop(columns=["task", "sex"])
    headline = quick(table, validation=validation).results["headline"]
    assert headline["speakers"] == tested
    assert headline["spearman"] > 0.7


def test_another_regressor_is_reported_beside_ridge_and_is_not_pickled(tmp_path):
    study = quick(cohort(tasks=2, planted=[0]), regressor=KNeighborsRegressor(3))
    setups = study.results["within"]["setups"]
    assert {setup["regressor"] for setup in setups} == {"KNeighborsRegressor", "ridge"}
    save_study(study, tmp_path)
    assert not (tmp_path / "model").exists()
    assert "no model file" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_processes_give_the_same_figures(monkeypatch):
    monkeypatch.setattr(folds, "_WORTH_SHARING_S", 0)
    table, shared = cohort(planted=[0]), Validation(folds=3, repeats=1, jobs=2)
    assert quick(table, validation=shared).results == quick(table).results


def test_across_corpora_in_the_papers_four_set_ups():
    table, other = (cohort(s, planted=range(4), strength=2, prefix=p) for s, p in enumerate("ab"))
    table["task"] = table["task"].replace({"t0": "readtext", "t1": "monologue"})
    other["task"] = other["task"].replace({"t0": "north_wind_text", "t2": "szó", "t3": "mondat"})
    results = quick(table, test=other).results
    for setup in "pooled", "sex":
        for tasks in "all", "connected":
            assert figures(results["across"], "network", setup, tasks)["spearman"] > 0.6
    assert results["across"]["headline"].items() <= results["headline"].items()
    assert "unseen in training: mondat, north_wind_text, szó, t1" in " ".join(results["notes"])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (as_extracted(cohort(1, prefix="S")), "both tables have the speakers S00"),
        (as_extracted(cohort(1, prefix="x"), 4000), "voicing,nonlinear --band 0-3600$"),
        (as_extracted(cohort(1, prefix="x"), 3400, band=(0, 3400)), "--band 0-3400$"),
        (as_extracted(cohort(1, prefix="x"), f0_max=400), "f0_max is .* and 400.0 in the test"),
        (as_extracted(cohort(1, prefix="x"), rows={"window": 1}), "window is None"),
        (cohort(1, prefix="x").assign(sample_rate=8000), "bandwidths differ"),
        (cohort(1, prefix="x").drop(columns="rpde"), "lacks the features rpde; run fastvoice"),
    ],
)
def test_a_test_table_that_does_not_match_is_refused(other, message):
    with pytest.raises(ValueError, match=message):
        quick(as_extracted(cohort()), test=other)


def test_a_higher_sample_rate_is_no_mismatch():
    other = as_extracted(cohort(1, prefix="x"), 22050, features="all")
    assert quick(as_extracted(cohort()), test=other).results["across"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (cohort().drop(columns="speaker"), {}, "unknown column 'speaker'"),
        (cohort().rename(columns={"updrs": "updrs3"}), {}, "did you mean 'updrs3'"),
        (cohort().assign(updrs="mild"), {}, "write a number there"),
        (cohort().assign(updrs=7), {}, "updrs is 7 in every usable row"),
        (cohort().assign(updrs=np.nan), {}, "no value of the target: 120"),
        (cohort().drop(columns=FEATURES), {}, "no voice features"),
        (cohort(speakers=1).assign(updrs=range(4)), {}, "too few speakers"),
        (cohort(speakers=4), {}, "too few speakers"),
        (cohort().replace({"speaker": {"s01": "S02"}}), {}, "differ only in case.*S02 and s02"),
        (cohort().assign(month=np.nan), {"visit": "month"}, "no value of month"),
        (cohort(), {"tasks": "t9"}, "unknown task 't9'"),
        (cohort(), {"regressor": "rige"}, "did you mean 'ridge'"),
        (cohort(), {"validation": Validation(split="sex")}, "must say train or test"),
        (
            cohort().assign(side=["train", "dev"] * 60),
            {"validation": Validation(split="side")},
            "speakers on both sides",
        ),
    ],
)
def test_bad_input_is_refused_with_its_cause(table, options, message):
    with pytest.raises(ValueError, match=message):
        quick(table, **options)
