"""Running the tools of a job on the same clips: each in a process of its own, round by round."""

import os
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import nan
from typing import NamedTuple

import numpy as np
from loky import BrokenProcessPool, ProcessPoolExecutor
from numpy.typing import NDArray

from fastvoice.corpus.lifetime import follow_parent
from fastvoice.workflows.benchmark import machine
from fastvoice.workflows.benchmark.clips import Clip
from fastvoice.workflows.benchmark.jobs import OURS, Job, Tool, Values
from fastvoice.workflows.benchmark.peers import how_to_get
from fastvoice.workflows.benchmark.pitch_error import Track

_SLOW_S = 15  # A tool that has taken this long sits out the later rounds.
_LEAST_ROUND_S = 0.1  # A quicker round is repeated, since some clocks tick every 16 ms.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "RAYON", "OPENBLAS", "MKL", "NUMBA")}


class Outcome(NamedTuple):
    """What a tool gave for one clip."""

    values: Values
    track: Track | None = None
    failure: str = ""


@dataclass
class Entry:
    """One tool's part in a race."""

    rounds: list[NDArray[np.float64]] = field(default_factory=list)  # CPU seconds a clip, or NaN.
    outcomes: list[Outcome] = field(default_factory=list)
    peak_mb: float = nan
    absence: str = ""  # Why it could not run at all.


def race(
    job: Job,
    clips: Sequence[Clip],
    rounds: int,
    on_tool: Callable[[str], object] = lambda name: None,
) -> dict[str, Entry]:
    """Let the tools take turns, so that a machine's drift falls on all of them alike."""
    entries = {name: Entry() for name in job.tools}
    start = partial(ProcessPoolExecutor, 1, initializer=_settle, initargs=(os.getpid(),))
    processes = {name: start(env=_ONE_THREAD) for name in entries}
    try:
        for _ in range(rounds):
            for name, entry in entries.items():
                if entry.absence or np.nansum(entry.rounds) > _SLOW_S:
                    continue
                on_tool(name)
                turn = processes[name].submit(_round, job.tools[name], clips, not entry.rounds)
                try:
                    seconds, entry.outcomes, entry.peak_mb = turn.result()
                except (ImportError, BrokenProcessPool) as error:
                    if name == OURS:
                        raise
                    missing = f"{error}; to add it: {how_to_get(name)}"
                    entry.absence = missing if isinstance(error, ImportError) else "it crashed"
                else:
                    entry.rounds.append(seconds)
    finally:
        for process in processes.values():
            process.shutdown(kill_workers=True)
    return entries


def _settle(parent: int) -> None:
    """Silence a tool's process. Some peers print from C, for every frame."""
    follow_parent(parent)
    warnings.simplefilter("ignore")
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def _round(
    tool: Tool, clips: Sequence[Clip], is_first: bool
) -> tuple[NDArray[np.float64], list[Outcome], float]:
    with machine.one_core():
        # What a tool compiles or designs once, it may do once for each rate.
        for clip in {clip.rate: clip for clip in clips}.values() if is_first else ():
            _attempt(tool, clip)
        passes: list[tuple[float, ...]] = []
        began = time.perf_counter()
        while not passes or time.perf_counter() - began < _LEAST_ROUND_S:
            seconds, outcomes = zip(*(_attempt(tool, clip) for clip in clips), strict=True)
            passes.append(seconds)
    return np.mean(passes, axis=0), list(outcomes), nan if tool.is_program else machine.peak_mb()


def _attempt(tool: Tool, clip: Clip) -> tuple[float, Outcome]:
    arguments = tool.arguments(replace(clip))  # A copy, so that no audio is kept.
    try:
        began = time.process_time()
        output = tool.run(*arguments)
        seconds = time.process_time() - began
        if tool.is_program:
            output, seconds = output
        values = {name: float(value) for name, value in tool.read(output).items()}
    except ImportError:
        raise
    except Exception as error:  # A tool's failure on one file is a finding.
        return nan, Outcome({}, failure=f"{type(error).__name__}: {error}".splitlines()[0])
    return seconds, Outcome(values, output if isinstance(output, Track) else None)
