"""The pitch track on real recordings. The references are for evaluation: never tune on them."""

import numpy as np
import pytest

import fastvoice as fv
from bench import pitch_accuracy

FDA_LIMITS = {"clean": 4.7, "white10": 4.7, "white0": 6, "cafe10": 13, "cafe0": 27, "phone": 6}


def scores(corpus, condition):
    takes = pitch_accuracy.takes(corpus, condition)
    return pitch_accuracy.evaluate(pitch_accuracy.our_pitch, takes)


@pytest.mark.parametrize("condition", FDA_LIMITS)
def test_fda(data, condition):
    found = scores("fda", condition)
    assert found["ffe"] <= FDA_LIMITS[condition]
    if condition == "clean":
        assert found["gpe"] <= 0.8
        assert found["fine"] <= 25
    if condition not in ("white0", "cafe0"):
        assert abs(found["voiced_bias"]) <= 5


@pytest.mark.xfail(reason="24.4 cents: see the accuracy section of docs/pitch.md")
def test_fda_fine_error_meets_its_target(data):
    assert scores("fda", "clean")["fine"] <= 24


def test_arctic(data):
    assert np.mean([scores("arctic", condition)["ffe"] for condition in FDA_LIMITS]) < 9.9


def test_every_telephone_vowel_is_mostly_voiced(data):
    voiced = [fv.pitch(path).voiced.mean() for path in (data / "phone").rglob("*.flac")]
    assert len(voiced) == 81
    assert min(voiced) > 0.7
    assert np.mean(voiced) > 0.95


@pytest.mark.parametrize("noise", ["street", "wind"])
def test_outdoor_noise_is_seldom_voiced(data, noise):
    assert fv.pitch(data / "noise" / f"{noise}.flac").voiced.mean() < 0.1
