"""From pitch to final frames, each marked as speech or not."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import F0, KIND
from fastvoice.dsp.frames import FIELDS, FRAME_RATE, HOP, Frames, frame_at
from fastvoice.dsp.speech._detector import Detector
from fastvoice.dsp.tape import Tape


class SpeechMarker:
    """Marks speech by our detector, or by the user's `spans` of (start, stop) seconds."""

    def __init__(
        self, tape: Tape, min_pause: float, spans: Iterable[tuple[float, float]] | None = None
    ) -> None:
        self._tape, self._detector = tape, Detector(round(min_pause * FRAME_RATE))
        self._edges = None if spans is None else _edges(spans)
        self._taken = self._given = 0

    def push(self, pitch: NDArray[np.float32], *, last: bool = False) -> Frames:
        """Take rows of (F0, confidence), whose audio is on the tape."""
        samples = self._tape.read(self._taken * HOP - 1, (self._taken + len(pitch)) * HOP)
        values = np.empty((len(pitch) + self._detector.lag, len(FIELDS)), dtype=np.float32)
        count = self._detector.push(samples, pitch, values, last)
        frames = Frames(self._given, values[:count])
        self._taken, self._given = self._taken + len(pitch), frames.stop
        if self._edges is not None:
            index = np.arange(frames.start, frames.stop)
            opened, closed = (np.searchsorted(edges, index, "right") for edges in self._edges)
            speech = opened > closed
            frames.values[:, KIND] = speech
            frames.values[~speech, F0] = np.nan  # Voicing outside speech is someone else's.
        return frames


def _edges(spans: Iterable[tuple[float, float]]) -> NDArray[np.intp]:
    """Give a sorted row of the frames at which spans start, and one of those at which they stop."""
    seconds = np.array(list(spans), dtype=float).reshape(-1, 2)
    if not (seconds[:, 0] <= seconds[:, 1]).all():
        raise ValueError("speech spans must be (start, stop) seconds, with start <= stop")
    return np.sort([[frame_at(time) for time in side] for side in seconds.T])
