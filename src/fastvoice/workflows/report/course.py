"""The page that shows each speaker's predictions over time."""

import pandas as pd

from fastvoice.models.file import Model
from fastvoice.workflows.report import charts
from fastvoice.workflows.report.page import page, picture, small, tag

SPEAKERS_PER_PICTURE, MOST_SPEAKERS = 12, 600


def course_page(model: Model, predictions: pd.DataFrame) -> str | None:
    """Give the page, or None if no speaker has predictions on two days."""
    if "date" not in predictions:
        return None
    rows = predictions.dropna(subset=["date", "predicted"])
    rows = rows[rows.groupby("speaker")["date"].transform("nunique") > 1]
    if rows.empty:
        return None
    columns = [name for name in rows if name.startswith("score_")] or ["predicted"]
    label = columns[0] if model.classes and len(columns) == 1 else f"predicted {model.target}"
    number = pd.factorize(rows["speaker"])[0]
    shown = number < MOST_SPEAKERS
    batches = rows[shown].groupby(number[shown] // SPEAKERS_PER_PICTURE)
    cut = f"Only the first {MOST_SPEAKERS} speakers are drawn; the table has them all."
    return page(
        f"Predicted {model.target} over time",
        tag("p", "The model was trained on simulated voices.", style="box warning")
        if model.simulated
        else None,
        tag("p", "In validation: ", model.verdict, style="box"),
        small(
            "The validation compared different speakers. It does not show that a change within "
            "one speaker is real."
            + " The band held the true score for 90% of held-out speakers."
            * (not model.classes)
        ),
        None if shown.all() else tag("p", cut, style="box warning"),
        *(
            picture(charts.courses(batch, columns, label), "Predictions by date, per speaker")
            for _, batch in batches
        ),
    )
