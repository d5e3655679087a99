import numpy as np
import pytest

from fastvoice.study import Validation, classify
from tests.cohorts import QUICK, cohort, with_recording_columns


def quick(table, target="label", **options):
    defaults = {"validation": QUICK, "confounds": False, "features": "nonlinear"}
    return classify(table, target, **defaults | options)


def test_noise_gives_chance_and_few_confounds():
    tables = (
        with_recording_columns(cohort(seed, speakers=50, tasks=2), seed) for seed in range(20)
    )
    results = [quick(table, confounds=True).results for table in tables]
    assert np.mean([one["headline"]["auc"] for one in results]) == pytest.approx(0.5, abs=0.05)
    assert sum(one["headline"]["beats_baseline"] for one in results) <= 1
    assert sum(bool(one["confounds"]) for one in results) <= 1
    assert sum("p_holm" in check for check in results[0]["confound_checks"]) == 7


def test_each_set_and_their_fusion_are_reported():
    validation = Validation(folds=3, repeats=1, permutations=9)
    study = quick(
        cohort(speakers=50, planted=range(4), strength=2), features=None, validation=validation
    )
    results = study.results
    aucs = {setup["features"]: setup["auc"] for setup in results["within"]["setups"]}
    assert list(aucs) == ["voicing", "nonlinear", "fusion"]
    assert aucs["voicing"] < 0.8 < 0.9 < aucs["fusion"] == results["headline"]["auc"]
    assert results["headline"]["permutation"]["p"] == pytest.approx(0.1)
    right = study.predictions["predicted"] == study.predictions["actual"]
    assert right.mean() == pytest.approx(results["headline"]["accuracy"])
    assert right[study.predictions["actual"] == "PD"].mean() == pytest.approx(
        results["headline"]["sensitivity"]
    )


@pytest.mark.parametrize(
    ("patient", "control", "asked", "positive"),
    [
        ("PD", "HC", None, "PD"),
        ("ataxia", "control", None, "ataxia"),
        (1, 0, None, "1"),
        ("PwP", "Typical", None, "PwP"),
        ("A", "B", "A", "A"),
        ("PD", "HC", "hc", "HC"),
    ],
)
def test_the_positive_class_is_explicit(patient, control, asked, positive):
    table = cohort(planted=range(4), strength=2)
    table["label"] = table["label"].map({"PD": patient, "HC": control})
    study = quick(table, positive=asked)
    assert study.results["positive"] == positive
    assert f"{positive} (the positive class)" in study.results["verdict"]
    assert study.predictions.groupby("actual")[f"score_{positive}"].mean().idxmax() == positive


@pytest.mark.parametrize("labels", [("Dysarthric", "Elderly"), (2, 1), ("control", "healthy")])
def test_the_alphabet_never_chooses_the_positive_class(labels):
    table = cohort()
    table["label"] = table["label"].map(dict(zip(["PD", "HC"], labels, strict=True)))
    with pytest.raises(ValueError, match="--positive"):
        quick(table)


def test_unscored_controls_can_be_the_first_stage():
    table = cohort(speakers=40, tasks=1)
    table["speech"] = (1 + (table["updrs"] > 42)).where(table["label"] == "PD")
    table.loc[table["speech"].first_valid_index(), "speech"] = np.nan  # An unscored patient.
    confusion = quick(table, "speech", cuts="0,1", controls="Label=hc").results["headline"][
        "confusion"
    ]
    assert [sum(confusion[0]), np.sum(confusion)] == pytest.approx([20, 39])
    with pytest.raises(ValueError, match="did you mean 'HC'"):
        quick(table, "speech", cuts="0,1", controls="label=HCs")


@pytest.mark.parametrize("options", [{}, {"validation": Validation(split=0.4)}])
def test_each_task_has_its_own_result(options):
    results = quick(cohort(speakers=50, tasks=3, planted=[1], strength=3), **options).results
    assert [one["beats_baseline"] for one in results["per_task"].values()] == [False, True, False]
    assert "(25 HC, 25 PD; 25 F, 25 M; age" in results["methods"]


def test_staging_cuts_a_score_into_three_classes():
    table = cohort(speakers=45, planted=range(4), strength=4)
    table["speech"] = np.digitize(table["updrs"], [30, 40, 45])
    results = quick(table, "speech", cuts="0,1").results
    assert results["classes"] == ["up to 0", "over 0 to 1", "over 1"]
    counts = table.groupby("speaker")["speech"].first().clip(upper=2).value_counts().sort_index()
    assert np.sum(results["headline"]["confusion"], axis=1) == pytest.approx(counts)
    assert results["headline"]["uar"] > 0.7
    assert results["headline"]["kappa"] > 0.55
    tertiles = quick(table, "updrs", cuts="tertiles").results["headline"]["confusion"]
    assert np.sum(tertiles, axis=1) == pytest.approx([15, 15, 15], abs=1)


def test_leave_one_out_is_labelled_as_biased():
    table = cohort(speakers=16, planted=range(4), strength=3)
    results = quick(table, validation=Validation(leave_one_out=True)).results
    assert results["headline"]["auc"] > 0.9
    assert "2018 paper" in results["headline"]["validation"]
    assert "biased downward" in results["notes"][-1]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("updrs", {}, "--cuts tertiles"),
        ("updrs", {"cuts": "35,500"}, "'over 500' of updrs is empty"),
        ("updrs", {"cuts": "40,30"}, "rising numbers"),
        ("label", {"positive": "PDD"}, "did you mean 'PD'"),
        ("label", {"classes": "PD"}, "has 1 classes"),
        ("label", {"test": cohort(prefix="x").assign(label="PD")}, "'HC' of label is empty"),
        ("label", {"test": cohort(prefix="x").assign(label="RBD")}, "has the classes RBD"),
        ("label", {"test": cohort()}, "both tables have the speakers"),
    ],
)
def test_bad_classes_are_refused_with_their_cause(target, options, message):
    with pytest.raises(ValueError, match=message):
        quick(cohort(), target, **options)
