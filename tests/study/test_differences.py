import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, mannwhitneyu, ttest_ind

from fastvoice.study import classify
from tests.cohorts import QUICK, cohort


def differences(table, target="label", **options):
    study = classify(table, target, validation=QUICK, confounds=False, **options)
    return study.differences


def test_each_feature_and_task_has_its_medians_effect_and_false_discovery_rate():
    table = cohort(speakers=40, tasks=2, takes=2, planted=[1], strength=1.5)
    table.loc[table["speaker"] == "s03", "rpde"] = np.nan
    found = differences(table).set_index(["task", "feature"])
    means = table.query("task == 't1'").groupby(["label", "speaker"])["rpde"].mean().dropna()
    row, pairs = found.loc["t1", "rpde"], len(means["PD"]) * len(means["HC"])
    assert (row["group"], row["reference"], row["speakers"] + row["reference_speakers"]) == (
        "PD",
        "HC",
        39,
    )
    assert [row["median"], row["reference_median"]] == pytest.approx(
        [means["PD"].median(), means["HC"].median()]
    )
    assert row["effect"] == pytest.approx(
        2 * mannwhitneyu(means["PD"], means["HC"]).statistic / pairs - 1
    )
    assert row["p"] == pytest.approx(ttest_ind(means.rank()["PD"], means.rank()["HC"]).pvalue)
    assert 0.5 < row["effect_low"] < row["effect"] < row["effect_high"] <= 1
    np.testing.assert_allclose(found["q"], false_discovery_control(found["p"]))
    assert list(found.query("adjusted_q < 0.01").index) == [("t1", "rpde")]


def test_a_difference_that_is_only_age_goes_once_adjusted():
    table = cohort(speakers=200, tasks=1)
    table["age"] += 12 * (table["label"] == "PD")
    table["rpde"] += table["age"] / 5
    row = differences(table).set_index("feature").loc["rpde"]
    assert row["effect_low"] > 0.2
    assert row["adjusted_effect_low"] < 0 < row["adjusted_effect_high"]


def test_stages_are_each_compared_with_the_first_and_nothing_is_adjusted_without_facts():
    table = cohort(tasks=1).drop(columns=["sex", "age"])
    found = differences(table, "updrs", cuts="tertiles")
    assert (len(found), found["group"].nunique(), found["reference"].nunique()) == (6, 2, 1)
    assert pd.isna(found.filter(like="adjusted_")).all(axis=None)
