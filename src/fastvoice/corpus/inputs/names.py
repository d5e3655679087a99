"""What an input is, by its name."""

import os
import re

from fastvoice.corpus.remote import is_url
from fastvoice.tables.provenance import TABLE_SUFFIXES, UNREAD_SUFFIXES

ARCHIVE = r"\.(?:zip|tar|tgz|tbz2?|txz|tar\.(?:gz|bz2|xz|zst))"
_CONTAINERS = {
    "archive": ARCHIVE,
    "jsonl": r"\.(?:jsonl?|ndjson)(?:\.gz)?",
    "rttm": r"\.rttm",
    "kaldi": r"\.scp",
    "parquet": r"\.parquet(?:\.partial)?",
    "table": rf"(?:{'|'.join(map(re.escape, TABLE_SUFFIXES | UNREAD_SUFFIXES))})(?:\.partial)?",
}
_CONTAINER = re.compile(
    "|".join(rf"(?P<{kind}>{end})\Z" for kind, end in _CONTAINERS.items()), re.I
)


def suffix_of(name: str) -> str:
    _, dot, suffix = name.rpartition(".")
    return "" if not dot or "/" in suffix else "." + suffix.lower()


def container_of(name: str) -> str | None:
    """Name the kind of a file that holds or lists recordings, or give None."""
    found = _CONTAINER.search(name.partition("?")[0] if is_url(name) else name)
    return found.lastgroup if found else None


def is_manifest(path: str | os.PathLike[str]) -> bool:
    """Tell a table from any other input."""
    return container_of(os.fspath(path)) in ("table", "parquet")
