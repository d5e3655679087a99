"""The pitch track of an array, beside Praat's autocorrelation, RAPT and SwiftF0."""

import pytest

import fastvoice as fv
from bench import corpora
from bench.pitch_accuracy import PEERS


@pytest.mark.parametrize("tool", ["fastvoice", *PEERS])
def test_pitch(race, clips, tool):
    kind, paths = clips
    arrays, track = [corpora.load(path) for path in paths], PEERS.get(tool, fv.pitch)
    seconds = corpora.seconds_in(paths)
    race(f"pitch, {kind}", tool, lambda: [track(samples, 16_000) for samples in arrays], seconds)
