"""The 2018 study: telling patients from controls, and staging them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fastvoice.models.cnn import TransitionCNN
from fastvoice.models.rows import Floats, Scaler
from fastvoice.models.stored import Estimator, can_pack
from fastvoice.study import metrics
from fastvoice.study.classes import Classes
from fastvoice.study.classifiers import Entry, class_columns, transitions_of
from fastvoice.study.cohort import Cohort
from fastvoice.study.columns import Names, Wanted
from fastvoice.study.confounds import demographics, predict_from
from fastvoice.study.design import Design
from fastvoice.study.folds import Fold, Progress, Trial, Validation
from fastvoice.study.outcome import Figures, Section, Study
from fastvoice.study.permutation import fit_once, permutation_p
from fastvoice.study.results import (
    NO_MODEL_FILE,
    Checks,
    claim,
    interval_text,
    prediction_rows,
    study_results,
)
from fastvoice.study.table import FeatureTable, Source, listing

PAPER_SETS = ("phonation", "articulation", "prosody")


def classify(
    table: Source,
    target: str,
    *,
    test: Source | None = None,
    enhanced_test: Source | None = None,
    features: Wanted | None = None,
    tasks: Names | None = None,
    positive: str | None = None,
    classes: Names | None = None,
    cuts: str | Iterable[float] | None = None,
    classifier: BaseEstimator | None = None,
    cnn: TransitionCNN | None = None,
    validation: Validation | None = None,
    confounds: bool = True,
    progress: Progress | None = None,
) -> Study:
    """Classify speakers from voice features, as [1]_ does.

    Parameters
    ----------
    table : DataFrame, path or FeatureTable
        With `speaker`, features and the target.
    target : str
        The column of labels, or of a score to cut. Rows without one are left out.
    test : DataFrame, path or FeatureTable, optional
        Another corpus to test on, which then gives the headline.
    enhanced_test : DataFrame, path or FeatureTable, optional
        The same corpus measured after enhancement, to report beside it.
    features : str, FeatureSet subclass, or several, optional
        Sets, columns or patterns; by default, the voice columns. Each set is also reported alone.
    tasks : str or several, optional
        The only tasks to use.
    positive : str, optional
        The positive one of two classes. By default it is the one that is not named like a control
        (HC, healthy, 0), or else the later in the alphabet. The results name it.
    classes : str or several, optional
        The only labels to use.
    cuts : "tertiles" or several floats, optional
        The highest score of each class but the last, such as (0, 1), in the target's unit.
    classifier : scikit-learn classifier, optional
        In place of the SVM. It gets each speaker's standardised features and, if it takes them,
        weights by which each speaker counts once. Such a model predicts, but cannot be saved.
    cnn : TransitionCNN, optional
        A CNN to run as well, which then gives the headline and the model. Each table needs its
        `transitions`, which `fastvoice.workflows.load_corpora` adds.
    validation : Validation, optional
        How speakers are held out; by default, 5 stratified folds, repeated 5 times, or once with
        the CNN.
    confounds : bool
        Whether to check what the classes owe to things other than the voice.
    progress : function of two ints, optional
        Called with the number of folds done and their total.

    Returns
    -------
    Study
        The figures, the held-out predictions and the model.

    References
    ----------
    .. [1] Arias-Vergara, Vásquez-Correa, Orozco-Arroyave, Klumpp and Nöth (2018), Unobtrusive
       monitoring of speech impairments of Parkinson's disease patients through mobile devices.

    Examples
    --------
    >>> from fastvoice.study import Validation, classify
    >>> table = pd.DataFrame({"speaker": range(24), "rpde": np.linspace(0.3, 0.7, 24)})
    >>> table["label"] = np.where(table["rpde"] > 0.5, "PD", "HC")
    >>> study = classify(table, "label", validation=Validation(folds=2, repeats=1))
    >>> study.results["positive"], study.results["headline"]["auc"]
    ('PD', 1.0)
    """
    table = FeatureTable.of(table)
    labels = Classes.of(table, target, positive=positive, keep=classes, cuts=cuts)
    design = Design.of(
        table,
        None if test is None else FeatureTable.of(test, "the test table"),
        target,
        labels.read,
        features=features,
        tasks=tasks,
        validation=validation or Validation(repeats=1 if cnn else Validation.repeats),
        classes=labels.names,
    )
    names, by_set = design.features.names, design.features.by_set()
    kind = "svm" if classifier is None else type(classifier).__name__
    entries = [Entry(kind, name, columns, classifier) for name, columns in by_set.items()]
    if [tuple(entry.columns) for entry in entries] != [names]:
        entries.append(Entry(kind, "fusion" if len(entries) > 1 else "all", [*names], classifier))
    if cnn is not None:
        entries.append(Entry("cnn", "transitions", [], cnn))
    main = entries[-1]

    within = design.within
    folds = within.run(partial(_run_fold, entries, within), progress)
    trials = {"within": within}
    scores = {"within": [within.gather(list(one)) for one in zip(*folds, strict=True)]}
    if design.across:
        trials["across"] = design.across
        if enhanced_test is not None:
            other = FeatureTable.of(enhanced_test, "the enhanced test table")
            values, sets = other.features(names), design.features.sets
            cohort = Cohort.of(other, labels.read(other), values, sets, tasks)
            _check_enhanced(design.cohort, cohort)
            cohort = replace(cohort, y=cohort.y.astype(int))
            trials["across_enhanced"] = Trial.across(
                design.cohort, cohort, design.training_visits, within.validation
            )
    needed = entries if design.across else [main]
    fitted = [entry.fit(design.cohort, design.training_visits) for entry in needed]
    for key, trial in list(trials.items())[1:]:
        scores[key] = [
            entry.scores(estimator, trial.test, trial.tested)[None]
            for entry, estimator in zip(entries, fitted, strict=True)
        ]

    sections = {key: _section(trial, entries, scores[key]) for key, trial in trials.items()}
    fit = fit_once(lambda trial, fold: main.fit(trial.train, fold.train))
    headline = sections.get("across", sections["within"])["headline"] | {
        "permutation": permutation_p(design, partial(_headline_auc, main, fit))
    }
    checks = design.confound_checks() if confounds else None
    results = study_results(
        design,
        "classification",
        _verdict(labels, headline, checks),
        headline,
        checks,
        _notes(design) + ([] if can_pack(fitted[-1]) else [NO_MODEL_FILE]),
        classes=labels.names,
        positive=labels.names[1] if len(labels.names) == 2 else None,
        cuts=labels.cuts,
        parameters=getattr(fitted[-1], "best_params_", {}),
        **dict.fromkeys(("within", "across", "across_enhanced")) | sections,
    )
    model = design.model(fitted[-1], _verdict(labels, sections["within"]["headline"], checks))
    predictions = [
        prediction_rows(
            trial,
            key,
            actual=np.take(labels.names, trial.truth),
            **class_columns(labels.names, scores[key][-1].mean(axis=0)),
        )
        for key, trial in trials.items()
    ]
    return Study(results, pd.concat(predictions, ignore_index=True), model)


def _check_enhanced(train: Cohort, enhanced: Cohort) -> None:
    """Let it differ from the training data by its enhancement alone."""
    theirs, ours = enhanced.conditions, train.conditions.settings
    if theirs.settings and ours:
        settings = replace(theirs.settings, enhance=ours.enhance, noise=ours.noise)
        theirs = replace(theirs, settings=settings)
    train.conditions.check(replace(theirs, band=None), "the training data", enhanced.table.name)


def _run_fold(entries: list[Entry], trial: Trial, fold: Fold) -> list[Floats]:
    return [e.scores(e.fit(trial.train, fold.train), trial.test, fold.test) for e in entries]


def _headline_auc(entry: Entry, fit: Callable[[Trial, Fold], Estimator], trial: Trial) -> float:
    scores = trial.gather([entry.scores(fit(trial, f), trial.test, f.test) for f in trial.folds])
    weight = trial.test.weight[None, trial.tested]
    return float(metrics.auc(trial.truth, scores, trial.comparable(), weight)[0])


def _figures(trial: Trial, scores: Floats) -> Figures:
    figures = metrics.class_figures(trial.truth, scores, trial.comparable(), trial.weights)
    counts = metrics.confusion(trial.truth, scores, trial.weights[:1])[0]
    return metrics.summarise(figures) | {"confusion": counts}


def _section(trial: Trial, entries: list[Entry], scores: list[Floats]) -> Section:
    classes = scores[0].shape[2]
    setups: list[Figures] = []
    for entry, held_out in zip(entries, scores, strict=True):
        setups.append({"classifier": entry.classifier, "features": entry.features})
        setups[-1] |= _figures(trial, held_out)
        headline = dict(setups[-1])
        if classes == 2:
            curve = metrics.roc(trial.truth, held_out, trial.comparable(), trial.weights[0])
            setups[-1] |= {"roc": np.round(curve, 4)}
    headline["beats_baseline"] = bool(headline["auc_interval"][0] > 0.5)
    headline["speakers"] = len(set(trial.test.speaker[trial.tested]))

    known, theirs = (demographics(one, trial.train.sexes) for one in (trial.train, trial.test))
    alone = None
    if Scaler.of(known).gain.any() and Scaler.of(theirs).gain.any():
        alone = _figures(trial, predict_from(trial, known, theirs, classes)[1])
    return {
        "validation": trial.description,
        "headline": headline,
        "setups": setups,
        "sex_and_age_alone": alone,
    }


def _notes(design: Design) -> list[str]:
    notes, train = [], design.cohort
    mixed = pd.Series(train.y).groupby(train.visits["speaker"]).nunique().loc[lambda n: n > 1]
    if len(mixed):
        notes.append(f"Speakers who are in several classes: {listing(mixed.index)}.")
    if design.across and (tasks := design.across.test.tasks) != train.tasks:
        shared = sorted(set(tasks) & set(train.tasks))
        advice = (
            f"Compare like with like by --tasks {','.join(shared)}" if shared else "None is shared"
        )
        notes.append(f"The two tables have different tasks. {advice}.")
    for cohort in [train, *([design.across.test] if design.across else [])]:
        if cohort.table.transitions is not None:
            found = np.bincount(cohort.visit, list(map(len, transitions_of(cohort, cohort.X))))
            if silent := int((found == 0).sum()):
                notes.append(
                    f"{silent} visits in {cohort.table.name} have no voicing onset or offset, "
                    "so the CNN gives their classes equal odds."
                )
    return notes


def _verdict(labels: Classes, headline: Figures, checks: Checks) -> str:
    names = labels.names
    if len(names) == 2:
        aim = f"{labels.target} {names[1]} (the positive class) from {names[0]}"
    else:
        aim = f"the {len(names)} classes of {labels.target} apart"
    return (
        f"{claim(headline, 'chance', checks)} Telling {aim} in {headline['speakers']} held-out "
        f"speakers, its AUC is {interval_text(headline, 'auc')}, and its unweighted average recall "
        f"is {headline['uar']:.2f} against {1 / len(names):.2f}."
    )
