"""Measured rows and corrected exports outlast offline audio and a damaged resume state."""

import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fastvoice as fv
from fastvoice.corpus.options import CorpusOptions
from fastvoice.corpus.run import Run
from fastvoice.features.sets.voicing import Voicing
from fastvoice.tables import read_table
from tests.recordings import clips, run_command, save, vowel

MANIFEST = "path,start\n" + "".join(f"data/000{n}.wav,0.{n}\n" for n in range(4))


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips(Path("data"), 4)
    Path("m.csv").write_text(MANIFEST)


def run(inputs="data", **options):
    options = CorpusOptions(**{"output": "t.csv", "features": "voicing", **options})
    extraction = Run(inputs, options, keeps_cells=False)
    list(extraction.results())
    return extraction.counts


@pytest.mark.parametrize("inputs", ["data", "m.csv", "data/{take}.wav"])
@pytest.mark.parametrize(
    "options", [{}, {"window": 0.2, "jobs": 1}, {"output": "t.parquet"}], ids=str
)
@pytest.mark.parametrize("has_state", [True, False])
def test_rows_stay_while_their_audio_is_gone(inputs, options, has_state):
    run(inputs, **options)
    table = Path(options.get("output", "t.csv"))
    before = table.read_bytes()
    Path("data/0001.wav").unlink()
    Path("data/0002.wav").write_bytes(b"")  # As a cloud folder's placeholder is.
    for state in () if has_state else Path().glob("*.resume"):
        state.unlink()
    for _ in range(2):
        counts = run(inputs, **options)
        assert (table.read_bytes(), counts.unchecked, counts.failed) == (before, 2, 0)
    assert run(inputs, overwrite=True, **options).failed == 1 + (inputs == "m.csv")


def test_the_run_says_how_many_it_could_not_check():
    run("m.csv")
    shutil.rmtree("data")
    status, _, messages = run_command("m.csv", "-o", "t.csv")
    assert (status, "4 recording(s) could not be checked" in messages) == (0, True)


def test_a_row_leaves_with_its_line_of_the_manifest_and_a_renamed_file_counts_once():
    run("m.csv")
    Path("m.csv").write_text(MANIFEST.replace("data/0001.wav,0.1\n", ""))
    assert run("m.csv").rows == 3
    run(output="found.csv")
    Path("data/0001.wav").rename("data/renamed.wav")
    assert run(output="found.csv").rows == 4


def test_unchanged_content_is_not_measured_again(tmp_path):
    run()
    Path("data/0000.wav").chmod(0o600)
    os.utime("data/0001.wav")
    shutil.copytree(tmp_path, copy := tmp_path.with_name(tmp_path.name + "-copy"))
    assert run().reused == run(copy / "data", output=copy / "t.csv").reused == 4


@pytest.mark.parametrize("options", [{}, {"window": 0.2}, {"channel": "each"}], ids=str)
def test_one_more_set_measures_only_that_set(options, monkeypatch):
    run(features="voicing,prosody,timing", output="fresh.csv", **options)
    run(**options)
    monkeypatch.setattr(Voicing, "add", None)
    run(features="voicing,prosody,timing", **options)
    assert Path("t.csv").read_bytes() == Path("fresh.csv").read_bytes()
    with pytest.raises(FileExistsError, match="features="):
        run(**options)


def test_a_set_that_could_not_be_added_is_added_once_its_audio_is_back():
    run()
    Path("data/0001.wav").rename("away")
    run(features="voicing,prosody")
    row = read_table("t.csv").iloc[1]
    assert (row["voiced_s"] > 0, row["f0_mean_hz"] > 0) == (True, False)
    Path("away").rename("data/0001.wav")
    assert run(features="voicing,prosody").reused == 3
    assert read_table("t.csv")["f0_mean_hz"].notna().all()


def test_a_flipped_bit_in_a_stored_value_costs_only_that_recording():
    run()
    before, state = Path("t.csv").read_bytes(), bytearray(Path("t.csv.resume").read_bytes())
    state[state.index(struct.pack("<d", read_table("t.csv")["level_dbfs"][2])) + 6] ^= 1
    Path("t.csv.resume").write_bytes(state)
    assert (run().reused, Path("t.csv").read_bytes()) == (3, before)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.integers(0, 10**6), st.integers(0, 7))
def test_no_flipped_bit_changes_or_loses_a_row(position, bit):
    save(Path("data/0004.wav"), vowel())
    run(overwrite=True)
    Path("data/0004.wav").unlink()
    before, state = Path("t.csv").read_bytes(), bytearray(Path("t.csv.resume").read_bytes())
    used = [at for at, byte in enumerate(state) if byte and at != 63]  # That one is the version.
    state[used[position % len(used)]] ^= 1 << bit
    Path("t.csv.resume").write_bytes(state)
    run()
    assert Path("t.csv").read_bytes() == before


def test_a_corrected_export_survives_even_new_audio():
    run(segments="grids")
    edited, untouched = (Path(f"grids/000{n}.wav.segments.TextGrid") for n in range(2))
    edited.write_text(corrected := edited.read_text().replace('"speech"', '"cough"'))
    before = untouched.read_text()
    for name in ("0000", "0001"):
        save(Path(f"data/{name}.wav"), vowel(200.0, 0.8))
    with pytest.warns(UserWarning, match="1 exported file.s. have been edited"):
        fv.extract_corpus("data", output="t.csv", features="voicing", segments="grids")
    assert (edited.read_text(), untouched.read_text() != before) == (corrected, True)
    run(segments="grids", overwrite=True)
    assert edited.read_text() != corrected


def test_without_a_table_an_export_replaces_only_its_own_bytes():
    for _ in range(2):
        run(output=None, segments="grids")
    Path("grids/0000.wav.segments.TextGrid").write_text("mine")
    with pytest.raises(FileExistsError, match="0000"):
        run(output=None, segments="grids")
    assert Path("grids/0000.wav.segments.TextGrid").read_text() == "mine"


def test_a_time_that_is_spelled_otherwise_is_the_same_excerpt():
    Path("m.csv").write_text("path,start\ndata/0000.wav,0.10\n")
    run("m.csv")
    Path("m.csv").write_text("path,start\ndata/0000.wav,0.1\n")
    shutil.rmtree("data")
    assert run("m.csv").unchecked == 1


def test_rows_do_not_outlast_a_recording_or_a_grid_that_is_known_to_have_changed():
    save(Path("stereo/a.wav"), np.tile(vowel()[:, None], 2))
    run("stereo", channel=2, output="stereo.csv")
    save(Path("stereo/a.wav"), vowel(200.0))
    assert run("stereo", channel=2, output="stereo.csv").failed == 1
    run(output=None, segments="grids")
    run(textgrids="grids", speech_tier="speech")
    cut, gone = (Path(f"grids/000{n}.wav.segments.TextGrid") for n in range(2))
    cut.write_text(cut.read_text()[:-20])
    gone.unlink()
    counts = run(textgrids="grids", speech_tier="speech")
    assert (counts.failed, counts.unchecked) == (1, 1)


def test_a_corrected_grid_that_the_run_reads_is_never_replaced():
    run(output=None, segments="grids")
    grid = Path("grids/0000.wav.segments.TextGrid")
    grid.write_text(corrected := grid.read_text().replace('"voiced"', '"creaky"'))
    run(textgrids="grids", speech_tier="speech", segments="grids", overwrite=True)
    assert grid.read_text() == corrected
