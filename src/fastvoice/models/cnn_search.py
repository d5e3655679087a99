"""Bayesian search of the CNN's hyperparameters."""

import logging
from collections.abc import Callable
from dataclasses import asdict

from fastvoice.errors import import_extra
from fastvoice.models.cnn_design import RANGES, Design

_RANDOM_TRIALS = 3  # Before the search has a model to follow.


def search(loss: Callable[[Design], float], trials: int, seed: int) -> Design:
    """Find the design of least loss with Optuna's tree-structured Parzen estimator."""
    optuna = import_extra("optuna", "cnn", "the CNN's search")
    sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
    logger = logging.getLogger("optuna")
    level = logger.level
    logger.setLevel(logging.WARNING)  # It would announce every new study on stderr.
    try:
        study = optuna.create_study(sampler=sampler)
    finally:
        logger.setLevel(level)
    study.enqueue_trial(asdict(Design()))
    for _ in range(trials):
        trial = study.ask()
        for name, (low, high) in RANGES.items():
            suggest = trial.suggest_int if isinstance(low, int) else trial.suggest_float
            suggest(name, low, high, log=name not in ("kernel_size", "dropout"))
        study.tell(trial, loss(Design(**trial.params)))
    return Design(**study.best_params)
