"""A recording's 10 ms tracks as CSV, and its segments as a TextGrid."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fastvoice.corpus.plan import Plan
from fastvoice.corpus.textgrids import write_tiers
from fastvoice.dsp.frames import FRAME_RATE, Frames
from fastvoice.tables.writing import whole_file

OnFrames = Callable[[Frames], None]

_FRAME_HEADER = "time_s,f0_hz,confidence,power_dbfs,voiced,speech\n"
_FRAME_LINE = "%.2f,%.3f,%.4f,%.2f,%d,%d\n"
_PAUSE, _UNVOICED, _VOICED = range(3)


def export_paths(plan: Plan, name: str, channel: int | None) -> tuple[Path | None, Path | None]:
    """Name the frames file and the TextGrid; neither can be taken for a user's own."""
    if plan.each_channel:
        name = f"{name}.channel{channel}"
    frames, segments = plan.frames_folder, plan.segments_folder
    return (
        Path(frames, name + ".frames.csv") if frames else None,
        Path(segments, name + ".segments.TextGrid") if segments else None,
    )


@contextmanager
def frames_export(path: Path) -> Iterator[OnFrames]:
    with whole_file(path) as partial, partial.open("w", encoding="ascii", newline="") as file:

        def write(frames: Frames) -> None:
            power = frames.power
            level = 10 * np.log10(np.where(power > 0, power, np.nan))
            tracks = frames.times, frames.f0, frames.confidence, level, frames.voiced, frames.speech
            cells = tuple(np.column_stack(tracks).ravel().tolist())
            file.write((_FRAME_LINE * len(frames) % cells).replace("nan", ""))

        file.write(_FRAME_HEADER)
        yield write


@contextmanager
def segments_export(path: Path) -> Iterator[OnFrames]:
    starts: list[int] = []
    states: list[int] = []
    stop = 0

    def add(frames: Frames) -> None:
        nonlocal stop
        if len(frames):
            state = frames.speech * (1 + frames.voiced)
            changes = np.flatnonzero(np.diff(state, prepend=states[-1] if states else -1))
            starts.extend((changes + frames.start).tolist())
            states.extend(state[changes].tolist())
            stop = frames.stop

    yield add
    # A boundary lies just past midway between two frames, so that reading it back is no tie.
    edges = [max(0, 10 * frame - 4) / (10 * FRAME_RATE) for frame in (*starts, stop)]
    speech: list[tuple[float, float, str]] = []
    voicing = []
    for start, end, state in zip(edges, edges[1:], states, strict=False):
        if state != _PAUSE:
            voicing.append((start, end, "voiced" if state == _VOICED else "unvoiced"))
            joined = speech.pop()[0] if speech and speech[-1][1] == start else start
            speech.append((joined, end, "speech"))
    with whole_file(path) as partial:
        write_tiers(partial, {"speech": speech, "voicing": voicing}, max(stop, 1) / FRAME_RATE)
