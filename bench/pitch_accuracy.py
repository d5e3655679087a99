"""Score pitch trackers against laryngograph references, in noise and on a telephone channel.

    python -m bench.pitch_accuracy [fastvoice] [Praat] [RAPT] ...

These recordings and the cafe noise are for evaluation only: never train or tune on them.
"""

import sys
import zlib
from functools import cache

import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy import signal

from bench.corpora import DATA
from bench.tables import markdown
from fastvoice.dsp.frames import RATE
from fastvoice.workflows.benchmark.jobs import TRACKERS
from fastvoice.workflows.benchmark.pitch_error import SUFFIX, errors, read_reference

CONDITIONS = ("clean", "white10", "white0", "cafe10", "cafe0", "phone")
TITLES = {
    "frame_error_pct": "F0 frame error, %",
    "gross_error_pct": "Gross pitch error (over 20%), %",
    "fine_error_cents": "Fine error, cents",
    "voiced_bias_pct": "Voiced time against the truth, %",
}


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


def evaluate(tracker, recordings):
    """Pool the frames of recordings, each (samples, rate, reference track)."""
    return errors((reference, tracker(samples, rate)) for samples, rate, reference in recordings)


def takes(corpus, condition):
    for path in sorted((DATA / "pitch" / corpus).glob("*.flac")):
        samples = soxr.resample(*soundfile.read(path), RATE)
        yield *degrade(samples, condition, path.stem), read_reference(path.with_suffix(SUFFIX))


def main(names=()):
    trackers = {name: TRACKERS[name] for name in names or TRACKERS}
    for corpus in "fda", "arctic":
        scores = {}
        for condition in CONDITIONS:
            heard = list(takes(corpus, condition))
            scores |= {(name, condition): evaluate(t, heard) for name, t in trackers.items()}
        for measure, title in TITLES.items():
            table = pd.DataFrame(scores).loc[measure].unstack()
            table = table.loc[list(trackers), list(CONDITIONS)].rename_axis("tracker")
            table["mean"] = table.mean(axis=1)
            table = table.round(2 if measure == "gross_error_pct" else 1).reset_index()
            print(f"\n{corpus.upper()}: {title}\n\n{markdown(table)}")


if __name__ == "__main__":
    main(sys.argv[1:])
