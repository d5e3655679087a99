"""What the results of both studies hold."""

from typing import cast

import numpy as np
import pandas as pd

from fastvoice import __version__
from fastvoice.study import outcome
from fastvoice.study.cohort import Cohort
from fastvoice.study.design import Design
from fastvoice.study.folds import Trial
from fastvoice.study.outcome import ConfoundCheck, Data, Figures, Results
from fastvoice.study.table import listing

Checks = list[ConfoundCheck] | None  # None where the confound check is off.
NO_MODEL_FILE = "There is no model file: a scikit-learn estimator could be saved only as a pickle."


def study_results(
    design: Design,
    study: str,
    verdict: str,
    headline: Figures,
    checks: Checks,
    notes: list[str],
    **rest: object,
) -> Results:
    trial, features = design.across or design.within, design.features
    cohorts = {"train": design.cohort} | ({"test": trial.test} if design.across else {})
    if features.guessed:
        notes = [
            f"The table is not from fastvoice extract, so its {len(features.names)} features are "
            f"a guess. Check them in the report, or name them with --features: "
            f"{listing(features.names, 8)}.",
            *notes,
        ]
    if features.doubtful:
        notes.append(
            f"Not used, being unknown to the catalogue: {listing(features.doubtful)}. If they "
            "measure the voice, name them with --features."
        )
    if design.within.pools_folds:
        notes.append(
            "Leave-one-out is biased downward: holding a speaker out moves the model away from "
            "them, and scores from different models have to be pooled."
        )
    results = outcome.plain(
        {
            "format": outcome.FORMAT,
            "format_version": outcome.FORMAT_VERSION,
            "fastvoice_version": __version__,
            "study": study,
            "target": design.target,
            "simulated": design.cohort.table.simulated,
            "verdict": verdict,
            "headline": headline | {"validation": trial.description},
            "confounds": [check for check in checks or () if check["status"] == "found"],
            "confound_checks": checks,
            "notes": [note for one in cohorts.values() for note in _notes(one)] + notes,
            "seed": trial.validation.seed,
            "data": {role: _describe(cohort) for role, cohort in cohorts.items()},
            "features": {"used": features.names, "left_out": features.left_out},
            **rest,
        }
    )
    return cast(Results, results)


def prediction_rows(trial: Trial, name: str, **columns: np.ndarray) -> pd.DataFrame:
    """Put values for the tested visits beside what is known of each."""
    visits = trial.test.visits.iloc[trial.tested]
    visits = visits.assign(date=visits["date"].dt.strftime("%Y-%m-%d"))
    known = visits.loc[:, (visits.notna() & (visits != "")).any()]
    return known.assign(trial=name, **columns)


def claim(headline: Figures, baseline: str, checks: Checks) -> str:
    """Give the first sentence of a verdict."""
    if not headline["beats_baseline"]:
        return f"The model does not beat the baseline of {baseline}."
    found = dict.fromkeys(check["name"] for check in checks or () if check["status"] == "found")
    doubt = f", but perhaps not by the voice: the data are confounded by {listing(found)}"
    return f"The model beats the baseline of {baseline}{doubt if found else ''}."


def interval_text(figures: Figures, name: str) -> str:
    low, high = figures[f"{name}_interval"]
    return f"{figures[name]:z.2f} (95% interval {low:z.2f} to {high:z.2f})"


def _describe(cohort: Cohort) -> Data:
    settings, band = cohort.conditions.settings, cohort.conditions.band
    return {
        "name": cohort.table.name,
        "speakers": cohort.n_speakers,
        "visits": len(cohort.y),
        "rows": len(cohort.X),
        "rows_left_out": cohort.left_out,
        "tasks": cohort.tasks,
        "band_hz": list(band) if band else None,
        "settings": settings.to_dict() if settings else None,
        "revisions": dict(cohort.conditions.revisions),
    }


def _notes(cohort: Cohort) -> list[str]:
    name, notes = cohort.table.name, []
    if cohort.left_out:
        causes = "; ".join(f"{reason}: {count}" for reason, count in cohort.left_out.items())
        notes.append(f"Rows left out of {name} ({causes}).")
    strays = cohort.table.frame.attrs.get("not_numbers", {})
    for column in sorted(strays.keys() & {"age", "duration_s", "sample_rate"}):
        notes.append(f"{strays[column]}, so the confound check takes such cells as missing.")
    values = cohort.X.select_dtypes(float)
    if missing := int(values.isna().to_numpy().sum()):
        notes.append(
            f"{missing} of {values.size} feature values in {name} are missing, and count as the "
            "training mean."
        )
    done = cohort.X.groupby("visit")["task"].nunique()
    if lacking := int((done < len(cohort.tasks)).sum()):
        notes.append(
            f"{lacking} of {len(done)} visits in {name} lack some task, and are judged on the rest."
        )
    if "start_s" in cohort.table.frame and cohort.table.text("path").duplicated().any():
        notes.append(
            f"Windows and intervals in {name} count as repeated takes: they stay with their "
            "speaker, and are averaged."
        )
    if len(cohort.y) > cohort.n_speakers:
        notes.append(
            f"The {cohort.n_speakers} speakers of {name} have {len(cohort.y)} visits. Each visit "
            "is predicted, and each speaker counts once in the figures."
        )
    return notes
