"""The page of a benchmark."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan

import pandas as pd

from fastvoice.workflows.benchmark.agreement import FEWEST_FILES
from fastvoice.workflows.benchmark.findings import ALL_TASKS, Findings
from fastvoice.workflows.benchmark.jobs import OURS
from fastvoice.workflows.benchmark.selection import Selection
from fastvoice.workflows.report import benchmark_charts
from fastvoice.workflows.report.page import (
    UNDEFINED,
    Html,
    bullets,
    folded,
    join,
    page,
    picture,
    small,
    table,
    tag,
)

_CLOSE, _LOOSE = 0.9, 0.75  # Koo and Li's (2016) ICC of excellent, and of good, agreement.


def benchmark_page(
    selection: Selection,
    findings: Sequence[Findings],
    tables: Mapping[str, pd.DataFrame],
    machine: Mapping[str, str],
) -> str:
    seconds = sum(take.clip.seconds for take in selection.takes)
    kind = "simulated recordings" if selection.is_simulated else "recordings"
    return page(
        "fastvoice beside other tools",
        tag(
            "p",
            f"Every tool was given the same {len(selection.takes)} {kind}, {seconds:.0f} s in "
            "all, as mono 16-bit WAV files at their own rates.",
        ),
        *_absent(findings),
        *_speed(tables["speed"]),
        *_agreement(findings, tables["agreement"]),
        *_pitch_error(tables["pitch_error"]),
        tag("h2", "Method"),
        table(
            ["job", "tool", "settings"],
            (
                (one.name, tool, tag("span", one.job.tools[tool].described(), style="wrapped"))
                for one in findings
                for tool in one.ran
            ),
        ),
        table(["machine and software", ""], machine.items()),
        folded("The files (files.csv)", _plain_table(tables["files"])),
        *_failures(tables["times"]),
        small("Each file's values are in values.csv, and its times in times.csv."),
    )


def _absent(findings: Sequence[Findings]) -> Iterator[Html]:
    reasons = {
        f"{tool}: {entry.absence}": None
        for one in findings
        for tool, entry in one.entries.items()
        if entry.absence
    }
    if reasons:
        advice = 'pip install "fastvoice[bench]" adds most of them, and the manual names the rest.'
        title = tag("strong", "Tools that did not run")
        yield tag("div", title, bullets(reasons), small(advice), style="box")


def _speed(speed: pd.DataFrame) -> Iterator[Html]:
    yield tag("h2", "Speed and memory")
    yield tag(
        "p",
        "Each tool ran in a process of its own, on one core, after a warm-up, and the tools took "
        "turns. A figure is the median of the rounds, with the lowest and the highest. Time is CPU "
        "time, and memory is the peak of the whole Python process.",
    )
    if "ms_per_s" in speed:
        yield picture(benchmark_charts.speeds(speed), "CPU time of each tool on each job")
    is_ours, is_same = speed["tool"] == OURS, speed["same_job"] == "yes"
    yardstick_jobs = set(speed.loc[~is_same, "job"]) - set(speed.loc[is_same & ~is_ours, "job"])
    is_same &= ~speed["job"].isin(yardstick_jobs)
    if is_same.any():
        yield _speed_table(speed[is_same])
    if not is_same.all():
        yield tag("h3", "Yardsticks")
        yield tag("p", "Here the tools compute different things, so a ratio gives only a scale.")
        yield _speed_table(speed[~is_same])


def _speed_table(speed: pd.DataFrame) -> Html:
    header = ["job", "tool", "ms per second of audio", "its time over ours", "peak MB"]
    rows = (
        [
            row["job"],
            row["tool"],
            _figure(row, "ms_per_s"),
            None if row["tool"] == OURS else _figure(row, "times_ours"),
            _number(row["peak_mb"]),
            row["files"],
            row["rounds"],
        ]
        for row in speed.to_dict("records")
    )
    return table([*header, "files", "rounds"], rows)


def _agreement(findings: Sequence[Findings], rows: pd.DataFrame) -> Iterator[Html]:
    if not len(rows):
        return
    yield tag("h2", "Agreement")
    if "bias" not in rows:
        yield tag("p", f"Agreement needs at least {FEWEST_FILES} files with values.")
        return
    yield tag(
        "p",
        "Spearman's correlation says whether two tools rank the files alike, and the intraclass "
        f"correlation, ICC(A,1), whether they give the same numbers: closely from {_CLOSE}, and "
        f"loosely from {_LOOSE}. Intervals are 95%, and treat the files as independent. The limits "
        "hold about 95% of the differences. Disagreement does not say which tool is right. "
        "A file is unpaired if only one of the two gave it a value.",
    )
    for one in findings:
        own = rows[rows["job"] == one.name]
        if not len(own):
            continue
        whole, by_task = own[own["task"] == ALL_TASKS], own[own["task"] != ALL_TASKS]
        is_main = whole["measure"].isin(one.job.main)
        yield tag("h3", one.name)
        yield _agreement_table(whole[is_main].drop(columns="task"))
        if len(drawn := whole[is_main].dropna(subset="bias")):
            chart = benchmark_charts.bland_altman(one, drawn)
            yield picture(chart, f"Bland-Altman plots for {one.name}")
        if not is_main.all():
            yield folded("Other measures", _agreement_table(whole[~is_main].drop(columns="task")))
        if len(by_task):
            yield folded("By task", _agreement_table(by_task))


def _agreement_table(rows: pd.DataFrame) -> Html:
    task = ["task"] * ("task" in rows)
    header = ["measure", "tools", *task, "agree", "ICC", "Spearman", "mean difference", "limits"]
    cells = (
        [
            row["measure"],
            f"{row['tool']} \N{MINUS SIGN} {row['other']}",
            *(row[name] for name in task),
            _verdict(row.get("icc", float("nan"))),
            _figure(row, "icc", "z.2f"),
            _figure(row, "spearman", "z.2f"),
            _figure(row, "bias"),
            f"{_number(row['limit_low'])} to {_number(row['limit_high'])}",
            row["files"],
            row["files_in_one_only"],
        ]
        for row in rows.to_dict("records")
    )
    return table([*header, "files", "unpaired"], cells)


def _verdict(icc: float) -> str:
    if isnan(icc):
        return UNDEFINED
    return "closely" if icc >= _CLOSE else "loosely" if icc >= _LOOSE else "no"


def _pitch_error(errors: pd.DataFrame) -> Iterator[Html]:
    if not len(errors):
        return
    yield tag("h2", "Pitch against your reference tracks")
    yield tag(
        "p",
        "A frame is in error if its voicing is wrong, or its F0 is gross: over 20% off. Gross "
        "errors are counted among the frames that both call voiced, and the fine error is the mean "
        "of the rest. The bias is that of the voiced time.",
    )
    is_whole = errors["task"] == ALL_TASKS
    yield _plain_table(errors[is_whole].drop(columns="task").sort_values("frame_error_pct"))
    if not is_whole.all():
        yield folded("By task", _plain_table(errors[~is_whole]))


def _failures(times: pd.DataFrame) -> Iterator[Html]:
    failed = times.loc[times["failure"] != "", ["job", "tool", "path", "failure"]]
    if len(failed):
        yield folded(f"{len(failed)} failure(s) of a tool on a file", _plain_table(failed))


def _plain_table(frame: pd.DataFrame) -> Html:
    cells = (
        [UNDEFINED if pd.isna(x) else _number(x) if isinstance(x, float) else x for x in row]
        for row in frame.itertuples(index=False)
    )
    return table(list(frame.columns), cells)


def _figure(row: Mapping[str, float], name: str, form: str = "") -> Html:
    value, low, high = (
        _number(row.get(name + end, float("nan")), form) for end in ("", "_low", "_high")
    )
    return join([value, None if low == high else tag("span", f" ({low} to {high})", style="small")])


def _number(value: float, form: str = "") -> str:
    if isnan(value):
        return UNDEFINED
    return format(value, form or (",.0f" if abs(value) >= 99.95 else ".3g"))
