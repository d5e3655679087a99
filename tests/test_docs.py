"""The manual's examples run, and its links lead somewhere."""

import csv
import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
import soundfile
from typer.testing import CliRunner

import fastvoice as fv
from fastvoice import simulate
from fastvoice.cli.app import build_app

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(name):
    text = PAGES[name].read_text(encoding="utf-8")
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """The files that the examples name, all simulated."""
    folder = tmp_path_factory.mktemp("manual")
    soundfile.write(folder / "a.wav", simulate.speech(6).samples, 16000)
    soundfile.write(folder / "vowel.wav", simulate.vowel(2, silence=0.3, snr_db=50).samples, 16000)
    rows = [("path", "speaker", "sex", "age", "task", "updrs", "label")]
    for index in range(20):
        score, sex = 2 * index, "fm"[index % 2]
        voice = simulate.Voice(
            200 - 80 * (index % 2), 0.3 + score / 40, 2 + score / 8, 28 - score / 3
        )
        for task, say in (("vowel", simulate.vowel), ("reading", simulate.speech)):
            path = folder / f"recordings/{task}/s{index:02}_1.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, say(1.5, voice, seed=index, snr_db=45).samples, 16000)
            person = (f"s{index:02}", sex, 55 + index * 7 % 20)
            rows.append((f"{task}/{path.name}", *person, task, score, ("control", "pd")[index > 9]))
    with (folder / "recordings/manifest.csv").open("w", newline="") as manifest:
        csv.writer(manifest).writerows(rows)
    fv.extract_corpus(
        folder / "recordings/manifest.csv", output=folder / "table.csv", features="all"
    )
    return folder


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_the_examples_run(name, workspace, tmp_path, monkeypatch):
    if name == "cnn.md":
        pytest.importorskip("torch")
        pytest.importorskip("optuna")
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "copy"))
    namespace = {"__name__": "manual"}
    for language, code in examples(name):
        if language == "python":
            missing = [m for m in re.findall(r"^import (\w+)", code, re.M) if not find_spec(m)]
            if not missing:
                exec(compile(code, name, "exec"), namespace)
            continue
        for line in re.findall(r"^\$ fastvoice (.*)", code.replace("\\\n", ""), re.MULTILINE):
            arguments = shlex.split(line, comments=True)
            result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"


def test_the_web_service_answers(workspace):
    client = pytest.importorskip("fastapi.testclient")
    namespace = {}
    exec(next(code for _, code in examples("embedding.md") if "FastAPI" in code), namespace)
    post, kind = client.TestClient(namespace["app"]).post, {"content-type": "audio/wav"}
    answer = post("/measure", content=(workspace / "a.wav").read_bytes(), headers=kind)
    assert answer.json() == fv.extract(workspace / "a.wav").to_dict()
    assert post("/measure", content=b"no audio", headers=kind).status_code == 422


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files_and_headings(name):
    text = PAGES[name].read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        page = PAGES[name].parent / target if target else PAGES[name]
        assert page.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text(encoding="utf-8")
    assert [name for name in PAGES if f"(docs/{name})" not in readme] == ["README.md"]
