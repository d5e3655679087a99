"""Finding the audio in a folder, here or behind a URL."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from pathlib import Path
from typing import NamedTuple, TypeAlias

from fastvoice.audio.formats import AUDIO_SUFFIXES
from fastvoice.corpus.inputs.names import suffix_of
from fastvoice.corpus.listing import Listing, Recording, examples
from fastvoice.corpus.remote import Url, is_url
from fastvoice.corpus.sources import STDIN

# Given a folder and the files found in it, gives those that have left it but have measured rows.
Memory: TypeAlias = Callable[[str, Sequence[str]], list[str]]


class Found(NamedTuple):
    paths: list[str]  # Sorted.
    remembered: Collection[str]
    notices: list[str]
    skipped: list[str]


def list_files(paths: Sequence[str], remembered: Collection[str] = ()) -> Listing:
    here = Path.cwd().as_posix()

    def recordings() -> Iterator[Recording]:
        for path in paths:
            if is_url(path):
                yield Recording(str(url := Url(path)), url)
            else:
                file = path if path == STDIN else absolute(here, path)
                yield Recording(path, file, is_remembered=path in remembered)

    return Listing(recordings, len(paths))


def absolute(folder: str, path: str) -> str:
    """Workers have a working folder of their own."""
    return path if path[:1] == "/" or path[1:3] == ":/" else f"{folder}/{path}"


def list_folder(folder: str, memory: Memory | None = None) -> Listing:
    found = find_audio(folder, memory)
    if not found.paths:
        others = f" (other files {found.skipped[0]})" if found.skipped else ""
        raise FileNotFoundError(f"no audio files in {folder}{others}")
    listing = list_files(found.paths, found.remembered)
    return replace(listing, has_folders=True, notices=found.notices, skipped=found.skipped)


def list_remote(url: Url) -> Listing:
    """List a folder or a pattern. Any other URL is one recording, whatever its name."""
    is_pattern, is_web = "*" in url.address, url.address.lower().startswith("http")
    is_folder = (
        url.address.partition("?")[0].endswith("/")
        if is_web
        else not is_pattern and url.info["type"] != "file"
    )
    if not is_pattern and not is_folder:
        return list_files([url.address])
    files = [one for one in url.find(is_pattern) if is_audio(one.name)]
    if not files:
        raise FileNotFoundError(f"no audio files in {url}")
    return replace(list_files([one.address for one in files]), may_shrink=False)


def is_audio(path: str, suffixes: Collection[str] = AUDIO_SUFFIXES) -> bool:
    """macOS keeps a file's attributes in another whose name starts with `._`."""
    return suffix_of(path) in suffixes and not posixpath.basename(path).startswith("._")


def find_audio(
    folder: str, memory: Memory | None = None, suffixes: Collection[str] = AUDIO_SUFFIXES
) -> Found:
    """Find the audio at any depth. A folder that is linked twice counts once."""
    paths, notices, others = list[str](), list[str](), Counter[str]()
    prefix = "" if folder == "." else folder.rstrip("/") + "/"
    pending, links, seen = [prefix], list[str](), set()
    while pending or links:
        # Links wait until last, so that a folder goes by its real name where it has one here.
        here = heappop(pending or links)
        if (real := os.path.realpath(here)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(here or ".") as entries:
                for entry in entries:
                    name = entry.name
                    if entry.is_dir():
                        if not name.startswith("."):
                            heappush(links if entry.is_symlink() else pending, f"{here}{name}/")
                    elif is_audio(name, suffixes) and (entry.is_file() or entry.is_symlink()):
                        paths.append(here + name)
                    elif not name.startswith("."):
                        others[suffix_of(name) or "without a suffix"] += 1
        except OSError as error:
            if here == prefix:
                raise
            notices.append(f"the folder {here} was not searched: {error.strerror}")
    remembered = set(memory(prefix, paths)) if memory else set()
    paths += remembered
    paths.sort()
    return Found(paths, remembered, notices, left_out(folder, others))


def left_out(place: object, suffixes: Counter[str]) -> list[str]:
    counts = (f"{count} {suffix}" for suffix, count in sorted(suffixes.items()))
    return [f"in {place}, {examples(counts, len(suffixes))}"] if suffixes else []
