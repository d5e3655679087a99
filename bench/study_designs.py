"""Simulated studies of awkward designs, on noise or with a planted effect."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fastvoice.study import Validation, classify, severity


class Design(NamedTuple):
    controls: int
    patients: int
    effect: float  # When planted: the slope of three features on the standardised score.
    patient_takes: int = 1
    split: float | None = None
    tested: tuple[int, int] | None = None  # The controls and patients of a test corpus.


DESIGNS = {
    "balanced": Design(20, 20, 0.5),
    "40 against 4": Design(40, 4, 0.7),
    "unequal takes": Design(20, 20, 0.5, patient_takes=2),
    "70/30 split of 20": Design(10, 10, 1.5, split=0.3),
    "small test corpus": Design(20, 20, 1.0, tested=(6, 6)),
}
WIDTHS = (3, 60)


def table(rng, controls, patients, width, effect=0.0, patient_takes=1, prefix="s"):
    """Give a row per take. The patients are the speakers of the highest scores."""
    score = np.sort(rng.standard_normal(controls + patients))
    is_patient = np.arange(len(score)) >= controls
    speaker = np.repeat(np.arange(len(score)), np.where(is_patient, patient_takes, 1))
    values = rng.standard_normal((len(speaker), width))
    values[:, :3] += effect * score[speaker, None]
    rows = pd.DataFrame(values).add_prefix("f")
    rows = rows.assign(score=30 + 10 * score[speaker], speaker=[f"{prefix}{i}" for i in speaker])
    return rows.assign(label=np.where(is_patient[speaker], "PD", "HC"))


def headline(study, name, width, seed, planted=False):
    """Run one study with the default validation, or with its design's."""
    design, rng = DESIGNS[name], np.random.default_rng([seed, width, *name.encode()])
    effect = design.effect * (2 if width > 3 else 1) if planted else 0
    train = table(rng, design.controls, design.patients, width, effect, design.patient_takes)
    test = design.tested and table(rng, *design.tested, width, effect, prefix="t")
    # With a test corpus only its figures count, so little is spent on validating the other.
    validation = Validation(2, 1) if design.tested else Validation(split=design.split, seed=seed)
    run, target = {"classify": (classify, "label"), "severity": (severity, "score")}[study]
    options = {"test": test, "features": "f*", "validation": validation, "confounds": False}
    return run(train, target, **options).results["headline"]
