"""The time of studies: python -m bench.study_speed [study] [search] [scale] [limit]"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from bench import study_designs
from bench.tables import markdown
from fastvoice.models import SearchedSVM
from fastvoice.models.svm import C_GRID, stratified_speaker_folds, usable_gammas
from fastvoice.study import classify
from fastvoice.study.design import MOST_SPEAKERS
from tests.cohorts import cohort, with_recording_columns


def study_times(_):
    """Time the whole command, with its report, on 50 speakers and 42 tasks."""
    table = with_recording_columns(cohort(speakers=50, tasks=42, planted=(1, 2, 3)))
    noise = pd.DataFrame(np.random.default_rng(0).random((len(table), 526))).add_prefix("f")
    for features, rows in (3, table), (529, pd.concat([table, noise], axis=1)):
        with tempfile.TemporaryDirectory() as folder:
            rows.to_csv(Path(folder, "table.csv"), index=False)
            command = [
                "-m",
                "fastvoice",
                "severity",
                "table.csv",
                "--target",
                "updrs",
                "--features",
                "voicing,nonlinear" + ",f*" * (features > 3),
                "-o",
                "study",
            ]
            began = time.perf_counter()
            subprocess.run([sys.executable, *command], cwd=folder, check=True, capture_output=True)
            yield f"`severity`, {features} features", f"{time.perf_counter() - began:.1f} s"


def grid_search(x, y):
    grid, folds = (
        {"C": C_GRID, "gamma": usable_gammas(x)},
        stratified_speaker_folds(range(len(y)), y, 5, 0),
    )
    svm = SVC(class_weight="balanced")
    return GridSearchCV(svm, grid, scoring="balanced_accuracy", cv=folds).fit(x, y)


def search_times(held_out):
    """Leave out each of 68 patients and 50 controls with 529 features, searching among the rest."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(118) < 68).astype(int)
    x = rng.standard_normal((118, 529)) + rng.standard_normal((118, 8)) @ rng.normal(
        0, 0.3, (8, 529)
    )
    x += y[:, None] * rng.normal(0, 0.2, 529)
    seconds = np.zeros(2)
    with threadpool_limits(1):
        for speaker in range(held_out):
            others = np.arange(118) != speaker
            scaled = StandardScaler().fit_transform(x[others])
            for tool, search in enumerate((SearchedSVM().fit, grid_search)):
                began = time.process_time()
                search(scaled, y[others])
                seconds[tool] += time.process_time() - began
    yield f"search, {held_out} speakers left out", f"{seconds[0]:.2f} s"
    yield "`GridSearchCV`", f"{seconds[1]:.1f} s, {seconds[1] / seconds[0]:.0f} times as long"


def classify_time(speakers, width, effect):
    """Time a whole study with its defaults, on one core."""
    rng = np.random.default_rng(0)
    table = study_designs.table(rng, speakers // 2, speakers // 2, width, effect)
    table = with_recording_columns(table).assign(age=rng.integers(45, 85, speakers))
    with threadpool_limits(1):
        began = time.process_time()
        classify(table, "label", features="f*")
        return time.process_time() - began


def scale_times(_):
    for width, effect in (3, 0), (3, 0.5), (60, 0), (60, 0.5), (500, 0.5):
        few, many = (classify_time(speakers, width, effect) for speakers in (200, 2000))
        yield (
            f"`classify`, {width} features{'' if effect else ' of noise'}, 200 and 2,000 speakers",
            f"{few:.1f} s and {many:.1f} s, {many / few:.1f} times as long",
        )


def limit_time(_):
    seconds = classify_time(MOST_SPEAKERS, 60, 0.5)
    yield f"`classify`, 60 features, {MOST_SPEAKERS:,} speakers", f"{seconds:.0f} s"


def main():
    parts = {
        "study": study_times,
        "search": search_times,
        "scale": scale_times,
        "limit": limit_time,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--held-out", type=int, default=118, help="outer folds of the search")
    arguments = parser.parse_args()
    rows = [row for part in arguments.parts for row in parts[part](arguments.held_out)]
    print(markdown(pd.DataFrame(rows, columns=["job", "result"])))


if __name__ == "__main__":
    main()
