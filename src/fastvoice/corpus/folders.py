"""Finding the audio in a folder."""

import os
from collections import Counter
from heapq import heappop, heappush

from fastvoice.audio.formats import AUDIO_SUFFIXES
from fastvoice.corpus.listing import Listing, examples


def suffix_of(name: str) -> str:
    _, dot, suffix = name.rpartition(".")
    return "" if not dot or "/" in suffix else "." + suffix.lower()


def list_folder(folder: str, suffixes: frozenset[str] = AUDIO_SUFFIXES) -> Listing:
    """List the audio at any depth, sorted by path. A folder that is linked twice counts once."""
    listing, others = Listing([]), Counter[str]()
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
                    name, suffix = entry.name, suffix_of(entry.name)
                    if name.startswith("._"):  # macOS keeps a file's attributes in these.
                        continue
                    if entry.is_dir():
                        if not name.startswith("."):
                            heappush(links if entry.is_symlink() else pending, f"{here}{name}/")
                    elif suffix in suffixes and (entry.is_file() or entry.is_symlink()):
                        listing.paths.append(here + name)
                    elif not name.startswith("."):
                        others[suffix or "without a suffix"] += 1
        except OSError as error:
            if here == prefix:
                raise
            listing.notices.append(f"the folder {here} was not searched: {error.strerror}")
    listing.paths.sort()
    if others:
        counts = (f"{count} {suffix}" for suffix, count in sorted(others.items()))
        listing.skipped.append(f"in {folder}, {examples(counts, len(others))}")
    return listing
