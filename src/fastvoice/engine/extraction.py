"""Files and arrays through the stream."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Unpack, cast

from numpy.typing import ArrayLike, NDArray

from fastvoice.audio.arrays import as_samples, check_rate
from fastvoice.audio.reader import AudioSource, open_audio
from fastvoice.dsp.frames import FRAME_RATE, Frames
from fastvoice.engine.meter import Observer
from fastvoice.engine.result import Result
from fastvoice.engine.spans import Sliding, Span, sliding
from fastvoice.engine.stream import Analysis, Update, blocks
from fastvoice.options import takes_options
from fastvoice.settings import Options, Settings

Source = AudioSource | ArrayLike
_DEFAULTS = Settings()


@takes_options(Settings)
def extract(
    source: Source,
    sample_rate: int | None = None,
    *,
    start: float = 0.0,
    end: float | None = None,
    **options: Unpack[Options],
) -> Result:
    """Measure one recording.

    Parameters
    ----------
    source : path, binary file object, or array of shape (frames,) or (frames, channels)
        An array holds floats with full scale at 1, or integers, which are scaled by their type.
    sample_rate : int, optional
        In Hz, for an array.
    start, end : float, optional
        The excerpt to measure, in seconds. It gives the values that it would have as a file.
    **options

    Returns
    -------
    Result
        A read-only mapping from column to value, with `flags` and the `reasons` for any NaN.
        `catalogue` gives each column's meaning and unit.

    References
    ----------
    The default sets are those of [1]_. The sets "phonation", "articulation" and "prosody" are
    those of [2]_.

    .. [1] Sztahó, Orozco-Arroyave and Vicsi (2017), Mono- and multilingual estimation of
       Parkinson's disease severity using voiced ratio and nonlinear parameters.
    .. [2] Arias-Vergara, Vásquez-Correa, Orozco-Arroyave, Klumpp and Nöth (2018), Unobtrusive
       monitoring of speech impairments of Parkinson's disease patients through mobile devices.

    Examples
    --------
    >>> take = simulate.vowel(2, simulate.Voice(f0_hz=140, jitter_pct=1, hnr_db=30))
    >>> row = fv.extract(take.samples, take.sample_rate, features="voice_report", start=0.5)
    >>> round(row["pitch_median_hz"]), round(row["jitter_local_pct"]), row.duration_s
    (140, 1, 1.5)
    """
    settings = Settings.of(**options) if options else _DEFAULTS  # Checking shows on short clips.
    (result,) = measure(source, sample_rate, settings, start=start, end=end)
    return result


@takes_options(Settings)
def extract_windows(
    source: Source,
    sample_rate: int | None = None,
    *,
    window: float,
    hop: float | None = None,
    **options: Unpack[Options],
) -> Iterator[Result]:
    """Measure a recording window by window, in one pass.

    Parameters
    ----------
    source : path, binary file object, or array of shape (frames,) or (frames, channels)
        As for `extract`.
    sample_rate : int, optional
        In Hz, for an array.
    window : float
        The length of a window in seconds, from 0.05. The last may be shorter.
    hop : float, optional
        The seconds from one window's start to the next. By default, a window.
    **options

    Yields
    ------
    Result
        One for each window, which its `start_s` and `end_s` place.

    Examples
    --------
    >>> take = simulate.vowel(3)
    >>> windows = fv.extract_windows(take.samples, take.sample_rate, window=2, hop=1)
    >>> [(window.start_s, window.end_s) for window in windows]
    [(0.0, 2.0), (1.0, 3.0)]
    """
    return measure(source, sample_rate, Settings.of(**options), spans=sliding(window, hop))


@takes_options(Settings)
def pitch(source: Source, sample_rate: int | None = None, **options: Unpack[Options]) -> Frames:
    """Track pitch, voicing and speech in frames 10 ms apart.

    Parameters
    ----------
    source : path, binary file object, or array of shape (frames,) or (frames, channels)
        As for `extract`.
    sample_rate : int, optional
        In Hz, for an array.
    **options

    Returns
    -------
    Frames
        It has the arrays `times` (s), `f0` (Hz, NaN where unvoiced), `confidence` (0 to 1),
        `voiced`, `speech` and `power` (with full scale at 1).

    Notes
    -----
    The tracker is this project's own. A small recurrent network scores the candidate periods of
    each frame, and Viterbi's algorithm chooses a path through them.

    Examples
    --------
    >>> take = simulate.vowel(1, simulate.Voice(f0_hz=220))
    >>> track = fv.pitch(take.samples, take.sample_rate)
    >>> print(track.times[50], track.f0[50].round())
    0.5 220.0
    """
    settings = Settings.of(**options) if options else _DEFAULTS
    parts: list[Frames] = []
    list(measure(source, sample_rate, settings, spans=(), on_frames=parts.append))
    return Frames.join(parts)


def measure(
    source: Source,
    sample_rate: int | None,
    settings: Settings,
    *,
    start: float = 0.0,
    end: float | None = None,
    spans: Iterable[Span] | None = None,
    speech: Iterable[tuple[float, float]] | None = None,
    on_frames: Callable[[Frames], object] | None = None,
    observer: Observer | None = None,
) -> Iterator[Result]:
    """Give a result for the recording from `start` to `end` seconds, or one for each of `spans`.

    `speech` replaces our speech detector. `on_frames` is given the final frames, and `observer`
    the batches of the whole. All times are the file's own, but sliding windows count from `start`.
    """
    if not 0 <= start < (float("inf") if end is None else end):
        raise ValueError(f"start={start!r} must be 0 or more, and before end={end!r}")
    if start and spans is not None and not isinstance(spans, Sliding):
        spans = (Span(max(a - start, 0), max(b - start, 0), label) for a, b, label in spans)
    if start and speech is not None:
        speech = ((a - start, b - start) for a, b in speech)

    def in_file(result: Result, flags: Iterable[str] = ()) -> Result:
        if not start and not flags:
            return result
        start_s, end_s = round(result.start_s + start, 9), round(result.end_s + start, 9)
        return replace(result, start_s=start_s, end_s=end_s, flags=(*result.flags, *flags))

    def report(update: Update) -> Iterator[Result]:
        if on_frames:
            first = update.frames.start + round(start * FRAME_RATE)
            on_frames(Frames(first, update.frames.values))
        return map(in_file, update.windows)

    with _opened(source, sample_rate) as audio:
        rate = audio.sample_rate
        analysis = Analysis(
            rate,
            settings,
            whole=spans is None,
            spans=() if spans is None else spans,
            speech=speech,
            observer=observer,
        )
        stop = None if end is None else round(end * rate)
        for block in audio.blocks(start=round(start * rate), stop=stop):
            yield from report(analysis.push(block))
        for result in report(analysis.flush()):
            yield replace(result, flags=(*result.flags, *audio.flags()))
        if spans is None:
            yield in_file(analysis.whole(), audio.flags())


class _Audio(NamedTuple):
    sample_rate: int
    blocks: Callable[..., Iterable[NDArray[Any]]]  # Those from frame `start` to `stop`.
    flags: Callable[[], Iterable[str]]


@contextmanager
def _opened(source: Source, sample_rate: int | None) -> Iterator[_Audio]:
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        rate, samples = check_rate(sample_rate), as_samples(source)
        yield _Audio(rate, lambda start, stop: blocks(samples[start:stop]), tuple)
        return
    with open_audio(cast(AudioSource, source)) as file:
        if sample_rate is not None and sample_rate != file.sample_rate:
            raise ValueError(
                f"sample_rate={sample_rate!r}, but the file's own is {file.sample_rate} Hz: "
                "leave sample_rate out for a file"
            )
        yield _Audio(file.sample_rate, file.blocks, lambda: file.flags)
