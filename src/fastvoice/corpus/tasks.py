"""From a listing to tasks: where each recording, its TextGrid and its exports are."""

import json
import os
import posixpath
import stat
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fastvoice.corpus.listing import STDIN, Listing
from fastvoice.corpus.plan import Plan, Task

_TEXTGRID_SUFFIXES = (".TextGrid", ".textgrid", ".Textgrid")
_USUAL_BYTES_PER_S = 32_000


class Entry(NamedTuple):
    """A task, with what tells whether it has been done before."""

    position: int  # In the listing.
    task: Task
    key: str
    stamp: str | None  # Changes with the file; None for what cannot be read twice.
    size: int  # In bytes: a guide to how much work it is.


def file_stamp(status: os.stat_result) -> str:
    # Copying tools restore a file's modification time, but cannot restore its change time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def relative_to(path: str | Path, folder: str | Path) -> str:
    """Spell a path from a folder, so that it holds when the two move together."""
    real, base = Path(path).resolve(), Path(folder).resolve()
    return Path(os.path.relpath(real, base) if real.drive == base.drive else real).as_posix()


class Tasks:
    """The entries of a listing, made one at a time. Their keys hold if all moves with `home`."""

    def __init__(
        self, listing: Listing, plan: Plan, textgrids: str | os.PathLike[str] | None, home: Path
    ) -> None:
        self._listing = listing
        self.root = Path(listing.root).absolute().as_posix()
        folders = self.root, plan.frames_folder, plan.segments_folder
        self._places = [folder and relative_to(folder, home) for folder in folders]
        self._needs_grids = plan.speech_tier is not None or plan.interval_tier is not None
        self._exports = bool(plan.frames_folder or plan.segments_folder)
        self._grids = None if textgrids is None else Path(textgrids).absolute()
        if self._grids:
            if not self._needs_grids:
                raise ValueError("TextGrids need a tier: name a speech tier or an interval tier")
            if not self._grids.exists():
                raise FileNotFoundError(f"no such file or folder: {textgrids}")
            if self._grids.is_file() and len(set(listing.paths)) > 1:
                raise ValueError(f"{textgrids} can describe one recording only: name a folder")
        if plan.each_channel and STDIN in listing.paths:
            raise ValueError("a pipe is read once, so it cannot give a row for each channel")
        if self._grids or self._exports:
            files = {os.path.normpath(self._file(path)) for path in listing.paths if path}
            self._common = os.path.commonpath({Path(file).parent for file in files} or ["."])
            self._stems = Counter(Path(file).stem for file in files)

    def __iter__(self) -> Iterator[Entry]:
        starts, ends = (self._listing.columns.get(name) for name in ("start", "end"))
        exported: set[str] = set()
        for position, path in enumerate(self._listing.paths):
            file, status = _locate(self._file(path)) if path not in ("", STDIN) else (path, None)
            start = float(starts.cell(position) or 0) if starts else 0.0
            end = ends.cell(position) if ends else None
            task = Task(file, start, None if end is None else float(end))
            stamp = file_stamp(status) if status and stat.S_ISREG(status.st_mode) else None
            if self._needs_grids and path:
                task = task._replace(textgrid=self._textgrid(path))
                grid_status = _locate(str(task.textgrid))[1]
                stamp = stamp and grid_status and f"{stamp} {file_stamp(grid_status)}"
            if self._exports and path and (name := self._export_name(path, task)) not in exported:
                exported.add(name)
                task = task._replace(export_name=name)
            key = json.dumps([*self._places, path, task.start, task.end, task.export_name])
            size = status.st_size if status else 0
            if task.end is not None:
                size = round(min(size, (task.end - start) * _USUAL_BYTES_PER_S))
            yield Entry(position, task, key, stamp, size)

    def _file(self, path: str) -> str:
        return posixpath.join(self.root, path) if not os.path.isabs(path) else path  # noqa: PTH117

    def _name(self, path: str) -> Path:
        """Give the shortest name that keeps equal file names in different folders apart."""
        if path == STDIN:
            return Path("stdin")
        return Path(os.path.normpath(self._file(path))).relative_to(self._common)

    def _export_name(self, path: str, task: Task) -> str:
        name = self._name(path).as_posix()
        if task.start or task.end:
            name += f".{task.start}-{task.end or 'end'}"
        return name

    def _textgrid(self, path: str) -> str:
        if self._grids is None:
            places = [Path(self._file(path))]
        elif self._grids.is_file():
            return str(self._grids)
        else:
            name = self._name(path)
            places = [self._grids / name, self._grids / Path(self._common).name / name]
            if self._stems[name.stem] == 1:
                places.append(self._grids / name.name)
        candidates = [place.with_suffix(end) for place in places for end in _TEXTGRID_SUFFIXES]
        candidates.append(Path(f"{places[0]}.segments.TextGrid"))
        return str(next(filter(Path.is_file, candidates), candidates[0]))


def _locate(file: str) -> tuple[str, os.stat_result | None]:
    # macOS spells an accent as two characters in file names, and spreadsheets as one.
    forms = () if file.isascii() else ("NFC", "NFD")
    for spelling in (file, *(unicodedata.normalize(form, file) for form in forms)):  # type: ignore[arg-type]
        try:
            return spelling, os.stat(spelling)  # noqa: PTH116
        except (OSError, ValueError):
            continue
    return file, None
