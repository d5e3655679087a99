import sys
from pathlib import Path
from typing import Annotated

import typer

from fastvoice.cli.options import Jobs, TableOutput
from fastvoice.cli.study_options import Missing, Overwrite, Visit
from fastvoice.cli.study_progress import showing_steps


def predict(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model file, or the folder of its study.")
    ],
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="A table of features; or audio files, folders, manifests and patterns.",
        ),
    ],
    output: TableOutput = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="The task of recordings that name none.")
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Read columns from the paths: '{speaker}/{task}.wav'."),
    ] = None,
    visit: Visit = None,
    missing: Missing = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
) -> None:
    """Apply a study's model to new speakers. Given visits, also plot each one's course."""
    from fastvoice import workflows
    from fastvoice.models import Model
    from fastvoice.tables.writing import print_table
    from fastvoice.workflows.output import PredictionFiles

    output = None if output == Path("-") else output
    loaded = Model.load(model)
    options = {"task": task, "pattern": pattern, "visit": visit, "missing": missing}
    files = PredictionFiles(output, model, inputs, options, overwrite) if output else None
    with showing_steps() as steps:
        predictions = workflows.predict(
            loaded,
            inputs,
            task=task,
            visit=visit,
            missing=missing,
            pattern=pattern,
            jobs=jobs,
            progress=steps.recordings,
        )
    if not files and sys.stdout.isatty():
        from fastvoice.cli.terminal import aligned

        typer.echo(aligned(predictions))
    elif not files:
        print_table(predictions, sys.stdout.buffer)
    elif page := files.write(loaded, predictions):
        typer.echo(f"Each speaker's course: {page}", err=True)
    if loaded.simulated:
        typer.echo("Warning: this model was trained on simulated voices.", err=True)
    failed = int((predictions["status"] == "failed").sum())
    typer.echo(f"In validation: {loaded.verdict}", err=True)
    typer.echo(f"{len(predictions) - failed} prediction(s), {failed} failed", err=True)
    if failed == len(predictions):
        raise typer.Exit(1)
