import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from fastvoice.models import SpeakerSVM, TaskEnsemble
from fastvoice.study import classify, predict_table
from fastvoice.workflows import save_study
from tests.cohorts import FEATURES, QUICK, cohort

COLUMNS = ["speaker", "task", *FEATURES]
PIPELINE = make_pipeline(StandardScaler(), LinearRegression())


@pytest.mark.parametrize(
    "regressor",
    [
        LinearRegression(),
        PIPELINE,
        make_pipeline(StandardScaler(), PIPELINE),
        TransformedTargetRegressor(PIPELINE),
        VotingRegressor([("only", LinearRegression())]),
        GridSearchCV(LinearRegression(), {"positive": [False]}, cv=2),
    ],
)
def test_repeated_takes_do_not_outweigh_other_speakers(regressor):
    table = cohort(tasks=1, planted=[0])
    repeated = table.iloc[[*range(30), *[0, 1, 2] * 3]]
    once, often = (
        TaskEnsemble(regressor).fit(rows[COLUMNS], rows["updrs"]).predict(table[COLUMNS])
        for rows in (table, repeated)
    )
    np.testing.assert_allclose(once, often)


def test_a_classifier_gets_weights_by_which_each_speaker_counts_once():
    class Spy(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            self.weights_ = sample_weight
            return super().fit(X, y, sample_weight)

    table = cohort(tasks=1, takes=2).assign(visit=[1, 2] * 30).drop(range(3, 60, 2))
    fitted = SpeakerSVM(make_pipeline(Spy())).fit(table[[*COLUMNS, "visit"]], table["label"])
    assert list(fitted.svm_[-1].weights_) == [0.5, 0.5] + [1] * 29


@pytest.mark.parametrize(
    "classifier",
    [LogisticRegression(), LinearSVC(), KNeighborsClassifier(), OneVsRestClassifier(LinearSVC())],
)
def test_any_classifier_can_take_the_svms_place(classifier, tmp_path):
    table, new = (cohort(seed, planted=range(4), strength=2) for seed in (0, 1))
    study = classify(table, "label", classifier=classifier, validation=QUICK, confounds=False)
    assert study.results["headline"]["classifier"] == type(classifier).__name__
    assert study.results["headline"]["auc"] > 0.85
    truth = new.groupby("speaker")["label"].first().to_numpy()
    assert np.mean(predict_table(study.model, new)["predicted"] == truth) > 0.75
    save_study(study, tmp_path)
    assert not (tmp_path / "model").exists()
    assert "no model file" in (tmp_path / "report.html").read_text(encoding="utf-8")
