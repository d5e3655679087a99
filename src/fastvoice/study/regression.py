"""The 2017 study: estimating a severity score from the voice."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import pandas as pd
from sklearn.base import BaseEstimator

from fastvoice.models.ensemble import TaskEnsemble
from fastvoice.models.stored import can_pack
from fastvoice.study import metrics
from fastvoice.study.columns import Names, Wanted
from fastvoice.study.correlations import correlation_summary, correlation_table
from fastvoice.study.design import Design
from fastvoice.study.folds import Fold, Progress, Trial, Validation
from fastvoice.study.held_out import HeldOutScores
from fastvoice.study.outcome import Figures, Study
from fastvoice.study.permutation import fit_once, permutation_p
from fastvoice.study.results import NO_MODEL_FILE, Checks, claim, interval_text, study_results
from fastvoice.study.setups import Plan, connected_tasks
from fastvoice.study.table import FeatureTable, Source


def severity(
    table: Source,
    target: str,
    *,
    test: Source | None = None,
    features: Wanted | None = None,
    tasks: Names | None = None,
    connected: Names | None = None,
    regressor: BaseEstimator | str | None = None,
    validation: Validation | None = None,
    confounds: bool = True,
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
    regressor : "ridge" or scikit-learn regressor, optional
        In place of the five-unit network. If it takes them, it gets weights by which a speaker's
        takes of a task count once. Only the network and ridge can be saved.
    validation : Validation, optional
        How speakers are held out; by default, 5 folds, repeated 5 times.
    confounds : bool
        Whether to check what the score owes to things other than the voice.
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
    design = Design.of(
        FeatureTable.of(table),
        None if test is None else FeatureTable.of(test, "the test table"),
        target,
        lambda one: one.numbers(target),
        features=features,
        tasks=tasks,
        validation=validation or Validation(),
    )
    cohort, names = design.cohort, design.features.names
    plan = Plan.of(design, regressor)
    folds = design.within.run(partial(plan.within_fold, design.within), progress)
    within = HeldOutScores(design.within, [guesses for guesses, _ in folds], plan.headline)
    ensemble = plan.fit_headline(design.within, design.training_visits)
    across, notes = None, []
    if design.across:
        spoken = connected_tasks(design.across, connected)
        across = HeldOutScores(
            design.across, [plan.across(design.across, ensemble, spoken)], plan.headline
        )
        if not spoken:
            notes.append(
                "The set-ups on read texts and monologues are left out, since the tables do not "
                "both have such tasks beside others. Name them with --connected."
            )
    judged = [one for one in (within, across) if one]
    sections = [one.section() for one in judged]
    notes += [note for one in judged for note in one.notes()]
    if not can_pack(ensemble):
        notes.append(NO_MODEL_FILE)

    fit = fit_once(lambda trial, fold: plan.fit_headline(trial, fold.train))
    headline = sections[-1]["headline"] | {
        "permutation": permutation_p(design, lambda trial: _headline_spearman(trial, fit))
    }
    selected = Counter(task for _, chosen in folds for task in chosen)
    correlations = correlation_table(cohort, names)
    summary, points = correlation_summary(cohort, correlations)
    checks = design.confound_checks() if confounds else None
    results = study_results(
        design,
        "severity",
        _verdict(design.target, headline, checks),
        headline,
        checks,
        notes,
        selected_tasks=[task for task in ensemble.selected_tasks_ if task],
        task_selection={task: selected[task] / len(folds) for task in cohort.tasks},
        within=sections[0],
        across=sections[1] if across else None,
        correlations=summary,
    )
    model = design.model(
        ensemble, _verdict(design.target, sections[0]["headline"], checks), within.errors()
    )
    predictions = pd.concat([one.predictions() for one in judged], ignore_index=True)
    return Study(results, predictions, model, correlations, points)


def _headline_spearman(trial: Trial, fit: Callable[[Trial, Fold], TaskEnsemble]) -> float:
    estimates = [fit(trial, f).estimate(trial.test.examples(f.test)[0]) for f in trial.folds]
    effect = trial.gather([estimate.per_visit(estimate.effect) for estimate in estimates])
    return float(metrics.spearman(trial.truth, effect, trial.test.weight[None, trial.tested])[0])


def _verdict(target: str, headline: Figures, checks: Checks) -> str:
    opening, beyond = claim(headline, "predicting the mean", checks), "spearman_beyond_sex_and_age"
    if headline["beats_baseline"] and beyond in headline and headline[f"{beyond}_interval"][0] <= 0:
        opening += (
            " Sex and age may explain all of it: with them removed, the Spearman correlation is "
            f"{interval_text(headline, beyond)}."
        )
    return (
        f"{opening} For {target} in {headline['speakers']} held-out speakers, its RMSE is "
        f"{headline['rmse']:.2f} against {headline['baseline_rmse']:.2f}, a gain of "
        f"{interval_text(headline, 'rmse_gain')}, and its Spearman correlation is "
        f"{interval_text(headline, 'spearman')}."
    )
