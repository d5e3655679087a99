"""RPDE and DFA of voiced segments at 25 kHz, each scaled to a peak of 1."""

from functools import cache

import numba
import numpy as np
import pytest

import fastvoice as fv
from bench import corpora, peers
from fastvoice.dsp.frames import runs
from fastvoice.features.sets.nonlinear import HOP, RATE

SCALES = {"default": peers.DFA_SCALES, "log-spaced": np.geomspace(8, 600, 12).astype(int)}


@numba.njit
def scalar_loop(x):
    """The plain search at its best: compiled for these parameters, and stopping at max_period."""
    counts = np.zeros(1000, np.int64)
    points = len(x) - 150
    for i in range(points):
        ahead, left = x[i:], False
        for period in range(1, min(1000, points - i)):
            distance = 0.0
            for axis in range(4):
                distance += (ahead[50 * axis] - ahead[numba.uint64(period + 50 * axis)]) ** 2
            if distance > 0.2 * 0.2:
                left = True
            elif left:
                counts[period] += 1
                break
    return counts


@cache
def segments(kind):
    found = []
    for path in corpora.sample(kind):
        samples = corpora.load(path, RATE).astype(float)
        for start, stop in runs(fv.pitch(samples, RATE).f0 > 0):
            if stop - start >= 10:
                segment = samples[start * HOP : stop * HOP]
                found.append((segment - segment.mean()) / np.abs(segment - segment.mean()).max())
    return found


def enter(race, job, tool, measure, series):
    race(job, tool, lambda: [measure(x) for x in series], sum(map(len, series)) / RATE)


@pytest.mark.parametrize("tool", ["fastvoice", "scalar loop"])
def test_rpde(race, clips, tool):
    series = segments(clips[0])
    np.testing.assert_array_equal(fv.recurrence_histogram(series[0]), scalar_loop(series[0]))
    enter(race, f"RPDE, {clips[0]}", tool, fv.rpde if tool == "fastvoice" else scalar_loop, series)


@pytest.mark.parametrize("tool", ["fastvoice", "MFDFA"])
@pytest.mark.parametrize("scales", SCALES)
@pytest.mark.parametrize("form", ["segments", "whole files"])
def test_dfa(race, clips, form, scales, tool):
    kind, paths = clips
    series = segments(kind)
    if form == "whole files":
        series = [corpora.load(path, RATE).astype(float) for path in paths]
    dfa = fv.dfa if tool == "fastvoice" else peers.mfdfa
    job = f"DFA, {kind}, {form}, {scales} scales"
    enter(race, job, tool, lambda x: dfa(x, scales=SCALES[scales]), series)
