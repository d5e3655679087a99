"""Measure audio as it arrives."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvoice.audio.arrays import as_samples, to_float
from fastvoice.audio.decoder import BLOCK_SAMPLES
from fastvoice.dsp.frames import Frames
from fastvoice.engine.analysis import Analysis, Progress
from fastvoice.engine.result import Result
from fastvoice.engine.spans import sliding
from fastvoice.engine.tracking import TrackGatherer
from fastvoice.options import takes_options
from fastvoice.settings import Options, Settings


class Update(NamedTuple):
    """What has become final.

    Attributes
    ----------
    frames : Frames
        Pitch, voicing and speech, as `pitch` gives them.
    windows : list of Result
    tracks : mapping of str to array
        `time_s` and each track that was asked for, as `tracks` gives them. They come later than
        the frames, and about 10 s at a time.
    """

    frames: Frames
    windows: list[Result]
    tracks: Mapping[str, NDArray[Any]]


class Stream:
    """Measure audio as it arrives, in bounded memory. Any chunking gives the same result.

    Examples
    --------
    >>> take = simulate.speech(4)
    >>> stream = fv.Stream(take.sample_rate, window=1)
    >>> windows = []
    >>> for chunk in np.array_split(take.samples, 100):
    ...     windows += stream.push(chunk).windows
    >>> [window.start_s for window in windows]
    [0.0, 1.0, 2.0]
    >>> stream.finish() == fv.extract(take.samples, take.sample_rate)
    True
    """

    @takes_options(Settings)
    def __init__(
        self,
        sample_rate: int,
        *,
        window: float | None = None,
        hop: float | None = None,
        tracks: str | Iterable[str] | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Open a stream.

        Parameters
        ----------
        sample_rate : int
            Of the chunks, in Hz.
        window : float, optional
            With it, `push` also gives a result for each window of this many seconds.
        hop : float, optional
            The seconds from one window's start to the next. By default, a window.
        tracks : str or several, optional
            With them, `push` also gives these tracks, named as for `tracks`.
        **options
        """
        if window is None and hop is not None:
            raise ValueError("hop needs a window")
        spans = () if window is None else sliding(window, hop)
        self._tracks = None if tracks is None else TrackGatherer(tracks)
        self._analysis = Analysis(
            sample_rate, Settings(**options), whole=True, spans=spans, observer=self._tracks
        )
        self._ended = False

    def push(self, chunk: ArrayLike) -> Update:
        """Take samples of shape (frames,) or (frames, channels), and give what has become final.

        A chunk that is refused leaves the stream as it was.
        """
        if self._ended:
            raise ValueError("this stream has ended: make a new Stream for more audio")
        samples = as_samples(chunk)
        if 0 < samples.size <= BLOCK_SAMPLES:
            return self._update(self._analysis.push(samples))
        for block in blocks(samples):  # Refuse a bad sample before any block is taken.
            to_float(block)
        steps = [self._analysis.push(block) for block in blocks(samples)]
        frames = Frames.join([step.frames for step in steps] or [self._analysis.no_frames])
        return self._update(Progress(frames, [row for step in steps for row in step.windows]))

    def flush(self) -> Update:
        """End the audio, and give what was still waiting for more."""
        if self._ended:
            return self._update(Progress(self._analysis.no_frames, []))
        self._ended = True
        return self._update(self._analysis.flush())

    def finish(self) -> Result:
        """End the audio, and give the result for all of it."""
        self.flush()
        return self._analysis.whole()

    def _update(self, progress: Progress) -> Update:
        return Update(*progress, self._tracks.take() if self._tracks else {})


def blocks(samples: NDArray[np.number]) -> Iterable[NDArray[np.number]]:
    """View (frames, channels) as blocks of bounded size."""
    step = BLOCK_SAMPLES // samples.shape[1]
    return (samples[start : start + step] for start in range(0, len(samples), step))
