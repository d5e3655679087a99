import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import fastvoice as fv
from fastvoice import simulate
from fastvoice.cli.app import build_app
from fastvoice.engine.extraction import measure
from fastvoice.workflows.report.recording import draw
from fastvoice.workflows.report.sketch import Sketch

SPEECH = simulate.speech(3).samples


def plot(*arguments):
    CliRunner().invoke(build_app(), ["plot", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write(path := tmp_path / "$a_^$.wav", SPEECH, 16000, subtype="FLOAT")
    return path


def test_the_picture_shows_what_was_measured(recording):
    wave, _, pitch, returns, dfa, _ = draw(recording, fv.Settings(), start=1).axes
    result, track = fv.extract(SPEECH[16000:], 16000), fv.pitch(SPEECH[16000:], 16000)
    np.testing.assert_allclose(pitch.lines[0].get_data(), [track.times + 1, track.f0])
    assert wave.get_xlim() == (1, len(SPEECH) / 16000)
    assert returns.get_title() == f"RPDE {result['rpde']:.3f}"
    slope = np.polyfit(*np.log(dfa.lines[0].get_data()), 1)[0]
    assert slope == pytest.approx(result["dfa_alpha"])


@pytest.mark.parametrize("name", ["p.png", "p.svg", "p.PDF"])
def test_a_plot_replaces_only_that_recording_s_unedited_plot(recording, name):
    output = recording.with_name(name)
    output.write_text("mine")
    with pytest.raises(FileExistsError, match="--overwrite"):
        plot(recording, "-o", output)
    assert output.read_text() == "mine"
    plot(recording, "-o", output, "--overwrite", "--end", 0.5)
    first = output.read_bytes()
    plot(recording, "-o", output, "--end", 1)
    assert output.read_bytes() != first
    soundfile.write("other.wav", np.zeros(8000), 8000)
    with pytest.raises(FileExistsError, match="--overwrite"):
        plot("other.wav", "-o", output)
    output.write_bytes(b"edited" + output.read_bytes())
    with pytest.raises(FileExistsError, match="--overwrite"):
        plot(recording, "-o", output)


@pytest.mark.parametrize("samples", [np.zeros(8000), np.full(3, 0.5)])
def test_a_recording_without_a_voice_is_drawn(recording, samples):
    soundfile.write("quiet.wav", samples, 8000)
    plot("quiet.wav")
    assert recording.with_name("quiet.png").read_bytes().startswith(b"\x89PNG")


def test_nothing_to_draw_is_an_error(recording):
    with pytest.raises(ValueError, match="no samples to plot after 60 s"):
        plot(recording, "--start", 60)


def test_a_long_recording_is_sketched_thinly():
    sketch, samples = Sketch(), np.tile(SPEECH, 80)
    list(measure(samples, 16000, fv.Settings.of(features="voicing"), observer=sketch.add))
    assert len(sketch.spectra()) < 20_000 < len(samples) / 160
    assert sketch.envelope()[:, 2].max() == pytest.approx(samples.max(), abs=1e-3)
