"""Cut the frames of a span into batches whose limits do not depend on how the audio arrived.

Feature sets see only batches, so whatever they compute is the same for any chunking.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fastvoice.dsp._frames import runs, tally
from fastvoice.dsp.frames import FRAME_RATE, RATE, Frames
from fastvoice.dsp.tape import Tapes
from fastvoice.settings import Settings

LONGEST_CUT = 10 * FRAME_RATE
SHORTEST_REMAINDER = FRAME_RATE // 2
MARGIN = 14  # Frames of audio that a set may read beyond either end of its batch.

T = TypeVar("T")


class Context(NamedTuple):
    """What the batches of one span have in common."""

    settings: Settings
    band: Callable[[], tuple[float, float]]
    track: Callable[["Batch", str], NDArray[Any]]


class Batch:
    """Up to 10.5 s of final frames, with the audio around them.

    A batch ends on an unvoiced frame or at the end of its span, so it holds voiced runs whole.
    Only a run longer than 10.5 s is cut, every 10 s from its start, leaving at least 0.5 s.

    Attributes
    ----------
    frames : the frames; `frames.start` places them in the recording
    voiced_runs : rows of (start, stop), as indices into `frames`
    tally : how many frames are of each kind, and the summed power of the voiced ones
    settings : those of the run
    first, last : whether the batch opens, or closes, its span
    resumes, continues : whether a voiced run is cut at the batch's start, or at its end
    """

    def __init__(
        self,
        frames: Frames,
        tapes: Tapes,
        context: Context,
        *,
        first: bool,
        last: bool,
        resumes: bool,
        continues: bool,
    ) -> None:
        self.frames, self._tapes, self._context = frames, tapes, context
        self.settings = context.settings
        self.first, self.last, self.resumes, self.continues = first, last, resumes, continues
        self.voiced_runs = runs(frames.voiced)
        self.tally = tally(frames.values)
        self._shared: dict[Callable[[Batch], object], object] = {}

    def audio(self, start: int, stop: int, rate: int = RATE) -> NDArray[np.float32]:
        """Give samples `start:stop` at `rate`, where 0 is the centre of the first frame.

        They may lie up to `MARGIN` frames outside the batch, and are 0 outside the recording.
        They may carry a DC offset, must not be written to, and must be copied to be kept.
        """
        origin = self._origin(rate)
        return self._tapes.by_rate[rate].read(origin + start, origin + stop)

    def recorded(self, rate: int = RATE) -> tuple[int, int]:
        """Give the `start` and `stop` of all that `audio` can read within the recording."""
        origin, margin = self._origin(rate), MARGIN * rate // FRAME_RATE
        stop = len(self.frames) * rate // FRAME_RATE + margin
        return max(-origin, -margin), min(self._tapes.by_rate[rate].length - origin, stop)

    def source(self) -> tuple[NDArray[np.float32], int]:
        """Give the batch's samples before any filter or resampling, and their rate."""
        tape = self._tapes.source
        stop = min(self.frames.stop * tape.rate // FRAME_RATE, tape.length)
        return tape.read(min(self._origin(tape.rate), stop), stop), tape.rate

    def band(self) -> tuple[float, float]:
        """Give the limits in Hz of the band that holds signal, judged by the span so far."""
        return self._context.band()

    def track(self, name: str) -> NDArray[Any]:
        """Give a track's value for each frame. It is computed once, and cannot be written to."""
        return self._context.track(self, name)

    def shared(self, analyse: Callable[["Batch"], T]) -> T:
        """Run `analyse(self)` once, however many sets ask for it."""
        if analyse not in self._shared:
            self._shared[analyse] = analyse(self)
        return cast(T, self._shared[analyse])

    def _origin(self, rate: int) -> int:
        return self.frames.start * rate // FRAME_RATE


class Batcher:
    """Gathers the frames of one span into batches."""

    def __init__(self, start: int, tapes: Tapes, context: Context) -> None:
        self.start = start  # The first frame that is not yet in a batch.
        self._tapes, self._context = tapes, context
        self._pending: list[Frames] = []
        self._first, self._resumes = True, False

    def push(self, frames: Frames) -> Iterator[Batch]:
        self._pending.append(frames)
        while frames.stop - self.start > LONGEST_CUT + SHORTEST_REMAINDER:
            pending = Frames.join(self._pending)
            unvoiced = np.flatnonzero(~pending.voiced[: LONGEST_CUT + SHORTEST_REMAINDER])
            in_voice = not len(unvoiced)
            cut = self.start + (LONGEST_CUT if in_voice else int(unvoiced[-1]) + 1)
            self._pending = [pending.between(cut, pending.stop)]
            yield self._batch(pending.between(self.start, cut), last=False, continues=in_voice)

    def finish(self) -> Iterator[Batch]:
        if self._pending and len(frames := Frames.join(self._pending)):
            yield self._batch(frames, last=True, continues=False)

    def _batch(self, frames: Frames, *, last: bool, continues: bool) -> Batch:
        first, resumes = self._first, self._resumes
        self.start, self._first, self._resumes = frames.stop, False, continues
        edges = {"first": first, "last": last, "resumes": resumes, "continues": continues}
        return Batch(frames, self._tapes, self._context, **edges)
