"""What the studies find in simulated tables: python -m bench.study_calibration [--tables 50]"""

import argparse

import numpy as np
import pandas as pd

from bench.tables import markdown
from fastvoice.study import classify, severity
from tests.cohorts import cohort, with_recording_columns

PLANTED = {"t1", "t2", "t3", "t4"}


def share(flags):
    flags = list(flags)
    return f"{sum(map(bool, flags))} of {len(flags)}"


def mean(results, name):
    values = [one["headline"][name] for one in results]
    return f"{np.mean(values):z.3f} (SD {np.std(values, ddof=1):.2f})"


def pooled_rmse(results):
    setups = results["within"]["setups"]
    return next(s for s in setups if s["setup"] == "pooled")["per_speaker"]["rmse"]


def noise_rows(study, target, figure, tables):
    noise = (cohort(1000 + seed, speakers=50, tasks=37) for seed in range(tables))
    results = [study(with_recording_columns(t, s), target).results for s, t in enumerate(noise)]
    name = f"`{study.__name__}` on noise"
    yield name, f"mean headline `{figure}`", mean(results, figure)
    yield (
        name,
        "claims to beat the baseline",
        share(r["headline"]["beats_baseline"] for r in results),
    )
    chance = {"spearman": 0, "auc": 0.5}[figure]
    intervals = (one["headline"][f"{figure}_interval"] for one in results)
    yield (
        name,
        "its 95% interval holds chance",
        share(low <= chance <= high for low, high in intervals),
    )
    yield name, "reports a confound", share(one["confounds"] for one in results)


def planted_rows(tables):
    planted = (cohort(2000 + s, speakers=50, tasks=37, planted=(1, 2, 3, 4)) for s in range(tables))
    results = [severity(table, "updrs", confounds=False).results for table in planted]
    selected = [set(one["selected_tasks"]) for one in results]
    name = "`severity`, signal in 4 tasks"
    yield name, "mean headline `spearman`", mean(results, "spearman")
    yield name, "selects all four", share(tasks >= PLANTED for tasks in selected)
    yield (
        name,
        "other tasks selected, of 33",
        f"{np.mean([len(t - PLANTED) for t in selected]):.1f}",
    )
    yield (
        name,
        "lower RMSE than one pooled model",
        share(r["headline"]["rmse"] < pooled_rmse(r) for r in results),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=50)
    tables = parser.parse_args().tables
    rows = [
        *noise_rows(severity, "updrs", "spearman", tables),
        *noise_rows(classify, "label", "auc", tables),
        *planted_rows(max(tables // 5, 2)),
    ]
    print(markdown(pd.DataFrame(rows, columns=["study", "figure", "result"])))


if __name__ == "__main__":
    main()
