"""Files and arrays through the stream."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Unpack, cast

from numpy.typing import ArrayLike, NDArray

from fastvoice.audio.arrays import as_samples, check_rate
from fastvoice.audio.reader import AudioSource, open_audio
from fastvoice.meter import Observer
from fastvoice.result import Result
from fastvoice.settings import Options, Settings
from fastvoice.spans import Sliding, Span, sliding
from fastvoice.stages.frames import FRAME_RATE, Frames
from fastvoice.stream import Analysis, Update, blocks

Source = AudioSource | ArrayLike
_DEFAULTS = Settings()


def extract(source: Source, sample_rate: int | None = None, **options: Unpack[Options]) -> Result:
    """Measure one recording.

    Parameters
    ----------
    source : a path, a binary file object, or an array of shape (frames,) or (frames, channels)
    sample_rate : in Hz, for an array
    **options : the fields of `Settings`, such as `features="all"`

    Returns
    -------
    A read-only mapping from column to value, with `flags` and the `reasons` for any NaN.
    """
    (result,) = measure(source, sample_rate, _settings(options))
    return result


def extract_windows(
    source: Source,
    sample_rate: int | None = None,
    *,
    window: float,
    hop: float | None = None,
    **options: Unpack[Options],
) -> Iterator[Result]:
    """Measure every `window` seconds, `hop` seconds apart. The last window may be shorter."""
    return measure(source, sample_rate, _settings(options), spans=sliding(window, hop))


def pitch(source: Source, sample_rate: int | None = None, **options: Unpack[Options]) -> Frames:
    """Track pitch, voicing and speech in 10 ms frames.

    The result has `times` in seconds, `f0` in Hz (NaN where unvoiced), `confidence`, `voiced`,
    `speech` and `power`. `f0_min` and `f0_max` set the range, 60 to 500 Hz by default.
    """
    parts: list[Frames] = []
    list(measure(source, sample_rate, _settings(options), spans=(), on_frames=parts.append))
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


def _settings(options: Options) -> Settings:
    return Settings.of(**options) if options else _DEFAULTS  # Checking shows on short clips.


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
