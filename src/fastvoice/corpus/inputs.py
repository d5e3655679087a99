"""From what a user names (files, folders, patterns, manifests) to one listing."""

import os
import posixpath
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from fastvoice.audio.formats import AUDIO_SUFFIXES
from fastvoice.corpus.folders import list_folder, suffix_of
from fastvoice.corpus.listing import STDIN, Listing, examples, join_listings
from fastvoice.corpus.manifests import join_speakers, list_manifest, load_speakers
from fastvoice.corpus.patterns import is_pattern, list_pattern
from fastvoice.tables.reading import TABLE_SUFFIXES, UNREAD_SUFFIXES

if TYPE_CHECKING:
    import pandas as pd

Input: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
Inputs: TypeAlias = "Input | Iterable[Input]"


def is_manifest(path: str | os.PathLike[str]) -> bool:
    """Tell a table from a recording, by its suffix."""
    suffix = suffix_of(os.fspath(path).removesuffix(".partial"))
    return suffix in TABLE_SUFFIXES or suffix in UNREAD_SUFFIXES


def named_inputs(inputs: Inputs) -> "list[str | pd.DataFrame]":
    """Give the inputs as a list of paths, with forward slashes, and DataFrames."""
    is_single = isinstance(inputs, str | os.PathLike) or hasattr(inputs, "columns")
    named = []
    for given in [inputs] if is_single else inputs:  # type: ignore[union-attr]
        if isinstance(given, str | os.PathLike):
            named.append(os.fspath(given).replace(os.sep, "/"))
        elif hasattr(given, "columns"):
            named.append(given)
        else:
            raise ValueError(
                f"an input must be a path or a DataFrame, not {type(given).__name__}; "
                "fastvoice.extract measures an array"
            )
    if not named or any(isinstance(name, str) and not name for name in named):
        raise ValueError("an input is empty: name a file, a folder, a pattern or a manifest")
    return named


def list_inputs(
    inputs: "list[str | pd.DataFrame]", pattern: str | None = None, speakers: "Input | None" = None
) -> Listing:
    """List the recordings in order. One that is found twice counts once, unless in a manifest."""
    table = None if speakers is None else load_speakers(speakers)
    known = set(table.columns["speaker"].values) - {None} if table is not None else set()
    parts: list[Listing] = []
    seen: set[str] = set()
    for given in inputs:
        if not isinstance(given, str) or (is_manifest(given) and not Path(given).is_dir()):
            part = list_manifest(given)
            if len(inputs) > 1 and part.root not in ("", "."):
                part.paths = [path and posixpath.join(part.root, path) for path in part.paths]
        else:
            part = _list_path(given, pattern, known)
            if len(inputs) > 1:
                _drop_repeats(part, seen)
        parts.append(part)
    if all(isinstance(given, str) and _is_absent(given) for given in inputs):
        raise FileNotFoundError(f"no such file: {examples(inputs, len(inputs))}")
    if pattern and not any(isinstance(given, str) and Path(given).is_dir() for given in inputs):
        raise ValueError("a pattern applies within folders, and no input is a folder")
    listing = join_listings(parts)
    if table is not None:
        join_speakers(listing, table)
    return listing


def _is_absent(given: str) -> bool:
    return given != STDIN and not is_pattern(given) and not Path(given).exists()


def _list_path(given: str, pattern: str | None, speakers: Collection[str]) -> Listing:
    path = Path(given)
    if given == STDIN:
        return Listing([STDIN])
    if path.is_dir():
        if pattern:
            return list_pattern(pattern.replace(os.sep, "/"), speakers, path.as_posix())
        listing = list_folder(path.as_posix())
        if not listing.paths:
            others = f" (other files {listing.skipped[0]})" if listing.skipped else ""
            raise FileNotFoundError(f"no audio files in {given}{others}")
        return listing
    if path.exists():
        return Listing([given])
    if is_pattern(given):
        return list_pattern(given, speakers)
    if suffix_of(given) not in AUDIO_SUFFIXES:
        raise FileNotFoundError(f"no such file or folder: {given}")
    return Listing([given])  # It becomes a failed row, and the other files go on.


def _drop_repeats(part: Listing, seen: set[str]) -> None:
    real_folder, kept = cache(os.path.realpath), []
    for row, path in enumerate(part.paths):
        folder, name = posixpath.split(path)
        if (identity := f"{real_folder(folder)}/{name}") not in seen:
            seen.add(identity)
            kept.append(row)
    part.paths = [part.paths[row] for row in kept]
    for name, series in part.columns.items():
        values = series.values
        values = [values[row] for row in kept] if series.kind == "text" else values[kept]
        part.columns[name] = series._replace(values=values)
