"""One recording's rows: taken from an earlier run where they still hold, and else measured."""

import errno
import struct
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import lru_cache
from math import nan
from threading import Event
from typing import NamedTuple

from fastvoice.corpus.exports import Exports
from fastvoice.corpus.plan import Plan, Task
from fastvoice.corpus.records import Origin, Row, layout_id, unpack
from fastvoice.corpus.shelf import Shelf, content_of
from fastvoice.corpus.sources import InMemory, stamp_of
from fastvoice.corpus.textgrids import TextGrid
from fastvoice.dsp.frames import FRAME_RATE, Frames
from fastvoice.engine.extraction import measure
from fastvoice.engine.result import Result
from fastvoice.engine.spans import Span, sliding
from fastvoice.features.catalogue import set_columns
from fastvoice.settings import Feature, Settings

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Ending(NamedTuple):
    """What became of a recording."""

    origin: Origin | None = None  # If its rows are to be stored, in place of any earlier ones.
    is_reused: bool = False
    is_unchanged: bool = False
    doubt: str = ""  # Why rows that were reused could not be checked.
    edited_exports: int = 0


class Measurer:
    """Serves one batch, or one run in the main process."""

    def __init__(self, plan: Plan, stop: Event | None = None) -> None:
        self._plan, self._stop, self._shelf = plan, stop, Shelf()
        self._names = plan.measures()
        self._grid = lru_cache(maxsize=1)(TextGrid)

    def rows(self, task: Task) -> Iterator[Row | Ending]:
        """Yield at least one row, and then the ending. Only a fault that would recur is raised."""
        earlier, origin = unpack(task.stored) if task.stored else ([], Origin())
        try:
            steps = self._steps(task, earlier, origin)
            # Rows cannot be taken back, so they wait if the last could still undo them.
            yield from list(steps) if earlier or task.textgrid else steps
        except (CancelledError, FileExistsError):
            raise
        except Exception as error:  # One odd file must not cost a night's work.
            if isinstance(error, OSError) and error.errno in _DISK_FULL:
                raise
            self._shelf.close()
            if earlier and not isinstance(task.recording.source, InMemory):
                yield from (self._completed(row, origin, None) for row in earlier)
                yield Ending(is_reused=True, is_unchanged=True, doubt=_cause(error))
            else:
                yield from (Row("failed", _cause(error)), Ending())

    def close(self) -> None:
        self._shelf.close()

    def _steps(self, task: Task, earlier: list[Row], origin: Origin) -> Iterator[Row | Ending]:
        plan, recording = self._plan, task.recording
        stamp = stamp_of(recording.source) if plan.keeps_records else None
        now = Origin(
            layout=layout_id(self._names),
            stamp=stamp and " ".join([stamp, *map(str, recording.turns)]),
            content=origin.get("content"),
            textgrid=task.textgrid and self._grid(task.textgrid).digest,
        )
        exports = Exports(plan, task.export_name, origin.get("exports", {}))
        if not (is_unchanged := bool(earlier) and self._is_unchanged(task, origin, now)):
            yield from map(_row, self._measure(task, plan.settings, exports, now))
            is_reused = False
        else:
            held = set(plan.layouts[origin["layout"]])
            missing = [one for one in plan.settings.features if not _holds(held, one)]
            is_reused = held.issuperset(self._names) and all(row.codec for row in earlier)
            is_reused &= not any(exports.are_missing(row.channel) for row in earlier)
            if is_reused:
                yield from (self._completed(row, origin, None) for row in earlier)
            else:
                settings = replace(plan.settings, features=tuple(missing) or ("voicing",))
                results = self._measure(task, settings, exports, now)
                yield from (
                    self._completed(r, origin, new) for r, new in zip(earlier, results, strict=True)
                )
        now["exports"] = exports.digests
        is_news = stamp and now != origin
        yield Ending(
            now if is_news else None, is_reused, is_unchanged, edited_exports=exports.edited
        )

    def _is_unchanged(self, task: Task, then: Origin, now: Origin) -> bool:
        if not now["stamp"] or then.get("textgrid") != now["textgrid"]:
            return False
        if then.get("stamp") == now["stamp"]:
            return True
        return bool(now["content"]) and now["content"] == content_of(task.recording, self._shelf)

    def _completed(self, row: Row, origin: Origin, added: Result | None) -> Row:
        """Lay a stored row out as this run's are, with any sets that were `added` to it."""
        if added is None and origin["layout"] == layout_id(self._names):
            return row
        names = self._plan.layouts[origin["layout"]]
        known = dict(zip(names, struct.unpack(f"<{len(names)}d", row.values), strict=True))
        if added is None:
            values = [known.get(name, nan) for name in self._names]
            is_whole = known.keys() >= set(self._names)
            message = row.message if is_whole else "some sets are missing, since its audio is"
            return row._replace(message=message, values=struct.pack(f"<{len(values)}d", *values))
        known = dict(added) | known
        merged = added.with_values(self._plan.settings.features, {n: known[n] for n in self._names})
        return _row(merged)._replace(flags=max(row.flags, " ".join(added.flags), key=len))

    def _measure(
        self, task: Task, settings: Settings, exports: Exports, now: Origin
    ) -> Iterator[Result]:
        """Measure each channel that is wanted, and note the samples' digest in `now`."""
        each = [task.recording.with_own(settings)]
        if self._plan.each_channel and each[0].channel is None:
            with self._shelf.open(task.recording) as audio:
                each = [replace(each[0], channel=n + 1) for n in range(audio.channels)]
        for chosen in each:
            yield from self._measure_channel(task, chosen, exports, now)

    def _measure_channel(
        self, task: Task, settings: Settings, exports: Exports, now: Origin
    ) -> Iterator[Result]:
        plan, (start, end) = self._plan, (task.recording.start, task.recording.end)
        grid = self._grid(task.textgrid) if task.textgrid else None
        if grid and task.recording.turns:
            raise ValueError("a talker's turns are joined, so a TextGrid's times do not apply")
        speech = None
        if grid and plan.speech_tier is not None:
            speech = [span[:2] for span in grid.tier(plan.speech_tier).within(start, end)]
        reached = 0
        with (
            self._shelf.open(task.recording) as audio,
            exports.writers(settings.channel) as writers,
        ):

            def on_frames(frames: Frames) -> None:
                nonlocal reached
                if self._stop and self._stop.is_set():  # Ctrl-C must not wait for a ten-hour file.
                    raise CancelledError
                reached = frames.stop
                for write in writers:
                    write(frames)

            audio.is_digesting = plan.keeps_records
            spans = self._spans(grid, start, end)
            yield from measure(
                audio,
                None,
                settings,
                start=start,
                end=end,
                spans=spans,
                speech=speech,
                on_frames=on_frames,
            )
            now["content"] = audio.digest()
            if grid:
                grid.check_covers(reached / FRAME_RATE)

    def _spans(
        self, grid: TextGrid | None, start: float, end: float | None
    ) -> Iterable[Span] | None:
        plan = self._plan
        if grid is None or plan.interval_tier is None:
            return sliding(plan.window, plan.hop) if plan.window else None
        if not (intervals := grid.tier(plan.interval_tier).within(start, end)):
            raise ValueError(f"the tier {plan.interval_tier!r} has no labelled interval")
        return intervals


def _holds(names: set[str], feature: Feature) -> bool:
    return names.issuperset(column.name for column in set_columns(feature))


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}"
    is_expected = isinstance(error, OSError | ValueError | ImportError)
    return str(error) if is_expected else f"unexpected {type(error).__name__}: {error}"


def _row(result: Result) -> Row:
    return Row(
        "ok",
        result.message,
        " ".join(result.flags),
        result.duration_s,
        result.sample_rate,
        result.channel,
        result.codec,
        result.start_s,
        result.end_s,
        result.label or None,
        struct.pack(f"<{len(result)}d", *result.values()),
    )
