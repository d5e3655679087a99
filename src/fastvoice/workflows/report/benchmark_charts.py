"""The plots of a benchmark."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fastvoice.workflows.benchmark.findings import Findings
from fastvoice.workflows.benchmark.jobs import OURS
from fastvoice.workflows.report.plots import COLOURS, GUIDE, name_axes, new_panels, plain


def speeds(speed: pd.DataFrame) -> Figure:
    """Plot each tool's time, with the range of its rounds."""
    speed = speed.dropna(subset="ms_per_s")
    figure, (axes,) = new_panels(1, (7.5, 0.9 + 0.22 * len(speed)))
    is_ours = (speed["tool"] == OURS).to_numpy()
    places = np.arange(len(speed)) + 0.5 * np.cumsum(is_ours)
    middle = speed["ms_per_s"]
    colours = np.where(is_ours, COLOURS[0], np.where(speed["same_job"] == "yes", "0.3", "0.75"))
    axes.scatter(middle, places, 28, list(colours), zorder=2)
    axes.hlines(places, speed["ms_per_s_low"], speed["ms_per_s_high"], list(colours))
    for place, row in zip(places[~is_ours], speed[~is_ours].itertuples(), strict=True):
        ratio = f"  {row.times_ours:,.{int(row.times_ours < 10)}f}x"
        axes.text(row.ms_per_s_high, place, ratio, fontsize=8, va="center")
    axes.set_xscale("log")
    axes.grid(color="0.93")
    axes.set_yticks(places, np.where(is_ours, speed["job"] + ": " + OURS, speed["tool"]))
    axes.margins(x=0.12, y=0.6 / len(speed))
    axes.invert_yaxis()
    name_axes(axes, "", "CPU ms per second of audio (pale: a yardstick)", "")
    return figure


def bland_altman(findings: Findings, rows: pd.DataFrame) -> Figure:
    """Plot two tools' difference against their mean, with its mean and limits, for each row."""
    figure, all_axes = new_panels(len(rows), (3.4, 2.7))
    tasks = np.array([take.task for take in findings.takes])
    names = sorted(set(tasks.tolist()))
    groups = {name: tasks == name for name in names} if len(names) <= 16 else {"": slice(None)}
    for axes, row in zip(all_axes, rows.itertuples(), strict=True):
        first, second = (findings.column(tool, row.measure) for tool in (row.tool, row.other))
        for i, (name, inside) in enumerate(groups.items()):
            x, y = (first + second)[inside] / 2, (first - second)[inside]
            colour, marker = COLOURS[i % len(COLOURS)], "o^"[i // len(COLOURS)]
            axes.scatter(x, y, 16, colour, marker=marker, alpha=0.75, lw=0, label=plain(name))
        axes.axhline(row.bias, color="#1c2430", linewidth=0.8)
        for limit in row.limit_low, row.limit_high:
            axes.axhline(limit, **GUIDE)
        name_axes(axes, row.measure, "mean of the two", f"{row.tool} \N{MINUS SIGN} {row.other}")
    if len(groups) > 1:
        handles = all_axes[0].get_legend_handles_labels()
        columns = 2 * min(len(rows), 3)
        figure.legend(
            *handles, loc="outside lower center", ncols=columns, fontsize=8, frameon=False
        )
    return figure
