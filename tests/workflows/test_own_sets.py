"""A user's set, as a class or installed, goes through studies and predictions."""

import sys
from importlib.metadata import EntryPoint

import numpy as np
import pytest

import fastvoice as fv
from fastvoice.features.catalogue import columns_of, set_class
from fastvoice.models import Model
from fastvoice.settings import installed_sets
from fastvoice.study import classify, severity
from fastvoice.workflows import load_corpora, predict
from fastvoice.workflows.demo import Site, simulate_cohort
from tests.cohorts import QUICK

OPTIONS = {"validation": QUICK, "confounds": False}


class Top(fv.FeatureSet):
    columns = (fv.Column("f0_top_hz", "Highest F0"), fv.Column("frames", "Frames", role="amount"))
    top, frames = np.nan, 0

    def add(self, batch):
        self.top = np.fmax.reduce(batch.frames.f0, initial=self.top)
        self.frames += len(batch.frames.f0)

    def values(self, totals):
        return [self.top, self.frames]


class LaterTop(Top):
    name, revision = "top", 2


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    path = simulate_cohort(tmp_path_factory.mktemp("own"), Site("c", 3), 24, ("vowel_a",))
    fv.extract_corpus(path, features=["voicing", Top], output=path.with_name("table.csv"))
    return path


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "a_package", sys.modules[__name__])
    point = EntryPoint("top", "a_package:Top", "fastvoice.feature_sets")
    monkeypatch.setitem(installed_sets(), "top", point)
    yield
    set_class.cache_clear()
    columns_of.cache_clear()


def test_a_class_is_studied_and_its_model_predicts_from_tables_and_recordings(manifest, tmp_path):
    table = manifest.with_name("table.csv")
    study = severity(table, "updrs", features=[Top], **OPTIONS)
    assert study.model.features == ("f0_top_hz",)
    loaded = load_corpora(manifest, "updrs", features=[Top, "voicing"]).table
    stages = classify(loaded, "updrs", cuts=[40], features=["voicing", Top], **OPTIONS).results
    assert [one["features"] for one in stages["within"]["setups"]] == ["voicing", "top", "fusion"]

    study.model.save(tmp_path / "model")
    expected = predict(tmp_path, table)["predicted"]
    np.testing.assert_allclose(predict(study.model, manifest)["predicted"], expected)
    np.testing.assert_allclose(predict(tmp_path, manifest, features=[Top])["predicted"], expected)
    with pytest.raises(ValueError, match=r"sets top, which are not installed.*features=\["):
        predict(tmp_path, manifest)
    with pytest.raises(ValueError, match="top has revision 1 in the model and 2 in this release"):
        predict(tmp_path, manifest, features=[LaterTop])


def test_a_table_that_holds_an_unknown_set_is_studied_without_its_class(manifest):
    table = manifest.with_name("table.csv")
    model = severity(table, "updrs", **OPTIONS).model
    assert model.features == ("voiced_ratio",)
    assert predict(model, manifest)["predicted"].count() == 24
    named = severity(table, "updrs", features="f0_top_hz", **OPTIONS).model
    assert named.conditions.revisions == {"top": 1}
    with pytest.raises(ValueError, match="'top' is not installed"):
        severity(table, "updrs", features="top", **OPTIONS)


def test_an_installed_set_goes_by_its_name(manifest, installed, run, tmp_path):
    model = severity(manifest.with_name("table.csv"), "updrs", **OPTIONS).model
    assert model.features == ("voiced_ratio", "f0_top_hz")
    options = ["--target", "updrs", "--features", "top", "--repeats", 1, "-o", tmp_path]
    assert run("severity", manifest, *options)[0] == 0
    assert Model.load(tmp_path).features == ("f0_top_hz",)
    assert predict(tmp_path, manifest)["predicted"].count() == 24
