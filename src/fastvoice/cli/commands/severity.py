from typing import Annotated

import typer

from fastvoice.cli import study_options as shared
from fastvoice.cli.options import option
from fastvoice.cli.study_progress import showing_steps


def severity(
    context: typer.Context,
    table: shared.Table,
    target: shared.Target,
    output: shared.Folder,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = None,
    test: shared.Test = None,
    features: shared.Features = None,
    tasks: shared.Tasks = None,
    visit: shared.Visit = None,
    missing: shared.Missing = None,
    connected: Annotated[
        str | None,
        option("Data", "NAMES", "With --test, the tasks that are texts or monologues."),
    ] = None,
    regressor: Annotated[
        str, option("Model", "NAME", "The headline's regressor: network or ridge.")
    ] = "network",
    folds: shared.Folds = 5,
    repeats: shared.Repeats = None,
    split: shared.Split = None,
    leave_one_out: shared.LeaveOneOut = False,
    permutations: shared.Permutations = 0,
    seed: shared.Seed = 0,
    confounds: shared.Confounds = True,
    suspects: shared.Suspects = None,
) -> None:
    """Estimate a score from the voice, validated on held-out speakers, and save the model."""
    from fastvoice import study
    from fastvoice.workflows import load_corpora
    from fastvoice.workflows.output import check_study_folder, write_study

    job = check_study_folder(output, overwrite, shared.command_of(context))
    validation = shared.validation_of(
        split,
        jobs,
        folds=folds,
        repeats=repeats,
        leave_one_out=leave_one_out,
        permutations=permutations,
        seed=seed,
    )
    with showing_steps() as steps:
        corpora = load_corpora(
            table,
            target,
            test=test,
            features=features,
            tasks=tasks,
            jobs=jobs,
            progress=steps.recordings,
        )
        outcome = study.severity(
            corpora.table,
            target,
            test=corpora.test,
            features=features,
            tasks=tasks,
            connected=connected,
            regressor=regressor,
            visit=visit,
            missing=missing,
            validation=validation,
            confounds=confounds,
            suspects=suspects,
            progress=steps.folds,
        )
    write_study(outcome, output, overwrite, job)
    shared.report_study(outcome, output)
