"""The voice report beside Praat's, and the phonation set beside DisVoice's, file to row."""

import pytest

import fastvoice as fv
from bench import corpora, peers


@pytest.mark.parametrize("tool", ["fastvoice", "Praat"])
@pytest.mark.parametrize("cpps", [False, True], ids=["no_cpps", "cpps"])
def test_voice_report(race, clips, tmp_path, cpps, tool):
    kind, paths = clips
    paths = corpora.as_wav(paths[:1] if cpps else paths, tmp_path)  # Praat's CPPS is slow.

    def run():
        for path in paths:
            if tool == "Praat":
                peers.praat_voice_report(path, cpps=cpps)
            else:
                fv.extract(path, features="voice_report", cpps=cpps)

    job = f"voice report {'with' if cpps else 'without'} CPPS, {kind}, WAV"
    race(job, tool, run, corpora.seconds_in(paths))


@pytest.mark.parametrize("tool", ["fastvoice", "DisVoice"])
def test_phonation(race, clips, tmp_path, tool):
    kind, paths = clips
    paths = corpora.as_wav(paths, tmp_path)

    def run():
        for path in paths:
            if tool == "DisVoice":
                peers.disvoice(path, ["phonation"])
            else:
                fv.extract(path, features="phonation")

    race(f"phonation, {kind}, WAV", tool, run, corpora.seconds_in(paths))
