"""The page that shows each speaker's predictions over time."""

import pandas as pd

from fastvoice.models.file import Model
from fastvoice.workflows.report import charts
from fastvoice.workflows.report.page import page, picture, small, tag

SPEAKERS_PER_PICTURE, MOST_SPEAKERS = 12, 600


def _caveat(model: Model) -> str:
    text = "The validation compared different speakers. "
    if model.retest is None:
        text += "The training data have too few repeated takes to show which changes are real."
    else:
        text += (
            f"Two takes of one day differed by under {model.retest:.2g} in 95% of pairs. The grey "
            "band is that far either side of the first visit, and a change within it may be chance."
        )
    if not model.classes:
        text += " The bars held the true score for 90% of held-out speakers."
    return text


def course_page(model: Model, predictions: pd.DataFrame) -> str | None:
    """Give the page, or None if no speaker has predictions at two visits."""
    is_dated = "date" in predictions and predictions["date"].notna().all()
    when = "date" if is_dated or "visit" not in predictions else "visit"
    if when not in predictions:
        return None
    rows = predictions.dropna(subset=[when, "predicted"])
    rows = rows[rows.groupby("speaker")[when].transform("nunique") > 1]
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
        small(_caveat(model)),
        None if shown.all() else tag("p", cut, style="box warning"),
        *(
            picture(
                charts.courses(batch, when, columns, label, model.retest), "Each speaker's course"
            )
            for _, batch in batches
        ),
    )
