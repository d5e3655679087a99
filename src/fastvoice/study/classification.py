"""The 2018 study: telling patients from controls, and staging them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fastvoice.models.cnn import TransitionCNN
from fastvoice.models.portions import Portion
from fastvoice.models.rows import Floats
from fastvoice.models.stored import Estimator
from fastvoice.study import metrics
from fastvoice.study.classes import Classes
from fastvoice.study.classifiers import Entry, class_columns, transitions_of, visit_scores
from fastvoice.study.cohort import Cohort
from fastvoice.study.columns import Names, Wanted
from fastvoice.study.confounds import beyond_sex_and_age, found_among, sex_and_age
from fastvoice.study.design import Design, study_table
from fastvoice.study.differences import difference_summary, difference_table
from fastvoice.study.folds import Fold, Progress, Trial, Validation
from fastvoice.study.identity import check_separate
from fastvoice.study.outcome import Figures, Section, Study
from fastvoice.study.permutation import fit_once, permutation_p
from fastvoice.study.results import prediction_rows, study_results
from fastvoice.study.retest import Retakes, retest_limit
from fastvoice.study.table import Codes, FeatureTable, Source, listing
from fastvoice.study.verdict import class_verdict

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
    controls: str | None = None,
    visit: str | None = None,
    missing: Codes | None = None,
    classifier: BaseEstimator | None = None,
    cnn: TransitionCNN | None = None,
    validation: Validation | None = None,
    confounds: bool = True,
    suspects: Names | None = None,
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
        The positive one of two classes. It must be given unless one is named like a control (HC,
        healthy, 0) or like a patient (PD).
    classes : str or several, optional
        The only labels to use.
    cuts : "tertiles" or several floats, optional
        The highest score of each class but the last, such as (0, 1), in the target's unit.
    controls : str, optional
        With `cuts`, the speakers who have no score and belong in the first stage, as "label=HC".
    visit : str, optional
        The column that tells a speaker's visits apart; by default `visit`, `session` or `date`.
    missing : float, str or several, optional
        The codes that stand for no value, such as -99; or "none", if such numbers are real.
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
    suspects : str or several, optional
        More columns to check as confounds.
    progress : function of two ints, optional
        Called with the number of folds done and their total.

    Returns
    -------
    Study
        The figures, the held-out predictions, each feature's differences and the model.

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
    read = partial(study_table, target=target, visit=visit, missing=missing)
    table = read(table, "the table")
    labels = Classes.of(
        table, target, positive=positive, keep=classes, cuts=cuts, controls=controls
    )
    design = Design.of(
        table,
        None if test is None else read(test, "the test table"),
        target,
        labels.read,
        features=features,
        tasks=tasks,
        validation=validation or Validation(repeats=1 if cnn else Validation.repeats),
        suspects=suspects,
        classes=labels.names,
    )
    entries = _entries(design, classifier, cnn)
    main, within = entries[-1], design.within
    retakes = Retakes(design.cohort, design.target)
    folds = within.run(partial(_run_fold, entries, within, retakes), progress)
    trials = {"within": within}
    by_entry = zip(*(scores for scores, _ in folds), strict=True)
    scores = {"within": [within.gather(list(one)) for one in by_entry]}
    if design.across:
        trials["across"] = design.across
        if enhanced_test is not None:
            other = read(enhanced_test, "the enhanced test table")
            trials["across_enhanced"] = _enhanced_trial(design, other, labels, tasks)
    needed = entries if design.across else [main]
    fitted = [entry.fit(design.cohort, design.training_visits) for entry in needed]
    for key, trial in list(trials.items())[1:]:
        scores[key] = [
            entry.scores(estimator, trial.test, trial.tested)[None]
            for entry, estimator in zip(entries, fitted, strict=True)
        ]

    sections = {key: _section(trial, entries, scores[key]) for key, trial in trials.items()}
    shown = sections.get("across", sections["within"])
    fit = fit_once(lambda trial, fold: main.fit(trial.train, fold.train))
    checks = design.confound_checks() if confounds else None
    verdict = partial(class_verdict, design.target, labels.names, confounds=found_among(checks))
    retest = retest_limit([changes for _, changes in folds])
    model = design.model(fitted[-1], verdict(sections["within"]), retest)
    differences = difference_table(design.cohort, labels.names)
    on_features = entries[-2] if cnn else main
    results = study_results(
        design,
        model,
        verdict(shown),
        shown["headline"] | {"permutation": permutation_p(design, partial(_auc, main, fit))},
        checks,
        notes=_notes(design, labels, scores["within"][0]),
        described=_described(main),
        per_task={task: _alone(on_features, trial) for task, trial in design.per_task()},
        per_set={
            setup["features"]: {name: value for name, value in setup.items() if name != "roc"}
            for setup in shown["setups"]
            if setup["features"] in design.features.by_set()
        },
        retest=retest,
        classes=labels.names,
        positive=labels.names[1] if len(labels.names) == 2 else None,
        cuts=labels.cuts,
        parameters=getattr(fitted[-1], "best_params_", {}),
        differences=difference_summary(differences),
        **dict.fromkeys(("within", "across", "across_enhanced")) | sections,
    )
    predictions = [
        prediction_rows(
            trial,
            key,
            actual=np.take(labels.names, trial.truth),
            **class_columns(labels.names, scores[key][-1].mean(axis=0)),
        )
        for key, trial in trials.items()
    ]
    return Study(results, pd.concat(predictions, ignore_index=True), model, differences=differences)


def _entries(
    design: Design, classifier: BaseEstimator | None, cnn: TransitionCNN | None
) -> list[Entry]:
    """Give each set alone, then all the features, then any CNN. The last is the headline."""
    names = list(design.features.names)
    kind = "svm" if classifier is None else type(classifier).__name__
    by_set = design.features.by_set()
    entries = [Entry(kind, name, columns, classifier) for name, columns in by_set.items()]
    if [entry.columns for entry in entries] != [names]:
        entries.append(Entry(kind, "fusion" if len(entries) > 1 else "all", names, classifier))
    return entries if cnn is None else [*entries, Entry("cnn", "transitions", [], cnn)]


def _enhanced_trial(
    design: Design, table: FeatureTable, labels: Classes, tasks: Names | None
) -> Trial:
    """Test on a table that may differ from the training data by its enhancement alone."""
    train, values = design.cohort, table.features(design.features.names)
    cohort = Cohort.of(table, labels.read(table), values, design.features.sets, tasks)
    theirs, ours = cohort.conditions, train.conditions.settings
    if theirs.settings and ours:
        settings = replace(theirs.settings, enhance=ours.enhance, noise=ours.noise)
        theirs = replace(theirs, settings=settings)
    train.conditions.check(replace(theirs, band=None), "the training data", table.name)
    check_separate(train.visits["speaker"], cohort.visits["speaker"])
    cohort = replace(cohort, y=cohort.y.astype(int))
    return Trial.across(train, cohort, design.training_visits, design.within.validation)


def _run_fold(
    entries: list[Entry], trial: Trial, retakes: Retakes, fold: Fold
) -> tuple[list[Floats], pd.Series]:
    """Give each entry's scores, and how the headline's change between takes."""
    scores = []
    for entry in entries:
        estimator = entry.fit(trial.train, fold.train)
        scores.append(entry.scores(estimator, trial.test, fold.test))
    return scores, retakes.changes(partial(visit_scores, estimator, trial.test), fold.test)


def _held_out(entry: Entry, fit: Callable[[Trial, Fold], Estimator], trial: Trial) -> Floats:
    return trial.gather([entry.scores(fit(trial, f), trial.test, f.test) for f in trial.folds])


def _auc(entry: Entry, fit: Callable[[Trial, Fold], Estimator], trial: Trial) -> float:
    return metrics.auc(trial.sample(entry.inputs), _held_out(entry, fit, trial))


def _alone(entry: Entry, trial: Trial) -> Figures:
    scores = _held_out(entry, lambda trial, fold: entry.fit(trial.train, fold.train), trial)
    return _figures(trial.sample(entry.inputs), scores) | {"validation": trial.description}


def _figures(sample: metrics.Sample, scores: Floats) -> Figures:
    figures = metrics.class_figures(sample, scores)
    return figures | {
        "beats_baseline": figures["auc_interval"][0] > 0.5,
        "speakers": sample.speakers,
    }


def _section(trial: Trial, entries: list[Entry], scores: list[Floats]) -> Section:
    classes = scores[0].shape[2]
    setups: list[Figures] = []
    for entry, held_out in zip(entries, scores, strict=True):
        sample = trial.sample(entry.inputs)
        headline = {"classifier": entry.classifier, "features": entry.features}
        headline |= _figures(sample, held_out)
        curve = {"roc": np.round(metrics.roc(sample, held_out), 4)} if classes == 2 else {}
        setups.append(headline | curve)

    alone = None
    if facts := sex_and_age(trial, classes):
        alone = _figures(trial.sample(facts.covariates.shape[1]), facts.effect)
        alone["known"] = facts.known
        judged = metrics.judged_classes(held_out)
        ranks = metrics.within_fold_ranks(sample, held_out)[..., judged]
        truths = np.eye(classes)[sample.truth][:, judged]
        headline |= beyond_sex_and_age(sample, truths, ranks, facts.covariates)
    return {
        "validation": trial.description,
        "headline": headline,
        "setups": setups,
        "sex_and_age_alone": alone,
    }


def _described(entry: Entry) -> str:
    if entry.classifier == "cnn":
        return (
            "The classifier was a CNN on spectrograms of voicing onsets and offsets "
            "(Arias-Vergara et al., 2018), whose probabilities were averaged per visit."
        )
    name = f"scikit-learn's {entry.classifier}"
    if entry.classifier == "svm":
        name = (
            "a class-balanced SVM with a Gaussian kernel (Arias-Vergara et al., 2018), with C and "
            "gamma chosen by an inner cross-validation"
        )
    return (
        f"The classifier was {name}. It saw features standardised within each task, and averaged "
        "over equal numbers of takes and tasks."
    )


def _notes(design: Design, labels: Classes, scores: Floats) -> list[str]:
    notes, train = [], design.cohort
    sample = design.headline_trial.sample(len(train.features))
    if metrics.auc_interval(sample, 1.0, scores)[0] <= 0.5:
        notes.append("With so few speakers to test, not even an AUC of 1 would beat chance.")
    if labels.cuts and not labels.controls and "no value of the target" in train.left_out:
        notes.append("Controls who have no score can join the first stage: --controls label=HC.")
    portion = Portion.of(train.visit, train.X["task"].to_numpy(), train.y[train.visit])
    if unshared := [task for task in train.tasks if task not in portion.takes]:
        notes.append(f"Tasks that some class seldom did are left out: {listing(unshared)}.")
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
