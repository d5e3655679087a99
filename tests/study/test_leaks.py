"""Nothing is learned from a test speaker."""

import numpy as np
import pytest

from fastvoice.models import SpeakerSVM, TaskEnsemble, stored
from fastvoice.study import Validation, classify, severity
from tests.cohorts import FEATURES, QUICK, cohort

STUDIES = {"updrs": severity, "label": classify}


@pytest.fixture
def trained(monkeypatch):
    """Run a study, and give every model that it fits, with the speakers that it was given."""
    models = []
    for kind in TaskEnsemble, SpeakerSVM:

        def recording(self, X, y, fit=kind.fit):
            description, arrays = stored.pack(fit(self, X, y))
            numbers = {name: array.tobytes() for name, array in arrays.items()}
            models.append((set(X["speaker"]), description, numbers))
            return self

        monkeypatch.setattr(kind, "fit", recording)

    def run(table, target, **options):
        models.clear()
        study = STUDIES[target](table, target, confounds=False, **options)
        return list(models), study

    return run


def altered(table, rows, target=None):
    table = table.copy()
    table.loc[rows, FEATURES] = table.loc[rows, FEATURES] * -7 + 100
    table.loc[rows, "dfa_alpha"] = np.nan
    if target:
        table.loc[rows, target] = table.loc[rows, target].to_numpy()[::-1]
        table.loc[rows, "updrs"] += 40
    return table


@pytest.mark.parametrize("target", STUDIES)
def test_the_test_side_of_a_split_changes_no_model(trained, target):
    table = cohort(planted=[1])
    held_out = table["speaker"] >= "s20"
    table["side"] = np.where(held_out, "test", "train")
    before, first = trained(table, target, validation=Validation(split="side"))
    after, second = trained(
        altered(table, held_out, target), target, validation=Validation(split="side")
    )
    assert len(before) > 1
    assert before == after
    assert first.results["headline"] != second.results["headline"]


@pytest.mark.parametrize("target", STUDIES)
def test_a_test_corpus_changes_no_model(trained, target):
    table, other = cohort(planted=[1]), cohort(1, prefix="x")
    before, _ = trained(table, target, test=other, validation=QUICK)
    after, _ = trained(table, target, test=altered(other, other.index, target), validation=QUICK)
    assert before == after


@pytest.mark.parametrize("target", STUDIES)
def test_a_speaker_changes_nothing_in_the_fold_that_tests_them(trained, target):
    table = cohort(planted=[1], takes=2)
    before, first = trained(table, target, validation=QUICK)
    # Another class would draw other stratified folds.
    changed = altered(table, table["speaker"] == "s05", target if target == "updrs" else None)
    after, second = trained(changed, target, validation=QUICK)
    without = [model for model in before if "s05" not in model[0]]
    assert without
    assert without == [model for model in after if "s05" not in model[0]]
    mates = ~first.predictions["speaker"].isin([*without[0][0], "s05"])
    assert mates.sum() == 9
    assert first.predictions[mates].equals(second.predictions[mates])


def test_a_feature_that_only_identifies_speakers_predicts_nothing():
    table = cohort(speakers=40, tasks=1, takes=10)
    fingerprints = table.groupby("speaker")[FEATURES].transform("first")
    table[FEATURES] = fingerprints + 0.01 * table[FEATURES]
    assert not severity(table, "updrs", validation=QUICK).results["headline"]["beats_baseline"]
    assert not classify(table, "label", validation=QUICK).results["headline"]["beats_baseline"]
