"""Take away a DC offset, which filters would meet as a step at each end of the recording."""

import numpy as np
from numpy.typing import NDArray

_SURVEY_S = 0.1


class OffsetRemover:
    """Subtracts the mean of the first 100 ms. Being one constant, it alters no waveform."""

    def __init__(self, rate: int) -> None:
        self._needed = round(_SURVEY_S * rate)
        self._held = np.empty(0, dtype=np.float32)
        self._offset: np.float32 | None = None

    def push(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        if self._offset is not None:
            return samples - self._offset
        self._held = np.concatenate([self._held, samples])
        return self.finish() if len(self._held) >= self._needed else samples[:0]

    def finish(self) -> NDArray[np.float32]:
        held, self._held = self._held, np.empty(0, dtype=np.float32)
        if not len(held):
            return held
        survey = held[: self._needed]
        self._offset = np.float32(survey.sum(dtype=np.float64) / len(survey))
        return held - self._offset
