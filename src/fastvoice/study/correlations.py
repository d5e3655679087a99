"""Each feature's correlation with the score: overall, per task, and per task and sex."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from fastvoice.models.correlation import SIGNIFICANCE, speaker_correlations
from fastvoice.models.rows import Scaler, rows_by
from fastvoice.study.cohort import Cohort
from fastvoice.study.outcome import CorrelationSummary

FEATURES_LISTED, FEATURES_SHOWN = 30, 3


def correlation_table(cohort: Cohort, features: Sequence[str]) -> pd.DataFrame:
    """Give a row per task, sex and feature. An empty task or sex stands for all of them.

    `q` is the Benjamini-Hochberg value within the row's family: overall or per task, and for
    all speakers or per sex.
    """
    values = cohort.X[list(features)].to_numpy(float)
    score, speaker = cohort.y[cohort.visit], cohort.speaker[cohort.visit]
    tasks, sex = rows_by(cohort.X["task"].to_numpy()), cohort.X["sex"].to_numpy()
    # Standardised within tasks, so that which tasks a speaker did cannot shift their average.
    pooled = np.empty_like(values)
    for rows in tasks.values():
        pooled[rows] = Scaler.of(values[rows]).scores(values[rows])
    scopes = [("", pooled if len(tasks) > 1 else values, np.arange(len(values)))]
    if len(cohort.tasks) > 1:
        scopes += [(task, values, tasks[task]) for task in cohort.tasks]

    parts = []
    for task, source, rows in scopes:
        for one in ["", *cohort.sexes] if len(cohort.sexes) > 1 else [""]:
            if len(chosen := rows[sex[rows] == one] if one else rows):
                rho, p, speakers = speaker_correlations(
                    source[chosen], score[chosen], speaker[chosen]
                )
                columns = {"feature": features, "speakers": speakers, "spearman": rho, "p": p}
                parts.append(pd.DataFrame({"task": task, "sex": one, **columns}))
    table = pd.concat(parts, ignore_index=True)
    tested = table.dropna(subset="p")
    families = tested.groupby([tested["task"] == "", tested["sex"] == ""])["p"]
    return table.assign(q=families.transform(false_discovery_control))


def correlation_summary(
    cohort: Cohort, table: pd.DataFrame
) -> tuple[CorrelationSummary, pd.DataFrame]:
    """Give what a report can show: the strongest features' rows, and their best tasks' points."""
    pooled = table[table["sex"] == ""].dropna(subset="p")
    strongest = pooled.sort_values("p", kind="stable").drop_duplicates("feature")
    shown = list(strongest["feature"][:FEATURES_SHOWN])
    overall = pooled[pooled["task"] == ""].nsmallest(FEATURES_LISTED, "p")["feature"]
    rows = table[(table["task"] == "") & table["feature"].isin(overall)]
    summary: CorrelationSummary = {
        "tests": int(table["p"].count()),
        "significant": int((table["p"] < SIGNIFICANCE).sum()),
        "discoveries": int((table["q"] < SIGNIFICANCE).sum()),
        "overall": rows.to_dict("records"),
        "per_task": table[(table["task"] != "") & table["feature"].isin(shown)].to_dict("records"),
    }
    X, points = cohort.X, []
    for task, feature in strongest[["task", "feature"]][:FEATURES_SHOWN].itertuples(index=False):
        takes = X[["speaker", "sex"]].assign(value=X[feature], score=cohort.y[cohort.visit])
        takes = takes[X["task"] == task] if task else takes
        means = takes.groupby(["speaker", "sex"], as_index=False).mean()
        points.append(means.assign(task=task, feature=feature))
    return summary, pd.concat(points) if points else pd.DataFrame()
