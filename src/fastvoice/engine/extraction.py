"""Files and arrays through the stream."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from math import inf
from numbers import Real
from typing import Unpack

from fastvoice.audio.decoder import BLOCK_SAMPLES, PAST_END_S
from fastvoice.audio.sources import Source, open_source
from fastvoice.dsp.frames import FRAME_RATE, Frames
from fastvoice.engine.analysis import Analysis
from fastvoice.engine.feed import Observer
from fastvoice.engine.result import Result
from fastvoice.engine.spans import Sliding, Span, sliding
from fastvoice.options import takes_options
from fastvoice.settings import Options, Settings

_checked: Callable[..., Settings] = lru_cache(maxsize=64, typed=True)(Settings)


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
    source : path, bytes, binary file object, array, tensor or Hugging Face audio dict
        An array is shaped (frames,), (frames, channels) or (1, frames). It holds floats with full
        scale at 1, or integers, which are scaled by their type. Bytes are those of a whole file.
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
    settings = _settings(options)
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
    source : path, bytes, binary file object, array, tensor or Hugging Face audio dict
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
    return measure(source, sample_rate, Settings(**options), spans=sliding(window, hop))


@takes_options(Settings)
def pitch(source: Source, sample_rate: int | None = None, **options: Unpack[Options]) -> Frames:
    """Track pitch, voicing and speech in frames 10 ms apart.

    Parameters
    ----------
    source : path, bytes, binary file object, array, tensor or Hugging Face audio dict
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

    Each frame is decided within a second, as in a `Stream`, so it follows whatever sound is in the
    foreground. Rows and exports go on to leave out hum, cues and other talkers.

    Examples
    --------
    >>> take = simulate.vowel(1, simulate.Voice(f0_hz=220))
    >>> track = fv.pitch(take.samples, take.sample_rate)
    >>> print(track.times[50], track.f0[50].round())
    0.5 220.0
    """
    settings = _settings(options)
    parts: list[Frames] = []
    list(measure(source, sample_rate, settings, spans=(), on_frames=parts.append))
    return Frames.join(parts)


def _settings(options: Options) -> Settings:
    """Check plain options only once, since that shows on short clips."""
    is_plain = all(isinstance(value, str | float | int) for value in options.values())
    return _checked(**options) if is_plain else Settings(**options)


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

    `speech` replaces our speech detector. `on_frames` is given the frames that are measured, and
    `observer` the batches of the whole. All times are the file's own, but sliding windows count
    from `start`.
    """
    stop = inf if end is None else end
    if not (isinstance(start, Real) and isinstance(stop, Real) and 0 <= start < stop):
        raise ValueError(f"start={start!r} must be seconds from 0, and before end={end!r}")
    start, stop = float(start), float(stop)
    if start and spans is not None and not isinstance(spans, Sliding):
        spans = (Span(max(a - start, 0), max(b - start, 0), label) for a, b, label in spans)
    if start and speech is not None:
        speech = ((a - start, b - start) for a, b in speech)

    with open_source(source, sample_rate) as audio:
        rate = audio.sample_rate

        def report(frames: Frames) -> None:
            if on_frames:
                on_frames(Frames(frames.start + round(start * FRAME_RATE), frames.values))

        analysis = Analysis(
            rate,
            settings,
            whole=spans is None,
            spans=() if spans is None else spans,
            speech=speech,
            observer=observer,
            on_settled=report,
        )

        def in_file(result: Result, flags: Iterable[str] = ()) -> Result:
            if start:
                start_s, end_s = (round(time + start, 9) for time in (result.start_s, result.end_s))
                result = replace(result, start_s=start_s, end_s=end_s)
            return replace(result, codec=audio.codec, flags=(*result.flags, *flags))

        # Where no window waits on a block, longer ones save calls.
        frames = BLOCK_SAMPLES * (4 if audio.seeks and not spans else 1) // audio.channels
        length = 0
        for block in audio.blocks_between(start, stop, frames):
            length += len(block)
            # A clip of one block goes through the stages once, when they are flushed.
            is_clip = audio.seeks and length == len(block) < frames
            yield from map(in_file, analysis.push(block, can_wait=is_clip).windows)
        last = analysis.flush().windows
        is_past_end = PAST_END_S < stop - start - length / rate < inf or (start and not length)
        flags = (*audio.flags, *["past_end"] * bool(is_past_end))
        for result in [analysis.whole()] if spans is None else last:
            yield in_file(result, flags)
