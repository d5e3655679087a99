"""The public names explain themselves: to `help`, to a type checker, and by examples that run."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastvoice as fv
from fastvoice import simulate
from fastvoice.corpus.options import CorpusKeywords, CorpusOptions
from fastvoice.settings import Options

PACKAGES = [
    import_module(f"fastvoice{name}") for name in ("", ".tables", ".models", ".study", ".workflows")
]
PUBLIC = {f"{p.__name__}.{name}": getattr(p, name) for p in PACKAGES for name in p.__all__}
MEASURING = [fv.extract, fv.extract_windows, fv.pitch, fv.transition_spectrograms, fv.Stream]
MEASURING += [fv.extract_corpus, fv.iter_corpus, fv.VoiceFeatures]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    if "CNN" in name:
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    names = {"fv": fv, "np": np, "pd": pd, "simulate": simulate}
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(PUBLIC[name]), names, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("function", MEASURING)
def test_every_setting_shows_by_name_with_its_default_and_meaning(function):
    parameters = inspect.signature(function).parameters
    text = inspect.getdoc(function) + inspect.getdoc(function.__init__)
    assert all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values())
    for name, setting in inspect.signature(fv.Settings).parameters.items():
        assert parameters[name].default == setting.default
        assert re.search(rf"^{name} : ", text, re.M)


def test_type_checkers_know_the_same_options():
    settings, corpus = (
        set(inspect.signature(one).parameters) for one in (fv.Settings, CorpusOptions)
    )
    assert set(Options.__annotations__) == settings
    assert set(CorpusKeywords.__annotations__) == settings | corpus


@pytest.mark.parametrize(
    "function", [fv.extract, fv.pitch, fv.enhance, fv.Stream, fv.VoiceFeatures]
)
def test_another_library_s_word_for_the_rate_leads_to_ours(function):
    with pytest.raises(ValueError, match="'sr'; did you mean 'sample_rate'"):
        function(np.zeros(9), sr=16000)


def test_a_type_checker_catches_wrong_names(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "fv.extrct('a')",
        "fv.extract_corpus('a', windwo=1)",
        "x: str = fv.enhance([0.0], 8000)",
    ]
    lines += [
        "fv.extract_corpus('a', window=1, channel='each')",
        "fv.extract('a', start=1, f0_min=75)",
    ]
    (tmp_path / "use.py").write_text("\n".join(["import fastvoice as fv", *lines]))
    source = Path(fv.__file__).parents[1]
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "use.py"]
    said = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(source)},
        capture_output=True,
        text=True,
    ).stdout
    assert re.findall(r"use\.py:(\d): error", said) == ["2", "3", "4"]
