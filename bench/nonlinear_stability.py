"""How the scaling of a vowel affects its RPDE: python -m bench.nonlinear_stability"""

import numpy as np
import pandas as pd

import fastvoice as fv
from bench import corpora
from bench.tables import markdown
from fastvoice.features.sets.nonlinear import HOP, RATE


def customary(samples):
    voiced = np.flatnonzero(fv.pitch(samples, RATE).voiced)
    x = samples[voiced[0] * HOP : voiced[-1] * HOP]
    return fv.rpde((x - x.mean()) / np.abs(x - x.mean()).max())


def piecewise(samples):
    return fv.extract(samples, RATE, features="nonlinear")["rpde"]


def clicked(samples):
    """Set one sample, half-way through the sound's energy, to three times the peak."""
    energy, changed = np.cumsum(np.square(samples, dtype=float)), samples.copy()
    changed[np.searchsorted(energy, energy[-1] / 2)] = 3 * np.abs(samples).max()
    return changed


def main():
    paths = corpora.recordings("italian", "vowel_a")
    pairs = [(p, p.with_stem(p.stem[:-1] + "2")) for p in paths if p.stem.endswith("_1")]
    takes = [[corpora.load(p, RATE) for p in pair] for pair in pairs if pair[1] in paths]
    rows = []
    for name, measure in ("the whole vowel's peak", customary), ("the set", piecewise):
        first, second, click = np.array(
            [[measure(a), measure(b), measure(clicked(a))] for a, b in takes]
        ).T
        rows.append(
            {
                "scaled by": name,
                "pairs": len(takes),
                "mean RPDE": np.mean([first, second]),
                "correlation between takes": np.corrcoef(first, second)[0, 1],
                "mean change from one click": np.abs(click - first).mean(),
            }
        )
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
