from pathlib import Path

import typer

from fastvoice.cli import study_options as shared


def demo(
    output: shared.Folder = Path("fastvoice-demo"),
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = None,
) -> None:
    """Simulate two cohorts, measure their voices, and run the severity study on them."""
    from fastvoice.workflows.demo import run_demo

    study = run_demo(
        output, overwrite=overwrite, jobs=jobs, announce=lambda step: typer.echo(step, err=True)
    )
    shared.report_study(study, output)
