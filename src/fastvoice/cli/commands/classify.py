from typing import Annotated

import typer

from fastvoice.cli import study_options as shared
from fastvoice.cli.options import option
from fastvoice.cli.study_progress import showing_steps


def classify(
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
    positive: Annotated[
        str | None,
        option("Classes", "LABEL", "The positive class; else the one like PD, or unlike HC or 0."),
    ] = None,
    classes: Annotated[
        str | None, option("Classes", "LABELS", "The only labels to use, such as HC,PD.")
    ] = None,
    cuts: Annotated[
        str | None,
        option("Classes", "N,N|tertiles", "Cut a score: 0,1 gives 0, 1 and above 1."),
    ] = None,
    controls: Annotated[
        str | None,
        option("Classes", "COLUMN=LABEL", "With --cuts, unscored speakers for the first stage."),
    ] = None,
    cnn: Annotated[
        bool,
        typer.Option(
            "--cnn",
            help="Also train the CNN, as the headline. It needs the recordings, and repeats once.",
            rich_help_panel="Model",
        ),
    ] = False,
    cnn_trials: Annotated[int, option("Model", "N", "Designs that its search tries.")] = 6,
    folds: shared.Folds = 5,
    repeats: shared.Repeats = None,
    split: shared.Split = None,
    leave_one_out: shared.LeaveOneOut = False,
    permutations: shared.Permutations = 0,
    seed: shared.Seed = 0,
    confounds: shared.Confounds = True,
    suspects: shared.Suspects = None,
) -> None:
    """Tell classes of speakers apart by voice, validated on held-out ones, and save the model."""
    from fastvoice import study
    from fastvoice.errors import import_extra
    from fastvoice.models import TransitionCNN
    from fastvoice.study.classification import PAPER_SETS
    from fastvoice.workflows import load_corpora
    from fastvoice.workflows.output import check_study_folder, write_study

    job = check_study_folder(output, overwrite, shared.command_of(context))
    if cnn:
        import_extra("torch", "cnn", "the CNN")
    validation = shared.validation_of(
        split,
        1 if cnn else jobs,  # PyTorch spreads each fold over the cores itself.
        folds=folds,
        repeats=1 if cnn and repeats is None else repeats,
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
            default_sets=PAPER_SETS,
            enhanced=True,
            transitions=cnn,
            jobs=jobs,
            progress=steps.recordings,
        )
        outcome = study.classify(
            corpora.table,
            target,
            test=corpora.test,
            enhanced_test=corpora.enhanced_test,
            features=features,
            tasks=tasks,
            positive=positive,
            classes=classes,
            cuts=cuts,
            controls=controls,
            cnn=TransitionCNN(trials=cnn_trials, random_state=seed) if cnn else None,
            visit=visit,
            missing=missing,
            validation=validation,
            confounds=confounds,
            suspects=suspects,
            progress=steps.folds,
        )
    write_study(outcome, output, overwrite, job)
    shared.report_study(outcome, output)
