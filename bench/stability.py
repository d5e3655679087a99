"""How far noise and the recording chain move the default measures, on the Italian recordings.

python -m bench.stability

The cafe noise is for evaluation only: never tune on it.
"""

import numpy as np
import pandas as pd
import soundfile
import soxr

import fastvoice as fv
from bench import corpora
from bench.pitch_accuracy import degrade
from bench.tables import markdown

MEASURES = ["voiced_ratio", "rpde", "dfa_alpha"]
TOLERANCE = 0.02


def _clicked(samples):
    samples = samples.copy()
    samples[len(samples) // 2] = 3 * np.abs(samples).max()
    return samples


CHAINS = {
    "gain of -40 dB": lambda x: (x / 100, 16_000),
    "DC offset": lambda x: (x + 0.1, 16_000),
    "one click": lambda x: (_clicked(x), 16_000),
    "1 s of leading zeros": lambda x: (np.pad(x, (16_000, 0)), 16_000),
    "resampled to 44.1 kHz": lambda x: (soxr.resample(x, 16_000, 44_100), 44_100),
}


def chain_changes(paths):
    rows = []
    for path in paths:
        samples = corpora.load(path)
        before = fv.extract(samples, 16_000)
        for name, chain in CHAINS.items():
            after = fv.extract(*chain(samples))
            changes = {measure: abs(after[measure] - before[measure]) for measure in MEASURES}
            rows.append({"file": path.stem, "change": name, **changes})
    return pd.DataFrame(rows)


def noise_changes(paths):
    rows = []
    for path in paths:
        samples = corpora.load(path)
        ratios = {
            condition: fv.extract(*degrade(samples, condition, path.stem), features="voicing")
            for condition in ("clean", "white10", "cafe10", "phone")
        }
        clean = ratios.pop("clean")["voiced_ratio"]
        rows.append({name: abs(row["voiced_ratio"] - clean) for name, row in ratios.items()})
    return pd.DataFrame(rows)


def main():
    paths = [path for path in corpora.recordings() if soundfile.info(path).samplerate == 16_000]
    changes = chain_changes(paths).groupby("change", sort=False)[MEASURES]
    for title, table in (
        ("Mean change", changes.mean()),
        ("Largest change", changes.max()),
        (f"Files that move by over {TOLERANCE}", changes.agg(lambda c: (c > TOLERANCE).sum())),
    ):
        print(f"{title}, of {len(paths)} files\n\n{markdown(table.reset_index())}\n")
    table = noise_changes(corpora.recordings(task="read_phrases")).agg(["mean", "max"])
    print(f"Change in the voiced ratio of the read phrases\n\n{markdown(table.reset_index())}")


if __name__ == "__main__":
    main()
