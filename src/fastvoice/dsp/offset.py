"""Take away a DC offset, which filters would meet as a step at each end of the recording."""

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp.tape import Tape

_SURVEY_S = 0.1


class OffsetRemover:
    """Subtracts the mean of the first 100 ms. Being one constant, it alters no waveform."""

    def __init__(self, tape: Tape) -> None:
        self._tape, self._needed = tape, round(_SURVEY_S * tape.rate)
        self._held: NDArray[np.float32] | None = None
        self._offset: np.float32 | None = None

    def push(self, samples: NDArray[np.float32], *, last: bool) -> NDArray[np.float32]:
        """Add the samples that are ready to the tape, and give them."""
        if self._offset is None:
            samples = samples if self._held is None else np.concatenate([self._held, samples])
            if len(samples) < (1 if last else self._needed):
                self._held = samples.copy()
                return samples[:0]
            survey = samples[: self._needed]
            self._offset = np.float32(np.add.reduce(survey, dtype=np.float64) / len(survey))
        return np.subtract(samples, self._offset, self._tape.extend(len(samples)))
