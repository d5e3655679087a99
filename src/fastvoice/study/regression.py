"""The 2017 study: estimating a severity score from the voice."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fastvoice.models.ensemble import TaskEnsemble
from fastvoice.models.rows import Floats
from fastvoice.study import metrics
from fastvoice.study.columns import Names, Wanted
from fastvoice.study.confounds import found_among
from fastvoice.study.correlations import correlation_summary, correlation_table
from fastvoice.study.design import Design, study_table
from fastvoice.study.folds import Fold, Progress, Trial, Validation
from fastvoice.study.held_out import HeldOutScores, ensemble_sample, judged, training_means
from fastvoice.study.outcome import Figures, Study
from fastvoice.study.permutation import fit_once, permutation_p
from fastvoice.study.results import study_results
from fastvoice.study.retest import Retakes, retest_limit
from fastvoice.study.setups import Plan, connected_tasks
from fastvoice.study.table import Codes, Source
from fastvoice.study.verdict import severity_verdict


def severity(
    table: Source,
    target: str,
    *,
    test: Source | None = None,
    features: Wanted | None = None,
    tasks: Names | None = None,
    connected: Names | None = None,
    visit: str | None = None,
    missing: Codes | None = None,
    regressor: BaseEstimator | str | None = None,
    validation: Validation | None = None,
    confounds: bool = True,
    suspects: Names | None = None,
    progress: Progress | None = None,
) -> Study:
    """Estimate a score from voice features, as [1]_ does.

    Parameters
    ----------
    table : DataFrame, path or FeatureTable
        With `speaker`, features and the score.
    target : str
        The score's column. Rows without a score are left out.
    test : DataFrame, path or FeatureTable, optional
        Another corpus to test on, which then gives the headline.
    features : str, FeatureSet subclass, or several, optional
        Sets, columns or patterns such as "read_*"; by default, the voice columns.
    tasks : str or several, optional
        The only tasks to use.
    connected : str or several, optional
        The tasks that are read texts or monologues, for the set-ups across corpora. By default
        their names decide.
    visit : str, optional
        The column that tells a speaker's visits apart; by default `visit`, `session` or `date`.
    missing : float, str or several, optional
        The codes that stand for no value, such as -99; or "none", if such numbers are real.
    regressor : "ridge" or scikit-learn regressor, optional
        In place of the five-unit network. If it takes them, it gets weights by which a speaker's
        takes of a task count once. Only the network and ridge can be saved.
    validation : Validation, optional
        How speakers are held out; by default, 5 folds, repeated 5 times.
    confounds : bool
        Whether to check what the score owes to things other than the voice.
    suspects : str or several, optional
        More columns to check as confounds.
    progress : function of two ints, optional
        Called with the number of folds done and their total.

    Returns
    -------
    Study
        The figures, with errors in the score's unit, the held-out predictions and the model.

    References
    ----------
    .. [1] Sztahó, Orozco-Arroyave and Vicsi (2017), Mono- and multilingual estimation of
       Parkinson's disease severity using voiced ratio and nonlinear parameters.

    Examples
    --------
    >>> from fastvoice.study import severity
    >>> table = pd.DataFrame({"speaker": range(20), "rpde": np.linspace(0.3, 0.7, 20)})
    >>> headline = severity(table.assign(updrs=range(20)), "updrs").results["headline"]
    >>> headline["beats_baseline"], round(headline["spearman"], 1)
    (True, 1.0)
    """
    read = partial(study_table, target=target, visit=visit, missing=missing)
    design = Design.of(
        read(table, "the table"),
        None if test is None else read(test, "the test table"),
        target,
        lambda one: one.numbers(target),
        features=features,
        tasks=tasks,
        validation=validation or Validation(),
        suspects=suspects,
    )
    cohort, plan = design.cohort, Plan.of(design.cohort, regressor)
    retakes = Retakes(cohort, design.target)
    folds = design.within.run(partial(plan.within_fold, design.within, retakes), progress)
    within = HeldOutScores(design.within, [fold.guesses for fold in folds], plan.headline)
    ensemble = plan.fit_headline(design.within, design.training_visits)
    held_out, notes = [within], []
    if design.across:
        spoken = connected_tasks(design.across, connected)
        guesses = plan.across(design.across, ensemble, spoken)
        held_out.append(HeldOutScores(design.across, [guesses], plan.headline))
        if not spoken:
            notes.append(
                "The set-ups on read texts and monologues are left out, since the tables do not "
                "both have such tasks beside others. Name them with --connected."
            )
    sections = [one.section() for one in held_out]
    fit = fit_once(lambda trial, fold: plan.fit_headline(trial, fold.train))
    headline = sections[-1]["headline"]
    checks = design.confound_checks() if confounds else None
    verdict = partial(severity_verdict, design.target, confounds=found_among(checks))
    retest = retest_limit([fold.changes for fold in folds])
    model = design.model(ensemble, verdict(sections[0]), retest, within.errors())
    selected = Counter(task for fold in folds for task in fold.selected_tasks)
    correlations = correlation_table(cohort, design.features.names)
    summary, points = correlation_summary(cohort, correlations)
    results = study_results(
        design,
        model,
        verdict(sections[-1]),
        headline | {"permutation": permutation_p(design, partial(_spearman, fit))},
        checks,
        notes=notes + [note for one in held_out for note in one.notes()],
        described=_described(plan),
        per_task={task: _alone(regressor, trial) for task, trial in design.per_task()},
        per_set={
            name: headline
            if columns == cohort.features
            else _alone(regressor, design.headline_trial.with_features(columns))
            for name, columns in design.features.by_set().items()
        },
        retest=retest,
        selected_tasks=[task for task in ensemble.selected_tasks_ if task],
        task_selection={task: selected[task] / len(folds) for task in cohort.tasks},
        within=sections[0],
        across=sections[1] if design.across else None,
        correlations=summary,
    )
    predictions = pd.concat([one.predictions() for one in held_out], ignore_index=True)
    return Study(results, predictions, model, correlations, points)


def _parts(fit: Callable[[Trial, Fold], TaskEnsemble], trial: Trial, fold: Fold) -> Floats:
    """Give the offset and the effect of each visit that a fold tests."""
    estimate = fit(trial, fold).estimate(trial.test.examples(fold.test)[0])
    return np.column_stack(
        [estimate.per_visit(estimate.offset), estimate.per_visit(estimate.effect)]
    )


def _spearman(fit: Callable[[Trial, Fold], TaskEnsemble], trial: Trial) -> float:
    effect = trial.gather([_parts(fit, trial, fold) for fold in trial.folds])[..., 1]
    return metrics.spearman(trial.truth, effect, trial.test.weight[trial.tested])


def _alone(regressor: BaseEstimator | str | None, trial: Trial) -> Figures:
    """Run the headline's set-up on a part of the data."""
    plan = Plan.of(trial.train, regressor)
    work = partial(_parts, lambda trial, fold: plan.fit_headline(trial, fold.train), trial)
    offset, effect = np.moveaxis(trial.gather(trial.run(work)), 2, 0)
    figures = judged(ensemble_sample(trial), offset, effect, training_means(trial))
    return figures | {"validation": trial.description}


def _described(plan: Plan) -> str:
    name = plan.headline.regressor
    ours = {"network": "a network with five hidden units", "ridge": "ridge regression"}
    text = f"The regressor was {ours.get(name, f'a scikit-learn {name}')}"
    if not plan.by_task:
        return f"{text} (after Sztahó et al., 2017), whose predictions were averaged per visit."
    return (
        f"{text}, one for each task (after Sztahó et al., 2017). Predictions were averaged per "
        "visit over the tasks in which some feature correlated with the score in training."
    )
