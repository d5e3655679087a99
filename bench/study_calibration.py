"""What the studies find in simulated tables: python -m bench.study_calibration [--studies 200]

It fails if any design gives false claims in over 5% of its studies of noise.
"""

import argparse
import sys
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from bench.study_designs import DESIGNS, WIDTHS, headline
from bench.tables import markdown
from fastvoice.study import Validation, classify, severity
from tests.cohorts import cohort, with_recording_columns

CHANCE = {"classify": ("auc", 0.5), "severity": ("spearman", 0)}
PLANTED = {"t1", "t2", "t3", "t4"}


def design_row(study, name, width, studies, run):
    noise = run(delayed(headline)(study, name, width, seed) for seed in range(studies))
    planted = run(delayed(headline)(study, name, width, s, True) for s in range(studies // 2))
    figure, chance = CHANCE[study]
    low, high = np.array([one[f"{figure}_interval"] for one in noise]).T
    return {
        "study": f"`{study}`",
        "design": name,
        "features": width,
        "false claims, %": 100 * np.mean([one["beats_baseline"] for one in noise]),
        "interval holds chance, %": 100 * np.mean((low <= chance) & (chance <= high)),
        "planted effect found, %": 100 * np.mean([one["beats_baseline"] for one in planted]),
    }


def with_many_tasks(seed):
    """Study 50 speakers in 37 tasks: once of noise, and once with a signal in four tasks."""
    table = with_recording_columns(cohort(1000 + seed, speakers=50, tasks=37), seed)
    noise = severity(table, "updrs", missing="none").results
    labels = classify(table, "label", features="rpde", validation=Validation(2, 1)).results
    signal = cohort(2000 + seed, speakers=50, tasks=37, planted=(1, 2, 3, 4))
    signal = severity(
        signal, "updrs", validation=Validation(repeats=1), confounds=False, missing="none"
    ).results
    low, high = noise["headline"]["spearman_interval"]
    pooled = next(s for s in signal["within"]["setups"] if s["setup"] == "pooled")["per_speaker"]
    return {
        "noise: `severity` claims to beat the baseline": noise["headline"]["beats_baseline"],
        "noise: its Spearman's interval holds chance": low <= 0 <= high,
        "noise: `severity` reports a confound": bool(noise["confounds"]),
        "noise: `classify` reports a confound": bool(labels["confounds"]),
        "signal: `severity` beats the baseline": signal["headline"]["beats_baseline"],
        "signal: it selects all four tasks": set(signal["selected_tasks"]) >= PLANTED,
        "signal: it has a lower RMSE than one model": signal["headline"]["rmse"] < pooled["rmse"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    run, studies = Parallel(arguments.jobs), arguments.studies
    designs = pd.DataFrame(
        design_row(*one, studies, run) for one in product(CHANCE, DESIGNS, WIDTHS)
    )
    print(markdown(designs), end="\n\n")
    counts = pd.DataFrame(run(map(delayed(with_many_tasks), range(studies // 4)))).sum()
    print(markdown(pd.DataFrame({"37 tasks": counts.index, f"of {studies // 4}": counts.array})))
    sys.exit(bool((designs["false claims, %"] > 5).any()))


if __name__ == "__main__":
    main()
