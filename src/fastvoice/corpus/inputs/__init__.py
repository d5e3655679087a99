"""From whatever a user names to one listing. Each kind of input has a reader of its own here."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, groupby
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from fastvoice.audio.formats import AUDIO_SUFFIXES
from fastvoice.corpus.inputs.folders import Memory, list_files, list_folder, list_remote
from fastvoice.corpus.inputs.names import container_of, is_manifest, suffix_of
from fastvoice.corpus.inputs.patterns import is_pattern, list_pattern
from fastvoice.corpus.inputs.rttm import Index, audio_by_id, list_rttm
from fastvoice.corpus.listing import Listing, Recording, examples, join_listings
from fastvoice.corpus.remote import Url, is_url
from fastvoice.corpus.sources import STDIN

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Input", "Inputs", "Reading", "is_manifest", "list_inputs", "named_inputs"]

Input: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
# Besides these: a polars or Arrow frame, or any iterable of recordings.
Inputs: TypeAlias = "Input | Iterable[object]"
# A path with forward slashes, a DataFrame, or an iterator or list of recordings.
Named: TypeAlias = "str | pd.DataFrame | Iterable[object]"


@dataclass(frozen=True)
class Reading:
    """The options that decide how inputs are read, and the `memory` of an earlier run."""

    pattern: str | None = None
    speakers: "Input | None" = None
    root: str | None = None
    memory: Memory | None = None


def named_inputs(inputs: Inputs) -> list[Named]:
    """Give the inputs as a list. Recordings that a program holds count together as one."""
    if (single := _named(inputs)) is not None:
        items: Iterator[object] = iter([single])
    elif isinstance(inputs, Iterable) and not _is_one_recording(inputs):
        items = iter(inputs)
    else:
        raise ValueError(
            f"inputs must be a path, a frame or an iterable of recordings, not one "
            f"{type(inputs).__name__}; fastvoice.extract measures an array"
        )
    first = next(items, "")
    if _named(first) is None:
        return [inputs if isinstance(inputs, Sized) else chain([first], items)]
    given = [first, *items]
    named: list[Named] = [one for one in map(_named, given) if one is not None]
    if any(isinstance(name, str) and not name for name in named):
        raise ValueError("an input is empty: name a file, a folder, a pattern or a manifest")
    return named if len(named) == len(given) else [given]


def _is_one_recording(given: object) -> bool:
    is_samples = isinstance(given, np.ndarray) and given.dtype.kind not in "OU"
    is_pair = isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Integral)
    return is_samples or is_pair or isinstance(given, bytes | dict) or hasattr(given, "read")


def is_frame(given: object) -> bool:
    return hasattr(given, "iloc") and hasattr(given, "columns")


def _named(given: object) -> "str | pd.DataFrame | None":
    if isinstance(given, str | os.PathLike):
        return os.fspath(given).replace(os.sep, "/")
    if is_frame(given):
        return given
    if hasattr(given, "schema") and hasattr(given, "__arrow_c_stream__"):
        from fastvoice.tables.parquet import require

        return require().table(given).to_pandas(integer_object_nulls=True)
    return None


def list_inputs(inputs: list[Named], reading: Reading) -> Listing:
    """List the recordings in order. One that is found twice counts once, unless in a manifest."""
    if all(isinstance(given, str) and _is_absent(given) for given in inputs):
        raise FileNotFoundError(f"no such file: {examples(map(str, inputs), len(inputs))}")
    if reading.pattern and not any(isinstance(one, str) and Path(one).is_dir() for one in inputs):
        raise ValueError("a pattern applies within folders, and no input is a folder")
    speakers = None
    if reading.speakers is not None:
        from fastvoice.corpus.inputs.speakers import Speakers

        speakers = Speakers(reading.speakers)
    named, inputs = inputs, [one for given in inputs for one in _expanded(given)]
    is_matched = any(isinstance(one, str) and "*" in one and container_of(one) for one in named)
    if reading.root is not None and not any(map(_describes_recordings, inputs)):
        raise ValueError("a root is where a manifest's paths start, and no input is a manifest")
    parts = list(_parts(inputs, reading, speakers.codes if speakers else ()))
    listing = join_listings(parts)
    listing.may_shrink &= not is_matched  # A file that is offline merely fails to match.
    return speakers.join(listing) if speakers else listing


def _parts(inputs: list[Named], reading: Reading, speakers: Collection[str]) -> Iterator[Listing]:
    seen: set[str] = set()
    index = cache(audio_by_id)  # Many RTTM files may share one root.

    def once(part: Listing) -> Listing:
        return _without_repeats(part, seen) if len(inputs) > 1 else part

    for are_files, group in groupby(inputs, _is_one_file):
        if are_files:
            yield once(list_files(list(map(str, group))))
        for given in () if are_files else group:
            if _describes_recordings(given):
                part = _list_described(given, reading.root, index)
                yield _from_here(part) if len(inputs) > 1 else part
            else:
                yield once(_list_place(str(given), reading, speakers))


def _is_absent(given: str) -> bool:
    return given != STDIN and not (is_pattern(given) or is_url(given) or Path(given).exists())


def _expanded(given: Named) -> Sequence[Named]:
    """Give the archives or manifests that a pattern such as `shards/*.tar` matches."""
    if not isinstance(given, str) or "*" not in given or not container_of(given):
        return [given]
    if is_url(given):
        return [url.address for url in Url(given).find(pattern=True)] or [given]
    from glob import glob

    return sorted(name.replace(os.sep, "/") for name in glob(given, recursive=True)) or [given]  # noqa: PTH207


def _describes_recordings(given: Named) -> bool:
    """Tell an input that lists recordings from a place in which they are found."""
    if not isinstance(given, str):
        return True
    if is_url(given) or not Path(given).is_dir():
        return container_of(given) is not None
    return Path(given, "wav.scp").is_file()


def _is_one_file(given: Named) -> bool:
    if not isinstance(given, str) or container_of(given):
        return False
    if is_url(given):
        return "*" not in given and suffix_of(Url(given).name) in AUDIO_SUFFIXES
    if given == STDIN or Path(given).exists():
        return not Path(given).is_dir()
    return not is_pattern(given) and suffix_of(given) in AUDIO_SUFFIXES  # It becomes a failed row.


def _list_place(given: str, reading: Reading, speakers: Collection[str]) -> Listing:
    if is_url(given):
        return list_remote(Url(given))
    if Path(given).is_dir():
        folder = Path(given).as_posix()
        if reading.pattern:
            pattern = reading.pattern.replace(os.sep, "/")
            return list_pattern(pattern, speakers, reading.memory, folder)
        return list_folder(folder, reading.memory)
    if is_pattern(given):
        return list_pattern(given, speakers, reading.memory)
    raise FileNotFoundError(f"no such file or folder: {given}")


def _list_described(given: Named, root: str | None, index: Index) -> Listing:
    # These readers need pandas, which takes longer to load than a file to measure.
    from fastvoice.corpus.inputs import archives, datasets, jsonlines, kaldi, manifests

    if not isinstance(given, str):
        return (
            datasets.list_frame(given, root)
            if is_frame(given)
            else datasets.list_items(given, root)
        )
    readers: dict[str | None, Callable[[Path | Url, str | None], Listing]] = {
        None: kaldi.list_kaldi,
        "kaldi": kaldi.list_kaldi,
        "table": manifests.list_manifest,
        "parquet": datasets.list_parquet,
        "jsonl": jsonlines.list_jsonlines,
        "rttm": partial(list_rttm, index=index),
        "archive": archives.list_archive,
    }
    file = Url(given) if is_url(given) else Path(given)
    return readers[None if isinstance(file, Path) and file.is_dir() else container_of(given)](
        file, root
    )


def _from_here(part: Listing) -> Listing:
    """Spell a listing's paths from the working folder, so that it can be joined to others."""
    if part.root in ("", "."):
        return part

    def recordings() -> Iterator[Recording]:
        for one in part.recordings():
            is_relative = one.path and not is_url(one.path)
            yield one._replace(path=posixpath.join(part.root, one.path)) if is_relative else one

    return replace(part, recordings=recordings, root="", home="")


def _without_repeats(part: Listing, seen: set[str]) -> Listing:
    real_folder, kept = cache(os.path.realpath), []
    for recording in part.recordings():
        folder, name = posixpath.split(recording.path)
        source = recording.source
        identity = source.address if isinstance(source, Url) else f"{real_folder(folder)}/{name}"
        if identity not in seen:
            seen.add(identity)
            kept.append(recording)
    return replace(part, recordings=kept.__iter__, count=len(kept))
