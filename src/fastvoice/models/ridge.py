"""Ridge regression in closed form.

A study solves thousands of tiny problems, on which scikit-learn's checks take twenty times as long
as the solution.
"""

import numpy as np

from fastvoice.models.rows import Floats


def solve_ridge(
    inputs: Floats, target: Floats, weight: Floats, alpha: float
) -> tuple[Floats, Floats]:
    """Give the coefficients and intercepts of `Ridge(alpha)`, for each column of `target`."""
    share, root = weight / weight.sum(), np.sqrt(weight)[:, None]
    x, y = root * (inputs - share @ inputs), root * (target - share @ target)
    if len(x) < x.shape[1]:
        coefficients = x.T @ np.linalg.solve(x @ x.T + alpha * np.eye(len(x)), y)
    else:
        coefficients = np.linalg.solve(x.T @ x + alpha * np.eye(x.shape[1]), x.T @ y)
    return coefficients, share @ target - share @ inputs @ coefficients
