"""A whole benchmark, from a corpus to its folder."""

import json
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from fastvoice.errors import unknown_name
from fastvoice.workflows.benchmark import machine, selection
from fastvoice.workflows.benchmark.findings import Findings
from fastvoice.workflows.benchmark.jobs import JOBS, PRAAT_PROGRAM
from fastvoice.workflows.benchmark.peers import praat
from fastvoice.workflows.benchmark.race import race
from fastvoice.workflows.files import REPORT, digest_of, folder_files, table_bytes
from fastvoice.workflows.report.benchmark import benchmark_page

_MACHINE = "machine.json"
_TABLES = {
    "speed": Findings.speed,
    "times": Findings.times,
    "values": Findings.values,
    "agreement": Findings.agreement,
    "pitch_error": Findings.pitch_errors,
}


def benchmark(
    corpus: str | None,
    folder: Path,
    *,
    files: int,
    seconds: float,
    rounds: int,
    jobs: Sequence[str] = (),
    pattern: str | None = None,
    references: Path | None = None,
    overwrite: bool = False,
    on_tool: Callable[[str, str], object] = lambda job, tool: None,
) -> dict[str, pd.DataFrame]:
    """Compare the tools on a corpus, or on simulated voices, and give the tables written."""
    for name in set(jobs) - JOBS.keys():
        raise unknown_name("job", name, JOBS)
    if corpus is None and (pattern or references):
        raise ValueError("a pattern or reference tracks need a folder of recordings")
    names = [REPORT, _MACHINE, "files.csv", *(f"{name}.csv" for name in _TABLES)]
    outputs = folder_files(folder, names, overwrite)
    with tempfile.TemporaryDirectory() as scratch:
        chosen = (
            selection.simulated(Path(scratch), files, seconds)
            if corpus is None
            else selection.select(
                corpus, Path(scratch), files, seconds, pattern=pattern, references=references
            )
        )
        clips, chosen_jobs = [take.clip for take in chosen.takes], dict.fromkeys(jobs or JOBS)
        audio = {clip.path.name: clip.path for clip in clips}
        work = {"other recordings or jobs": digest_of({**audio, "jobs": sorted(chosen_jobs)})}
        outputs.check(work)
        findings = [
            Findings(
                name,
                JOBS[name],
                chosen.takes,
                race(JOBS[name], clips, rounds, partial(on_tool, name)),
            )
            for name in chosen_jobs
        ]
    tables = {"files": chosen.table()} | {
        name: pd.DataFrame([row for one in findings for row in rows(one)])
        for name, rows in _TABLES.items()
    }
    hardware = machine.describe()
    with suppress(ImportError, ValueError):
        hardware[PRAAT_PROGRAM] = praat.program_version()
    contents = {f"{name}.csv": table_bytes(table) for name, table in tables.items() if len(table)}
    contents[_MACHINE] = json.dumps(hardware, indent=1).encode() + b"\n"
    contents[REPORT] = benchmark_page(chosen, findings, tables, hardware).encode()
    outputs.write({folder / name: data for name, data in contents.items()}, work)
    return tables
