import sys

import numpy as np
import pytest
import soundfile

import fastvoice as fv
from fastvoice import simulate


@pytest.fixture
def shown(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", np.pad(simulate.vowel(2).samples, (0, 32000)), 16000)

    def lines(*words):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", "90")
        return [line.split() for line in run("extract", "a.wav", "-q", *words)[1].splitlines()]

    return lines


def test_one_row_stands_as_a_line_for_each_column(shown):
    assert ["rpde", f"{fv.extract('a.wav')['rpde']:.5g}"] in shown()


def test_many_rows_show_the_measures_that_fit(shown):
    header, *lines = shown("--window", 1)
    assert header[:6] == ["path", "start_s", "end_s", "status", "message", "voiced_ratio"]
    assert len(" ".join(header)) <= 90
    assert lines[3][4] == lines[-2][0]
    assert "writes them all" in " ".join(lines[-1])


def test_the_message_is_one_short_line():
    row = fv.extract(simulate.vowel(0.3).samples, 16000, features="all")
    assert len(set(row.reasons.values())) > 2
    assert 0 < len(row.message) < 200
