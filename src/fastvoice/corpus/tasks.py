"""From a listing to tasks: each recording's earlier rows, its TextGrid and its exports' name."""

import hashlib
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fastvoice.corpus.keys import Keys
from fastvoice.corpus.listing import Listing, Recording
from fastvoice.corpus.options import PathLike
from fastvoice.corpus.plan import Plan, Task
from fastvoice.corpus.remote import is_url
from fastvoice.corpus.sources import STDIN, InMemory
from fastvoice.corpus.store import Store

_TEXTGRID_SUFFIXES = (".TextGrid", ".textgrid", ".Textgrid")


class Companions:
    """Names the files that go with each recording: its TextGrid and its exports."""

    def __init__(self, listing: Listing, plan: Plan, textgrids: PathLike | None) -> None:
        self._root = Path("" if is_url(listing.root) else listing.root).absolute().as_posix()
        self.needs_grids = plan.speech_tier is not None or plan.interval_tier is not None
        self.exports = bool(plan.frames or plan.segments)
        self._grids = None if textgrids is None else Path(textgrids).absolute()
        if self._grids and not self.needs_grids:
            raise ValueError("TextGrids need a tier: name a speech tier or an interval tier")
        if self._grids and not self._grids.exists():
            raise FileNotFoundError(f"no such file or folder: {textgrids}")
        is_listed = (self._grids or self.exports) and listing.count is not None
        files = (
            {self._file(one.path) for one in listing.recordings() if one.path}
            if is_listed
            else set()
        )
        if self._grids and self._grids.is_file() and len(files) > 1:
            raise ValueError(f"{textgrids} can describe one recording only: name a folder")
        self._common = os.path.commonpath({Path(file).parent for file in files} or [self._root])
        self._stems = Counter(Path(file).stem for file in files)

    def export_name(self, recording: Recording) -> str:
        name = self._name(recording.path).as_posix()
        if recording.start or recording.end:
            name += f".{recording.start}-{recording.end or 'end'}"
        own = [f"{setting}{value:g}" for setting, value in recording.settings]
        talker = [re.sub(r"[^\w-]", "_", recording.cells[0])] if recording.turns else []
        return ".".join([name, *talker, *own])

    def textgrid(self, path: str) -> str:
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
        return str(next(filter(os.path.isfile, candidates), candidates[0]))

    def _file(self, path: str) -> str:
        local = re.sub(r"[:?]", "_", path.partition("://")[2]) if is_url(path) else path
        return os.path.normpath(posixpath.join(self._root, "stdin" if path == STDIN else local))

    def _name(self, path: str) -> Path:
        """Give the shortest name that keeps equal file names in different folders apart."""
        file = Path(self._file(path))
        return file.relative_to(
            self._common if file.parent.is_relative_to(self._common) else file.anchor
        )


def tasks_of(
    listing: Listing, companions: Companions, keys: Keys, store: Store | None
) -> Iterator[Task]:
    exported: set[str] = set()
    for recording in map(Recording.loaded, listing.recordings()):
        key = keys.of(recording.path, recording.cells) if store else ""
        if store and listing.is_nameless and isinstance(recording.source, InMemory):
            key = f"\0{recording.source.digest}"
        task = Task(recording, key, store.earlier(key) if store else ())
        if companions.needs_grids and recording.path:
            task = task._replace(textgrid=companions.textgrid(recording.path))
        if companions.exports and recording.path:
            name = companions.export_name(recording)
            task = task._replace(export_name=None if name in exported else name)
            exported.add(name)
        yield task


def shard_of(listing: Listing, number: int, shards: int) -> tuple[Listing, int, str]:
    """Take one of equal, consecutive shares. Also give its start, and a digest of the whole."""
    if listing.count is None:
        raise ValueError(
            "an iterator cannot be shared out, since its length is unknown: pass a list"
        )
    digest, listed, remembered = hashlib.sha256(), 0, 0
    for one in listing.recordings():
        remembered += one.is_remembered
        if not one.is_remembered:
            listed += 1
            described = "\0".join([posixpath.basename(one.path), *one.cells, ""])
            digest.update(described.encode(errors="backslashreplace"))
    share = range((number - 1) * listed // shards, number * listed // shards)

    def recordings() -> Iterator[Recording]:
        position = 0
        for one in listing.recordings():
            if one.is_remembered or position in share:
                yield one
            elif position >= share.stop and not remembered:
                return
            position += not one.is_remembered

    return (
        replace(listing, recordings=recordings, count=len(share) + remembered),
        share.start,
        digest.hexdigest(),
    )
