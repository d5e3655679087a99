import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from fastvoice.study import classify, severity
from fastvoice.tables import read_table, write_table
from fastvoice.workflows import save_study
from tests.cohorts import QUICK, cohort, with_recording_columns

MARKUP = "<i>$\\x{$&"
ONCE = ["--folds", 3, "--repeats", 1]


def text(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def study():
    table = cohort(tasks=2, planted=[0], strength=2)
    return severity(table.assign(age=table["updrs"] + 30), "updrs", validation=QUICK)


def test_the_report_is_self_contained_and_opens_with_the_verdict_and_confounds(study, tmp_path):
    save_study(study, tmp_path)
    page = text(tmp_path / "report.html")
    assert set(re.findall('(?:src|href)="(.{15})', page)) == {"data:image/png;"}
    assert "<script" not in page
    assert page.index("The model beats") < page.index("<li>age in") < page.index("<h2>")
    assert json.loads(text(tmp_path / "results.json")) == study.results


@pytest.mark.parametrize(("command", "target"), [("severity", "updrs"), ("classify", "label")])
def test_users_text_stays_text(run, tmp_path, command, target):
    table = cohort(tasks=2, planted=[0]).drop(columns=["voiced_ratio", "dfa_alpha"])
    for name in "speaker", "task", "sex", "label":
        table[name] = f"={MARKUP}" + table[name]
    table = table.rename(columns={target: f"{MARKUP}y", "rpde": f"{MARKUP}f"})
    path, out = tmp_path / "a&lt;.csv", tmp_path / "out"
    write_table(pd.concat([table.assign(date=day) for day in ("2024-01-01", "2024-02-01")]), path)
    options = ["--target", f"{MARKUP}y", "--features", f"{MARKUP}f", "-o", out, *ONCE]
    positive = ["--positive", f"={MARKUP}PD"] if command == "classify" else []
    assert run(command, path, *options, *positive)[0] == 0
    assert run("predict", out, path, "-o", out / "new.csv")[0] == 0
    for name in "report.html", "new.html":
        assert "<i>" not in text(out / name)
        assert "&lt;i&gt;" in text(out / name)
    assert "a&amp;lt;.csv" in text(out / "report.html")
    for name in "predictions.csv", "new.csv":
        assert not re.search("(^|,)=", text(out / name), re.MULTILINE)
        assert read_table(out / name)["speaker"][0] == f"={MARKUP}s00"


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_study_replaces_only_itself_unless_told_to(study, tmp_path):
    other = classify(cohort(tasks=1), "label", validation=QUICK, confounds=False)
    save_study(study, tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = files_in(tmp_path)
    with pytest.raises(FileExistsError, match="other data or options"):
        save_study(other, tmp_path)
    save_study(study, tmp_path)
    assert files_in(tmp_path) == before
    save_study(other, tmp_path, overwrite=True)
    assert {"model", "differences.csv", "notes.txt"} <= files_in(tmp_path).keys()
    assert "correlations.csv" not in files_in(tmp_path)


def test_the_command_refuses_another_or_an_edited_study_before_any_work(run, tmp_path, monkeypatch):
    write_table(cohort(tasks=1), table := tmp_path / "t.csv")
    words = "severity", table, "--target", "updrs", "-o", tmp_path / "out", *ONCE
    assert [run(*words, "--jobs", jobs)[0] for jobs in (1, 2)] == [0, 0]
    monkeypatch.setattr("fastvoice.workflows.load_corpora", None)
    assert "another table or other options" in run(*words, "--seed", 1)[2]
    (tmp_path / "out/report.html").write_text("my remarks")
    assert "report.html may have been edited" in run(*words)[2]
    write_table(cohort(1, tasks=1), table)
    assert "another table or other options" in run(*words)[2]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["report.html", "model", "results.json"])
def test_a_full_disk_leaves_the_earlier_study_whole(study, tmp_path, name):
    save_study(study, tmp_path)
    before = files_in(tmp_path)
    (tmp_path / f".{name}.new").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"):
        save_study(study, tmp_path, overwrite=True)
    assert files_in(tmp_path) == before


def test_predictions_may_grow_but_are_never_lost(run, study, tmp_path):
    model, new, out = tmp_path / "model", tmp_path / "new.csv", tmp_path / "out.csv"
    study.model.save(model)
    speakers = cohort(1, speakers=4)
    for count, status in ((2, 0), (3, 0), (2, 1)):
        write_table(speakers[speakers["speaker"].isin(speakers["speaker"].unique()[:count])], new)
        assert run("predict", model, new, "-o", out)[0] == status
    replace(study.model, verdict="another").save(model)
    assert "another model" in run("predict", model, new, "-o", out)[2]
    assert len(read_table(out)) == 3


@pytest.mark.parametrize("name", ["results.json", "report.html", "model", "predictions.csv"])
def test_a_study_spares_other_files(study, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match="--overwrite"):
        save_study(study, tmp_path)
    assert [text(path) for path in tmp_path.iterdir()] == ["mine"]


def test_predict_replaces_only_its_own_tables(run, study, tmp_path):
    model, new, out = tmp_path / "model", tmp_path / "new.csv", tmp_path / "out.csv"
    study.model.save(model)
    write_table(cohort(1, speakers=3), new)
    assert [run("predict", model, new, "-o", out)[0] for _ in range(2)] == [0, 0]
    assert run("predict", model, new)[1] == text(out)
    assert "also an input" in run("predict", model, new, "-o", new, "--overwrite")[2]
    out.write_text("speaker,updrs\na,1\n")
    assert "--overwrite" in run("predict", model, new, "-o", out)[2]
    assert text(out) == "speaker,updrs\na,1\n"


def test_a_table_from_excel_gives_the_same_figures(run, tmp_path):
    table = with_recording_columns(cohort(tasks=2, planted=[0], prefix="é")).round(4)
    table["duration_s"] = table["updrs"].round()
    table.to_csv(tmp_path / "clean.csv", index=False)
    saved = table.replace({"sex": {"F": "female"}}).rename(columns=str.title)
    saved.loc[0, "Speaker"] = " e\N{COMBINING ACUTE ACCENT}00"
    saved.columns = saved.columns.str.replace("_", " ")
    saved.to_csv(tmp_path / "excel.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    said = [
        run(
            "severity",
            tmp_path / name,
            "--target",
            "updrs",
            "-o",
            tmp_path / "out",
            "--overwrite",
            *ONCE,
        )[1]
        for name in ("clean.csv", "excel.csv")
    ]
    assert said[0] == said[1].replace("Updrs", "updrs").replace("excel.csv", "clean.csv")
    assert "Confound: duration" in said[0]
