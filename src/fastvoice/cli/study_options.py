"""The options and the output that `severity`, `classify` and `demo` share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fastvoice.cli.options import option

if TYPE_CHECKING:
    from fastvoice.study import Study, Validation


Table = Annotated[
    Path,
    typer.Argument(
        metavar="TABLE",
        help="A table with speaker, features and the target; or a manifest of recordings.",
    ),
]
Target = Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")]
Folder = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="DIR", help="Where the report, results and model go."),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that are edited, or another job's.")
]
Test = Annotated[Path | None, option("Data", "TABLE", "Another corpus to test on.")]
Features = Annotated[
    str | None,
    option("Data", "NAMES", "Sets, columns or patterns such as 'read_*'; else the voice columns."),
]
Tasks = Annotated[str | None, option("Data", "NAMES", "The only tasks to use, comma-separated.")]
Visit = Annotated[
    str | None, option("Data", "COLUMN", "What tells a speaker's visits apart; or none.")
]
Missing = Annotated[
    str | None, option("Data", "CODES", "What stands for no value, such as --missing=-99; or none.")
]
Suspects = Annotated[str | None, option("Validation", "COLUMNS", "More to check as confounds.")]
Folds = Annotated[int, option("Validation", "N", "Folds of speakers.")]
Repeats = Annotated[int | None, option("Validation", "N", "Repeats of the folds; by default, 5.")]
Split = Annotated[
    str | None,
    option(
        "Validation",
        "SHARE|COLUMN",
        "One split instead: 70/30, a share to test, or a column that says train or test.",
    ),
]
LeaveOneOut = Annotated[
    bool,
    typer.Option(
        "--leave-one-out",
        help="Hold out one speaker at a time instead. Biased downward.",
        rich_help_panel="Validation",
    ),
]
Permutations = Annotated[int, option("Validation", "N", "Shuffles for a permutation test.")]
Seed = Annotated[int, option("Validation", "N", "The seed of folds and shuffles.")]
Confounds = Annotated[
    bool,
    typer.Option(help="Check what else predicts the target.", rich_help_panel="Validation"),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", metavar="N", help="Cores to use; by default, all.")
]


def validation_of(
    split: str | None,
    jobs: int | None,
    *,
    folds: int,
    repeats: int | None,
    leave_one_out: bool,
    permutations: int,
    seed: int,
) -> "Validation":
    from fastvoice.corpus.executors import job_count
    from fastvoice.study import Validation

    share: float | str | None = split
    if parts := re.fullmatch(r"([1-9]\d*)[/:](\d+)", split or ""):
        share = int(parts[2]) / (int(parts[1]) + int(parts[2]))
    elif split and re.fullmatch(r"\d*\.?\d+", split):
        share = float(split)
    repeats = Validation.repeats if repeats is None else repeats
    return Validation(folds, repeats, share, leave_one_out, permutations, seed, job_count(jobs))


def command_of(context: typer.Context) -> dict[str, object]:
    """Give what decides a study, as it was typed."""
    given = {n: v for n, v in context.params.items() if n not in ("output", "overwrite", "jobs")}
    tables = {name: Path(given[name]) for name in ("table", "test") if given[name]}
    return given | tables | {"command": context.command.name}


def report_study(study: "Study", folder: Path) -> None:
    """Print the verdict and the confounds, and to standard error what else is worth knowing."""
    from fastvoice.study.confounds import describe_confound

    results = study.results
    for note in results["notes"]:
        typer.echo(f"Note: {note}", err=True)
    typer.echo(("On simulated voices: " if results["simulated"] else "") + results["verdict"])
    for confound in results["confounds"]:
        typer.echo(f"Confound: {describe_confound(confound)}")
    typer.echo(f"Report: {folder / 'report.html'}")
