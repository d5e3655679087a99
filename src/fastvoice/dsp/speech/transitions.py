"""Where voicing starts and stops."""

from itertools import pairwise
from math import inf

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.batches import Batch
from fastvoice.dsp.frames import HOP
from fastvoice.dsp.speech._borders import tie_to_signal

SHORTEST_RUN = 3  # Frames. A shorter run, voiced or unvoiced, is a flicker of the tracker.
_CLEAR_DB, _CLEAR_RUN = 12, 8  # The change in level, and the frames either side, of a clear border.
_LEAST_WEIGHT = 0.01


class TransitionFinder:
    """Finds the onsets and offsets of one span, batch by batch.

    Voicing changes at the start of a run of at least `SHORTEST_RUN` frames whose kind differs from
    that of the last such run. So the span's own start and end are no transitions, and neither is a
    change that lacks `reach` samples of recording on either side.
    """

    def __init__(self, reach: int) -> None:
        self._reach = reach
        self._settled: bool | None = None  # Whether the last long run was voiced.
        self._voiced, self._length = False, 0  # The run that the last batch ended on.

    def push(self, batch: Batch) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Give each border, as `batch.audio` counts samples, and whether it is an onset."""
        first, last = batch.recorded()
        borders, onsets = [], []
        start = 0
        # Runs alternate from an unvoiced one. That and the last may be empty.
        for index, stop in enumerate([*batch.voiced_runs.ravel().tolist(), len(batch.frames)]):
            if stop == start:
                continue
            voiced = index % 2 == 1
            if voiced == self._voiced:
                start -= self._length
            self._voiced, self._length = voiced, stop - start
            if self._length >= SHORTEST_RUN and voiced != self._settled:
                border = start * HOP - HOP // 2
                if (
                    self._settled is not None
                    and first + self._reach <= border <= last - self._reach
                ):
                    borders.append(border)
                    onsets.append(voiced)
                self._settled = voiced
            start = stop
        return np.array(borders, dtype=np.intp), np.array(onsets, dtype=bool)


def placed_and_weighed(
    samples: NDArray[np.float32], borders: NDArray[np.intp], onsets: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Move borders to where the level changes, and weigh each by how clear it is, up to 1.

    A doubtful border comes and goes as the frames shift. With little weight, that moves nothing.
    """
    places, changes_db = tie_to_signal(samples, borders, onsets)
    gaps = [inf, *((b - a) / HOP for a, b in pairwise(borders.tolist())), inf]
    weights = []
    for change_db, sides in zip(changes_db.tolist(), pairwise(gaps), strict=True):
        length = (min(sides) - SHORTEST_RUN + 1) / (_CLEAR_RUN - SHORTEST_RUN + 1)
        weights.append(max(min(change_db / _CLEAR_DB, 1) * min(length, 1), _LEAST_WEIGHT))
    return places, np.array(weights, dtype=np.float64)
