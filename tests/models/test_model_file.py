import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.models import Model
from fastvoice.models.conditions import TRANSITIONS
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


@pytest.mark.parametrize("name", ["severity-v1.model", "svm-v1.model", "svm-v2.model"])
def test_a_stored_model_still_predicts_the_same(name):
    model = Model.load(STORED / name)
    expected = pd.DataFrame(EXPECTED[name])
    found = predict_table(model, STORED / "new.csv")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=1e-9)
    assert model.conditions.settings.f0_min == 70


@pytest.mark.parametrize(
    ("name", "revisions"),
    [
        ("severity-v1.model", {"voicing": 1, "nonlinear": 1}),
        ("svm-v2.model", {"voicing": 1, "nonlinear": 1}),
        ("cnn-v1.model", {TRANSITIONS: 1}),
    ],
)
def test_a_stored_model_knows_its_revisions(name, revisions):
    assert Model.load(STORED / name).conditions.revisions == revisions


def test_a_model_of_0_1_0_predicts_from_tables_of_revision_1_alone():
    model, new = Model.load(STORED / "svm-v1.model"), pd.read_csv(STORED / "new.csv")
    options = "f0_min=70 f0_max=500 min_pause=0.14 formant_ceiling=5500"
    same = predict_table(model, new.assign(measured_with=f"voicing:1 nonlinear:1 {options}"))
    assert same.equals(predict_table(model, new.assign(status="ok", flags="")))
    with pytest.raises(ValueError, match=r"nonlinear has revision 1.*fastvoice classify TABLE"):
        predict_table(model, new.assign(measured_with=f"voicing:1 nonlinear:2 {options}"))


def test_a_stored_version_1_cnn_still_predicts_the_same():
    pytest.importorskip("torch")
    spectrograms = 20 * np.sin(np.arange(2 * 225 * 17.0) ** 1.5).reshape(2, 1, 225, 17) - 30
    found = Model.load(STORED / "cnn-v1.model").estimator.predict_proba(spectrograms)
    np.testing.assert_allclose(found, EXPECTED["cnn-v1.model"], atol=1e-5)


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"format_version": 3}, {}, "format version 3.*upgrade"),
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


@given(st.integers(0, 10**6), st.integers(0, 7))
def test_a_flipped_bit_gives_the_same_model_or_a_plain_error(tmp_path_factory, position, bit):
    content = bytearray((STORED / "svm-v2.model").read_bytes())
    content[position % len(content)] ^= 1 << bit
    (path := tmp_path_factory.getbasetemp() / "flipped").write_bytes(content)
    try:
        assert Model.load(path).to_bytes() == Model.load(STORED / "svm-v2.model").to_bytes()
    except ValueError as error:
        assert "cannot use" in str(error)
