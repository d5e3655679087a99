"""RPDE and DFA of the voiced parts (Little et al. 2007), pooled over pieces of about a second."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.dynamics._summaries import largest_deviations
from fastvoice.dsp.dynamics.pooled import RADIUS, Fluctuations, Recurrences
from fastvoice.dsp.frames import FRAME_RATE
from fastvoice.features.base import Column, FeatureSet, Totals
from fastvoice.settings import Settings

RATE = 25_000
HOP = RATE // FRAME_RATE
LEVEL_QUANTILE = 0.995  # Unlike the peak, it does not move with a click.

COLUMNS = (
    Column(
        "rpde",
        "Recurrence period density entropy: 0 for a perfectly periodic voice, 1 for noise",
        "",
        "a voiced stretch that repeats itself",
    ),
    Column(
        "dfa_alpha",
        "Scaling exponent of detrended fluctuation analysis, over 2 to 7.6 ms",
        "",
        "a voiced frame",
    ),
    Column(
        "dfa_logistic", "1 / (1 + exp(-dfa_alpha)), as Little reports DFA", "", "a voiced frame"
    ),
)


class Nonlinear(FeatureSet):
    """Pools `recurrences` and `fluctuations`, whose periods and scales are samples at `RATE`."""

    revision = 1
    columns = COLUMNS
    rates = (RATE,)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.recurrences = Recurrences()
        self.fluctuations = Fluctuations()

    def add(self, batch: Batch) -> None:
        for piece in _pieces(batch):
            mean, level = _mean_and_level(piece)
            if level > 0:
                self.recurrences.add(piece, RADIUS * level)
                self.fluctuations.add(piece, mean, level)

    def values(self, totals: Totals) -> Sequence[float]:
        alpha = self.fluctuations.exponent()
        return self.recurrences.entropy(), alpha, 1 / (1 + math.exp(-alpha))


def _pieces(batch: Batch) -> Iterator[NDArray[np.float32]]:
    """Cut each voiced run every second; a remainder under half a second joins the piece before."""
    first, last = batch.recorded(RATE)
    for start, stop in batch.voiced_runs.tolist():
        cuts = (start, *range(start + FRAME_RATE, stop - FRAME_RATE // 2 + 1, FRAME_RATE), stop)
        edges = [min(max(cut * HOP - HOP // 2, first), last) for cut in cuts]
        for begin, end in pairwise(edges):
            if end - begin > 1:
                yield batch.audio(begin, end, RATE)


def _mean_and_level(piece: NDArray[np.float32]) -> tuple[float, float]:
    """The level is `np.quantile(abs(piece - mean), LEVEL_QUANTILE)`, found without a full sort."""
    depth = (1 - LEVEL_QUANTILE) * (len(piece) - 1)  # Its rank, counted from 0 at the largest.
    sizes = np.empty(len(piece), dtype=np.float32)
    mean, kept = largest_deviations(piece, int(depth) + 2, sizes)
    sizes[:kept].sort()
    high, low = sizes.item(kept - 1 - int(depth)), sizes.item(kept - 2 - int(depth))
    return mean, high - depth % 1 * (high - low)
