"""logMMSE of real recordings, with white noise added at 10 dB."""

import numpy as np
import pytest

import fastvoice as fv
from bench import corpora, peers


@pytest.mark.filterwarnings("ignore:even the quietest")
@pytest.mark.parametrize("tool", ["fastvoice", "logmmse"])
@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_enhance(race, clips, rate, tool):
    kind, paths = clips
    rng = np.random.default_rng(0)
    clean = [corpora.load(path, rate) for path in paths]
    noisy = [x + rng.normal(0, x.std() / 10**0.5, len(x)).astype(np.float32) for x in clean]
    enhance = fv.enhance if tool == "fastvoice" else peers.logmmse
    seconds = sum(map(len, noisy)) / rate
    race(f"logMMSE, {kind}, {rate} Hz", tool, lambda: [enhance(x, rate) for x in noisy], seconds)
