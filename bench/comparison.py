"""Run every tool on the same clips, each in a fresh process, for speed, memory and agreement."""

import multiprocessing
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench import machine
from bench.jobs import JOBS, OURS

_BUDGET_S = 1.0  # For repeating a quick tool, over all clips.


class Outcome(NamedTuple):
    """A tool's time and values for each clip, NaN where it failed, and the memory it added."""

    clips: pd.DataFrame
    added_mb: float


def _run_tool(job, name, clips):
    warnings.simplefilter("ignore")
    tool, rows, idle_mb = JOBS[job].tools[name], [], machine.peak_mb()
    with machine.one_core():
        for clip in map(
            replace, [clips[0], *clips]
        ):  # The first warms it up; copies hold no audio.
            try:
                if JOBS[job].options is None:
                    _ = clip.series  # Arrays are read before the clock starts.
                took, output = machine.best_time(partial(tool.run, clip), _BUDGET_S / len(clips))
                seconds = min(clip.seconds, JOBS[job].longest_s)
                rows.append({"cpu_s": took, "audio_s": seconds, **tool.read(output)})
            except ImportError:
                raise
            except Exception as error:  # A peer's failure on one file is a finding.
                print(f"{name} failed on a file: {error!r}", file=sys.stderr)
                rows.append({"cpu_s": np.nan, "audio_s": np.nan})
    return Outcome(pd.DataFrame(rows[1:]), machine.peak_mb() - idle_mb)


def compare(jobs, clips):
    """Give a table of speed and memory, one of agreement, and why any peer is left out."""
    speeds, agreements, missing = [], [], {}
    for job in jobs:
        outcomes = {}
        for name in JOBS[job].tools:
            print(f"{job}: {name}", file=sys.stderr)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                try:
                    outcomes[name] = process.submit(_run_tool, job, name, clips).result()
                except (ImportError, BrokenProcessPool) as error:
                    if name == OURS:
                        raise
                    missing[name] = str(error)
        for name, outcome in outcomes.items():
            speeds.append({"job": job, "tool": name, **_speed(outcome, outcomes[OURS])})
            if name != OURS:
                rows = _agreement(outcome.clips, outcomes[OURS].clips)
                agreements += ({"job": job, "peer": name, **row} for row in rows)
    return pd.DataFrame(speeds), pd.DataFrame(agreements), missing


def _speed(outcome, ours):
    done = outcome.clips.dropna(subset="cpu_s")
    return {
        "files": len(done),
        "ms per s": 1000 * done.cpu_s.sum() / done.audio_s.sum(),
        "times ours": done.cpu_s.sum() / ours.clips.cpu_s[done.index].sum(),
        "peak MB": outcome.added_mb,
    }


def _agreement(theirs, ours):
    for measure in theirs.columns.intersection(ours.columns).drop(["cpu_s", "audio_s"]):
        pairs = pd.DataFrame({"ours": ours[measure], "theirs": theirs[measure]}).dropna()
        yield {
            "measure": measure,
            "files": len(pairs),
            "Spearman": pairs.corr("spearman", min_periods=3).iloc[0, 1],
            "our median": pairs.ours.median(),
            "their median": pairs.theirs.median(),
            "median absolute difference": (pairs.ours - pairs.theirs).abs().median(),
        }
