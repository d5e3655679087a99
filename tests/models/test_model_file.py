import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fastvoice.models import Model
from fastvoice.study import classify, predict_table, severity
from tests.cohorts import QUICK, as_extracted, cohort

STORED = Path(__file__).parents[1] / "stored" / "models"
EXPECTED = json.loads((STORED / "expected.json").read_text())


def rewritten(name, path, header=None, **changes):
    with np.load(STORED / name) as archive:
        arrays = dict(archive)
    text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
    with path.open("wb") as file:
        np.savez(file, **arrays | changes | {"header": np.frombuffer(text.encode(), np.uint8)})
    return path


def test_a_saved_model_predicts_the_same_in_a_fresh_process(tmp_path):
    table = as_extracted(cohort(planted=[0, 1]), rows={"window": 2.0}, f0_min=70)
    new, expected = cohort(1, speakers=5), {}
    new.to_csv(tmp_path / "new.csv", index=False)
    for study, target in (severity, "updrs"), (classify, "label"):
        model = study(table, target, validation=QUICK, confounds=False).model
        model.save(tmp_path / target)
        assert Model.load(tmp_path / target).conditions == model.conditions
        expected[target] = predict_table(model, new).to_csv()
    script = (
        "import json; from fastvoice.workflows import predict; "
        "print(json.dumps({m: predict(m, 'new.csv').to_csv() for m in ('updrs', 'label')}))"
    )
    assert (
        json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
        == expected
    )


@pytest.mark.parametrize("name", ["severity-v1.model", "svm-v1.model"])
def test_a_stored_version_1_model_still_predicts_the_same(name):
    model = Model.load(STORED / name)
    expected = pd.DataFrame(EXPECTED[name])
    found = predict_table(model, STORED / "new.csv")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=1e-9)
    assert model.conditions.settings.f0_min == 70


def test_a_stored_version_1_cnn_still_predicts_the_same():
    pytest.importorskip("torch")
    spectrograms = 20 * np.sin(np.arange(2 * 225 * 17.0) ** 1.5).reshape(2, 1, 225, 17) - 30
    found = Model.load(STORED / "cnn-v1.model").estimator.predict_proba(spectrograms)
    np.testing.assert_allclose(found, EXPECTED["cnn-v1.model"], atol=1e-4)


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"format_version": 2}, {}, "format version 2.*upgrade"),
        ({"format": "other"}, {}, "another kind of file"),
        ({"features": ["rpde"]}, {}, "shape"),
        ({"errors": {}}, {}, "lacks 'all_tasks'"),
        ({"settings": {"f0_min": -1}}, {}, "f0_min"),
        ({}, {"0.score": np.array([np.nan, 1])}, "finite"),
        ({}, {"0.score": np.array([{}, {}])}, "allow_pickle=False"),
    ],
)
def test_a_file_that_does_not_fit_together_is_refused(tmp_path, header, arrays, message):
    with pytest.raises(ValueError, match=f"cannot use .* as a fastvoice model: .*{message}"):
        Model.load(rewritten("severity-v1.model", tmp_path / "model", header, **arrays))


@pytest.mark.parametrize("kept", [0, 40, -40])
def test_a_file_cut_short_is_refused(tmp_path, kept):
    (tmp_path / "model").write_bytes((STORED / "svm-v1.model").read_bytes()[:kept])
    with pytest.raises(ValueError, match="damaged"):
        Model.load(tmp_path)
