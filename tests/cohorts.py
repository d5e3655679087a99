"""Simulated feature tables, with or without a planted effect."""

import numpy as np
import pandas as pd

from fastvoice.features.catalogue import revisions_of
from fastvoice.settings import Settings
from fastvoice.study import Validation

FEATURES = ["voiced_ratio", "rpde", "dfa_alpha"]
QUICK = Validation(folds=3, repeats=1)


def cohort(seed=0, *, speakers=30, tasks=4, planted=(), strength=1.0, prefix="s", takes=1):
    """Give noise, plus `strength` times the standardised score in the `planted` tasks' rpde."""
    rng = np.random.default_rng(seed)
    level = rng.standard_normal(speakers)
    people = pd.DataFrame(
        {
            "speaker": [f"{prefix}{i:02d}" for i in range(speakers)],
            "sex": rng.permutation(np.resize(["F", "M"], speakers)),
            "age": rng.integers(45, 85, speakers),
            "updrs": (35 + 12 * level).round(1),
            "label": np.where(level > np.median(level), "PD", "HC"),
        }
    )
    names = pd.DataFrame({"task": np.repeat([f"t{i}" for i in range(tasks)], takes)})
    table = people.merge(names, how="cross")
    table[FEATURES] = rng.standard_normal((len(table), len(FEATURES)))
    has_effect = table["task"].isin([f"t{i}" for i in planted])
    table["rpde"] += strength * has_effect * (table["updrs"] - 35) / 12
    return table


def with_recording_columns(table, seed=0):
    """Add every column that the confound check reads, unrelated to anything else."""
    rng = np.random.default_rng([seed, 1])
    speaker = pd.factorize(table["speaker"])[0]
    n = speaker.max() + 1
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * rng.integers(0, 8, n), unit="D")
    background = {
        f"background_{band}_db": rng.normal(-10, 3, n)[speaker] + rng.normal(0, 1, len(table))
        for band in ("0_250", "250_500", "500_1000")
    }
    return table.assign(
        sample_rate=rng.choice([16000, 44100], n)[speaker],
        duration_s=rng.uniform(2, 9, len(table)),
        date=days.strftime("%Y-%m-%d")[speaker],
        **background,
    )


def as_extracted(table, high_hz=8000, rows=None, **settings):
    """Make a table look as if `extract` had measured it."""
    table = table.assign(bandwidth_low_hz=0, bandwidth_high_hz=high_hz)
    settings = Settings.of(**settings)
    table.attrs["provenance"] = {
        "revisions": revisions_of(settings.features),
        "settings": settings.to_dict(),
        "rows": rows or {},
    }
    return table
