"""The 2017 paper's network, trained many at a time.

A study fits thousands of networks of a few dozen weights each. Stacking them into one array
spreads the interpreter's cost over all of them. Rprop adapts each weight on its own, so a
network does not depend on which others are trained beside it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fastvoice.models.rows import Floats, Scaler

Singles = NDArray[np.float32]

FIRST_STEP, LARGEST_STEP = 0.05, 0.5
SPEED_UP, SLOW_DOWN = 1.2, 0.5
INITIAL_SD = 0.3


class Problem(NamedTuple):
    """Standardised inputs and target, and how much each row counts."""

    inputs: Floats
    target: Floats
    weight: Floats


@dataclass(frozen=True)
class Layers:
    """Affine layers with tanh between them. A single layer is a linear model."""

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]

    def predict(self, inputs: Floats) -> Floats:
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            inputs = np.tanh(inputs @ weight + bias)
        return (inputs @ self.weights[-1] + self.biases[-1])[:, 0]


class SmallNetwork(RegressorMixin, BaseEstimator):
    """A regressor with one hidden tanh layer, which standardises its inputs and target.

    Parameters
    ----------
    units : int
        The size of the hidden layer. [1]_ has five.
    penalty : float
        The weight of the squared weights against the summed squared errors. Inputs are divided by
        the root of their number, so one value suits 3 features or 500. The default suits about 30
        rows, and matters less as rows are added.
    steps : int
        Full-batch steps of Rprop (Riedmiller and Braun, 1993).
    random_state : int, RandomState or None
        The seed of the initial weights.

    References
    ----------
    .. [1] Sztahó, Orozco-Arroyave and Vicsi (2017), Mono- and multilingual estimation of
       Parkinson's disease severity using voiced ratio and nonlinear parameters.

    Examples
    --------
    >>> from fastvoice.models import SmallNetwork
    >>> X = np.linspace(-2, 2, 200)[:, None]
    >>> SmallNetwork().fit(X, X[:, 0] ** 2).predict([[0], [1.5]]).round().astype(int)
    array([0, 2])
    """

    def __init__(
        self,
        units: int = 5,
        penalty: float = 3.0,
        steps: int = 120,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.units = units
        self.penalty = penalty
        self.steps = steps
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, score = validate_data(self, X, y, dtype=float, y_numeric=True)
        self.scaler_ = Scaler.of(values)
        self.offset_, self.spread_ = float(score.mean()), float(score.std()) or 1.0
        target = (score - self.offset_) / self.spread_
        problem = Problem(self.scaler_(values), target, np.ones(len(score)))
        (self.layers_,) = self.solve([problem])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        return self.offset_ + self.spread_ * self.layers_.predict(self.scaler_(values))

    def solve(self, problems: Sequence[Problem]) -> list[Layers]:
        """Train one network per problem."""
        if self.units < 1 or self.steps < 1 or self.penalty < 0:
            raise ValueError("units and steps must be at least 1, and penalty at least 0")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        alike = defaultdict(list)  # Padding to the longest problem at most doubles the work.
        for index, problem in enumerate(problems):
            alike[len(problem.target).bit_length()].append(index)
        solved: dict[int, Layers] = {}
        for batch in alike.values():
            solved.update(zip(batch, self._train([problems[i] for i in batch], seed), strict=True))
        return [solved[index] for index in range(len(problems))]

    def _train(self, problems: list[Problem], seed: int) -> list[Layers]:
        axes = [_principal_axes(problem.inputs) for problem in problems]
        rank, units = max(axis.shape[1] for axis in axes), self.units
        length = max(len(problem.target) for problem in problems)
        inputs = np.zeros((len(problems), rank + 1, length), np.float32)
        inputs[:, -1] = 1
        target, weight = np.zeros((2, len(problems), 1, length), np.float32)
        for i, (problem, axis) in enumerate(zip(problems, axes, strict=True)):
            rows = len(problem.target)
            inputs[i, : axis.shape[1], :rows] = (problem.inputs @ axis).T
            target[i, 0, :rows], weight[i, 0, :rows] = problem.target, problem.weight

        # A row per hidden unit: its input weights, its bias and its output weight.
        drawn = np.random.default_rng(seed).normal(0, INITIAL_SD, (rank + 2, units)).T
        start = np.tile(np.roll(drawn, -2, axis=1), (len(problems), 1, 1)).astype(np.float32)
        fitted, bias = _rprop(start, inputs, target, weight, self.penalty, self.steps)
        solved = []
        for axis, unit, last in zip(axes, fitted.astype(float), bias.astype(float), strict=True):
            hidden_weights = axis @ unit[:, : axis.shape[1]].T
            hidden_biases, output_weights = unit[:, -2].copy(), unit[:, -1:].copy()
            solved.append(Layers((hidden_weights, output_weights), (hidden_biases, last)))
        return solved


def _principal_axes(inputs: Floats) -> Floats:
    """Give axes that span the rows, scaled by the root of the number of features.

    Penalised weights lie in that span, so nothing is lost. There are never more axes than rows,
    and inputs along them are uncorrelated, which is what Rprop needs to converge quickly.
    """
    wide = inputs.shape[1] > len(inputs)
    variances, vectors = np.linalg.eigh(inputs @ inputs.T if wide else inputs.T @ inputs)
    kept = np.flatnonzero(variances > 1e-9 * variances[-1])[::-1]
    axes = inputs.T @ vectors[:, kept] / np.sqrt(variances[kept]) if wide else vectors[:, kept]
    return axes / np.sqrt(inputs.any(axis=0).sum() or 1)


def _rprop(
    units: Singles, inputs: Singles, target: Singles, weight: Singles, penalty: float, steps: int
) -> tuple[Singles, Singles]:
    """Minimise the weighted squared errors plus `penalty` times the squared weights."""
    share = weight / weight.sum(axis=2, keepdims=True)
    by_row = np.ascontiguousarray(inputs.mT)
    step = np.full_like(units, FIRST_STEP)
    gradient, before = np.empty_like(units), np.zeros_like(units)

    def forward() -> tuple[Singles, Singles, Singles]:
        hidden = np.tanh(units[:, :, :-1] @ inputs)
        error = units[:, :, -1:].mT @ hidden - target
        bias = -(error @ share.mT)  # The unpenalised output bias has a closed form.
        return hidden, weight * (error + bias), bias

    for _ in range(steps):
        hidden, error, _bias = forward()
        gradient[:, :, -1:] = hidden @ error.mT
        gradient[:, :, :-1] = (((1 - hidden * hidden) * error) @ by_row) * units[:, :, -1:]
        gradient += penalty * units
        direction = np.sign(gradient)
        agreement = direction * before
        step *= 1 + (SPEED_UP - 1) * (agreement > 0) + (SLOW_DOWN - 1) * (agreement < 0)
        np.clip(step, 1e-6, LARGEST_STEP, out=step)
        before = direction * (agreement >= 0)
        units -= before * step
    return units, forward()[2][:, 0]
