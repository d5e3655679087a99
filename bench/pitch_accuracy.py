"""Score pitch trackers against laryngograph references, in noise and on a telephone channel.

    python -m bench.pitch_accuracy [fastvoice] [Praat] [RAPT] [SwiftF0]

These recordings and the cafe noise are for evaluation only: never train or tune on them.
"""

import sys
import time
import zlib
from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy import signal

import fastvoice as fv
from bench import peers
from bench.corpora import DATA
from bench.machine import one_core
from bench.tables import markdown
from fastvoice.dsp.frames import RATE

CONDITIONS = ("clean", "white10", "white0", "cafe10", "cafe0", "phone")
PEERS = {"Praat": peers.praat_pitch, "RAPT": peers.rapt_pitch, "SwiftF0": peers.swift_pitch}
TITLES = {
    "ffe": "F0 frame error, %",
    "gpe": "Gross pitch error (over 20%), %",
    "fine": "Fine error, cents",
    "voiced_bias": "Voiced time against the truth, %",
    "speed": "Times real time",
}


def our_pitch(samples, rate):
    track = fv.pitch(samples, rate)
    return track.times, track.f0


@cache
def _noise(kind):
    return soxr.resample(*soundfile.read(DATA / "noise" / f"{kind}.flac"), RATE)


def degrade(samples, condition, key):
    """Apply "clean", "phone" or "<noise><SNR in dB over the whole file>"; `key` seeds the noise."""
    if condition == "clean":
        return samples, RATE
    if condition == "phone":  # Zero phase, so the references stay aligned.
        band = signal.butter(4, [300, 3400], "band", fs=RATE, output="sos")
        return soxr.resample(signal.sosfiltfilt(band, samples), RATE, 8000), 8000
    kind = condition.rstrip("-0123456789")
    rng = np.random.default_rng(zlib.crc32(key.encode()))
    if kind == "white":
        noise = rng.standard_normal(len(samples))
    else:
        noise = np.resize(np.roll(_noise(kind), rng.integers(len(_noise(kind)))), len(samples))
    snr_db = float(condition[len(kind) :])
    mixed = samples + noise * samples.std() / noise.std() * 10 ** (-snr_db / 20)
    return mixed / max(1.0, np.abs(mixed).max()), RATE


def sample(times, f0, at):
    """Read a track at other times: voicing from the nearest frame, F0 interpolated where smooth."""
    times, f0 = np.asarray(times, float), np.maximum(np.nan_to_num(np.asarray(f0, float)), 0)
    right = np.clip(np.searchsorted(times, at), 1, len(times) - 1)
    a, b = f0[right - 1], f0[right]
    w = (at - times[right - 1]) / (times[right] - times[right - 1])
    smooth = np.minimum(a, b) > 0.8 * np.maximum(a, b)
    values = np.where(smooth, a + np.clip(w, 0, 1) * (b - a), np.where(w < 0.5, a, b))
    return np.where((w < -1) | (w > 2), 0.0, values)


def errors(reference, estimate):
    """Compare tracks in which 0 is unvoiced; frames whose reference is NaN are not scored."""
    scored = ~np.isnan(reference)
    reference, estimate = reference[scored], estimate[scored]
    truly, called = reference > 0, estimate > 0
    ratio = estimate[truly & called] / reference[truly & called]
    gross = np.abs(ratio - 1) > 0.2
    return {
        "ffe": 100 * (np.sum(truly != called) + gross.sum()) / len(reference),
        "gpe": 100 * np.mean(gross),
        "fine": np.abs(1200 * np.log2(ratio[~gross])).mean(),
        "voiced_bias": 100 * (called.sum() / truly.sum() - 1),
    }


def evaluate(tracker, recordings: Iterable[tuple]):
    """Pool the frames of recordings, each (samples, rate, reference times, reference F0)."""
    references, estimates, heard, spent = [], [], 0.0, 0.0
    for samples, rate, times, f0 in recordings:
        started = time.process_time()
        track = tracker(samples, rate)
        spent += time.process_time() - started
        heard += len(samples) / rate
        references.append(f0)
        estimates.append(sample(*track, times))
    return errors(np.concatenate(references), np.concatenate(estimates)) | {"speed": heard / spent}


def takes(corpus, condition):
    for path in sorted((DATA / "pitch" / corpus).glob("*.flac")):
        samples = soxr.resample(*soundfile.read(path), RATE)
        times, f0 = np.loadtxt(path.with_suffix(".f0.csv"), delimiter=",", skiprows=1).T
        yield *degrade(samples, condition, path.stem), times, f0


def main(names=()):
    trackers = {"fastvoice": our_pitch, **PEERS}
    trackers = {name: trackers[name] for name in names or trackers}
    for tracker in trackers.values():
        tracker(np.random.default_rng(0).normal(0, 0.1, RATE), RATE)  # Loads its model.
    for corpus in "fda", "arctic":
        scores = {}
        for condition in CONDITIONS:
            heard = list(takes(corpus, condition))
            with one_core():
                scores |= {(name, condition): evaluate(t, heard) for name, t in trackers.items()}
        for measure, title in TITLES.items():
            table = pd.DataFrame(scores).loc[measure].unstack()
            table = table.loc[list(trackers), list(CONDITIONS)].rename_axis("tracker")
            table["mean"] = table.mean(axis=1)
            table = table.round(2 if measure == "gpe" else 1).reset_index()
            print(f"\n{corpus.upper()}: {title}\n\n{markdown(table)}")


if __name__ == "__main__":
    main(sys.argv[1:])
