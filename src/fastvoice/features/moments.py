"""The four functionals, as one streaming accumulator."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvoice.features.base import Column
from fastvoice.kernels import moments

FUNCTIONALS = ("mean", "sd", "skewness", "kurtosis")


class Moments:
    """Mean, SD, skewness and excess kurtosis of `width` series, with no bias correction.

    They need one, two, three and four values, and the last two need values that vary.
    """

    def __init__(self, width: int = 1) -> None:
        self._state = np.zeros((moments.STATE_ROWS, width))

    def add(self, rows: ArrayLike) -> None:
        """Take in rows of `width` values (or one series, if `width` is 1). NaN is missing."""
        rows = np.ascontiguousarray(rows, dtype=np.float64)
        moments.add_rows(rows[:, None] if rows.ndim == 1 else rows, self._state)

    @property
    def count(self) -> NDArray[np.float64]:
        return self._state[0]

    def functionals(self) -> NDArray[np.float64]:
        """Give one row per functional and one column per series."""
        out = np.empty((len(FUNCTIONALS), self._state.shape[1]))
        moments.functionals(self._state, out)
        return out


def functional_columns(descriptors: Sequence[Column]) -> tuple[Column, ...]:
    """Name the values of `Moments.functionals().ravel()`: `<descriptor>_<functional>`."""
    titles = ("Mean", "Standard deviation", "Skewness", "Excess kurtosis")
    least = ("", " (two values)", " (three values that vary)", " (four values that vary)")
    return tuple(
        Column(
            f"{descriptor.name}_{functional}",
            f"{titles[order]} of {descriptor.meaning}",
            descriptor.unit if order < 2 else "",
            descriptor.needs + least[order],
            descriptor.role,
        )
        for order, functional in enumerate(FUNCTIONALS)
        for descriptor in descriptors
    )
