"""What a worker does: tasks in, rows out. It runs in a thread, a process or on a cluster."""

import errno
import struct
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import replace
from threading import Event

from fastvoice import __version__
from fastvoice.audio.reader import open_audio
from fastvoice.corpus.exports import OnFrames, export_paths, frames_export, segments_export
from fastvoice.corpus.plan import Plan, Row, Task
from fastvoice.corpus.textgrids import read_tier
from fastvoice.dsp.frames import Frames
from fastvoice.engine.extraction import measure
from fastvoice.engine.result import Result
from fastvoice.engine.spans import Span, sliding
from fastvoice.settings import Settings

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run_batch(plan: Plan, tasks: Sequence[Task], stop: Event | None = None) -> list[list[Row]]:
    if plan.version != __version__:
        raise ValueError(f"a worker has fastvoice {__version__}; install {plan.version} on each")
    return [list(run_task(plan, task, stop)) for task in tasks]


def run_task(plan: Plan, task: Task, stop: Event | None = None) -> Iterator[Row]:
    """Yield at least one row. A fault ends them with a failed row, unless it would recur."""
    try:
        if not task.file:
            raise ValueError("this row of the manifest names no file")
        for settings in _settings_per_channel(plan, task):
            yield from _rows(plan, task, settings, stop)
    except CancelledError:
        raise
    except OSError as error:
        if error.errno in _DISK_FULL:
            raise
        yield Row("failed", f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except (ValueError, ImportError) as error:
        yield Row("failed", str(error))
    except Exception as error:  # One odd file must not cost a night's work.
        yield Row("failed", f"unexpected {type(error).__name__}: {error}")


def _settings_per_channel(plan: Plan, task: Task) -> list[Settings]:
    if not plan.each_channel:
        return [plan.settings]
    with open_audio(task.file) as audio:
        return [replace(plan.settings, channel=n + 1) for n in range(audio.channels)]


def _rows(plan: Plan, task: Task, settings: Settings, stop: Event | None) -> Iterator[Row]:
    speech = None
    if plan.speech_tier is not None:
        speech = [span[:2] for span in read_tier(str(task.textgrid), plan.speech_tier)]
    with ExitStack() as stack:
        exports: list[OnFrames] = []
        if task.export_name:
            paths = export_paths(plan, task.export_name, settings.channel)
            for path, export in zip(paths, (frames_export, segments_export), strict=True):
                if path:
                    exports.append(stack.enter_context(export(path)))

        def on_frames(frames: Frames) -> None:
            if stop and stop.is_set():  # Ctrl-C must not wait for the end of a ten-hour file.
                raise CancelledError
            for export in exports:
                export(frames)

        results = measure(
            task.file,
            None,
            settings,
            start=task.start,
            end=task.end,
            spans=_spans(plan, task),
            speech=speech,
            on_frames=on_frames,
        )
        for result in results:
            yield _row(result)


def _spans(plan: Plan, task: Task) -> Iterable[Span] | None:
    if plan.interval_tier is not None:
        intervals = [
            span
            for span in read_tier(str(task.textgrid), plan.interval_tier)
            if span.end_s > task.start and (task.end is None or span.start_s < task.end)
        ]
        if not intervals:
            raise ValueError(f"the tier {plan.interval_tier!r} has no labelled interval")
        return intervals
    return sliding(plan.window, plan.hop) if plan.window else None


def _row(result: Result) -> Row:
    return Row(
        "ok",
        result.message,
        " ".join(result.flags),
        result.duration_s,
        result.sample_rate,
        result.channel,
        result.start_s,
        result.end_s,
        result.label or None,
        struct.pack(f"<{len(result)}d", *result.values()),
    )
