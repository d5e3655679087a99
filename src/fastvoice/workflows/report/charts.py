"""The plots of a study and of its predictions."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31", "#6b4c9a")
_GUIDE: dict[str, Any] = {"color": "#7a8594", "linewidth": 0.8, "linestyle": "--", "zorder": 0}


def _plain(text: object) -> str:
    """Keep a user's text from being read as mathematics, or from crowding out the plot."""
    text = str(text)
    return (text if len(text) <= 48 else f"{text[:45]}...").replace("$", r"\$")


def _panels(count: int, size: tuple[float, float], across: int = 3) -> tuple[Figure, list[Axes]]:
    columns, rows = min(count, across), ceil(count / across)
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    return figure, panels


def _label(axes: Axes, title: str, x: str, y: str) -> None:
    axes.set_title(_plain(title), fontsize=10)
    axes.set_xlabel(_plain(x), fontsize=9)
    axes.set_ylabel(_plain(y), fontsize=9)


def _scatter(axes: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    groups = rows.groupby(rows.get("sex", pd.Series("", rows.index)).fillna("").to_numpy())
    size = 22 if len(rows) < 300 else 5
    for i, (sex, group) in enumerate(groups):
        colour, marker, label = _COLOURS[i % len(_COLOURS)], "o^s"[i % 3], _plain(sex or "unknown")
        axes.scatter(group[x], group[y], size, colour, marker=marker, alpha=0.75, lw=0, label=label)
    if 1 < len(groups) <= len(_COLOURS):
        axes.legend(fontsize=8, handletextpad=0.1)


def features_against_score(points: pd.DataFrame, target: str) -> Figure:
    """Plot each feature against the score, a point per speaker (the 2017 paper's Figure 1)."""
    groups = points.groupby(["task", "feature"], sort=False)
    figure, panels = _panels(len(groups), (3.4, 3))
    for axes, ((task, feature), rows) in zip(panels, groups, strict=True):
        _scatter(axes, rows, "score", "value")
        _label(axes, task or "all rows", target, feature)
    return figure


def predicted_against_actual(rows: pd.DataFrame, titles: dict[str, str], target: str) -> Figure:
    """Plot columns of held-out predictions against the score (its Figures 2 and 3)."""
    figure, panels = _panels(len(titles), (3.4, 3.4))
    values = rows[["actual", *titles]].to_numpy(float)
    limits = values.min() - 0.05 * np.ptp(values), values.max() + 0.05 * np.ptp(values)
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        _scatter(axes, rows, "actual", column)
        axes.plot(limits, limits, **_GUIDE)
        axes.set(xlim=limits, ylim=limits)
        _label(axes, title, target, f"predicted {target}")
    return figure


def roc_curves(curves: dict[str, Sequence[Sequence[float]]]) -> Figure:
    """Plot ROC curves, the last one in bold."""
    figure, (axes,) = _panels(1, (5.8, 3.6))
    for i, (name, (alarms, hits)) in enumerate(curves.items()):
        is_last = i == len(curves) - 1
        colour, width = ("#1c2430", 2.2) if is_last else (_COLOURS[i % len(_COLOURS)], 1.1)
        axes.plot([0, *alarms], [0, *hits], color=colour, linewidth=width, label=_plain(name))
    axes.plot([0, 1], [0, 1], **_GUIDE)
    axes.set_aspect("equal")
    axes.legend(fontsize=8, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    _label(axes, "", "1 - specificity", "sensitivity")
    return figure


def courses(
    rows: pd.DataFrame, when: str, columns: Sequence[str], label: str, retest: float | None
) -> Figure:
    """Plot each speaker's predictions by date or by visit, and what a second take might change."""
    groups = rows.assign(time=_times(rows[when], when)).groupby("speaker", sort=False)
    figure, panels = _panels(len(groups), (3.4, 2.3))
    for axes, (speaker, unsorted) in zip(panels, groups, strict=True):
        visits = unsorted.sort_values("time")
        for column, colour in zip(columns, _COLOURS, strict=False):
            axes.plot(visits["time"], visits[column], "o-", color=colour, label=_plain(column))
            if retest:
                first = visits[column].iloc[0]
                axes.axhspan(first - retest, first + retest, color="#7a8594", alpha=0.2, lw=0)
        if "low" in visits:
            axes.vlines(visits["time"], visits["low"], visits["high"], _COLOURS[0], lw=1)
        if when == "date":
            locator = AutoDateLocator(minticks=2, maxticks=6)
            axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        else:
            ticks = visits.iloc[:: ceil(len(visits) / 6)]
            axes.set_xticks(ticks["time"], map(_plain, ticks[when]))
        _label(axes, speaker, "" if when == "date" else when, label)
    lows, highs = zip(*(axes.get_ylim() for axes in panels), strict=True)
    for axes in panels:
        axes.set_ylim(min(lows), max(highs))
    if len(columns) > 1:
        panels[0].legend(fontsize=8)
    return figure


def _times(cells: pd.Series, when: str) -> pd.Series:
    """Place visits by their dates or numbers, or else in the order in which they are listed."""
    if when == "date":
        return pd.to_datetime(cells)
    numbers = pd.to_numeric(cells, errors="coerce")
    return numbers if numbers.notna().all() else pd.Series(pd.factorize(cells)[0], cells.index)
