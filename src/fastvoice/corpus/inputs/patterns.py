"""Path patterns such as `recordings/{task}/{speaker}_{take}.wav`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fastvoice.audio.formats import AUDIO_SUFFIXES
from fastvoice.corpus.inputs.folders import Memory, find_audio, list_files
from fastvoice.corpus.inputs.names import suffix_of
from fastvoice.corpus.listing import Listing, Recording, examples
from fastvoice.tables.headers import COUNTERS, standard_names

_TOKEN = re.compile(r"\{(\w+)(?::((?:[^{}]|\{[\d,]+\})+))?\}|\*\*/|\*|\?")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}

Fields = dict[str, str]


class _Part(NamedTuple):
    field: str  # Or "" for a wildcard.
    accepts: re.Pattern[str]
    followed_by: re.Pattern[str]


def is_pattern(text: str) -> bool:
    return _TOKEN.search(text) is not None


def list_pattern(
    pattern: str, speakers: Collection[str], memory: Memory | None, folder: str = ""
) -> Listing:
    """List the files that match, with a column for each field.

    `pattern` starts within `folder`, whose own name is taken literally.
    """
    first = _TOKEN.search(pattern)
    if first is None:
        raise ValueError(f"the pattern {pattern!r} has no field, such as {{speaker}}, and no *")
    fixed = pattern[: pattern.rfind("/", 0, first.start()) + 1]
    base = Path(folder, fixed).as_posix()
    if not Path(base).is_dir():
        raise FileNotFoundError(f"no file matches {pattern}: there is no folder {base}")
    opening, parts = _compile(pattern[len(fixed) :])
    suffix = suffix_of(pattern)
    named = {suffix} if suffix[1:].isalnum() else set()
    found = find_audio(base, memory, AUDIO_SUFFIXES | named)
    offset = 0 if base == "." else len(base.rstrip("/")) + 1
    names = list(dict.fromkeys(part.field for part in parts if part.field))
    rows, unmatched = [], []
    for path in found.paths:
        start = opening.match(path, offset)
        if readings := list(_readings(path, start.end(), parts, {})) if start else []:
            fields = _choose(path, readings, speakers)
            rows.append([path, *(fields[name] for name in names)])
        elif path not in found.remembered:
            unmatched.append(path)
    if not rows:
        hint = f"; the folder holds {examples(unmatched, len(unmatched))}" if unmatched else ""
        raise FileNotFoundError(f"no file matches {pattern}{hint}")
    listing = list_files([row[0] for row in rows], found.remembered)
    listing = replace(listing, has_folders=True, notices=found.notices, skipped=found.skipped)
    if names and unmatched:
        listing.notices.append(
            f"{len(unmatched)} audio file(s) do not match {pattern} and were left out: "
            + examples(unmatched, len(unmatched))
        )
    return _with_fields(listing, pattern, names, rows) if names else listing


def _with_fields(files: Listing, pattern: str, names: list[str], rows: list[list[str]]) -> Listing:
    """Read the fields as a table's cells are read."""
    from fastvoice.corpus.inputs.manifests import copied, table_of

    table = table_of(pattern, ["path", *names], lambda: enumerate(rows, 1))
    columns = {name: copied(column) for name, column in table.columns.items() if name != "path"}

    def recordings() -> Iterator[Recording]:
        cells = (row for part in table.parts(columns) for row in part.itertuples(False, None))
        for recording, own in zip(files.recordings(), cells, strict=True):
            yield recording._replace(cells=own)

    return replace(files, recordings=recordings, columns=columns)


def _compile(pattern: str) -> tuple[re.Pattern[str], list[_Part]]:
    tokens = list(_TOKEN.finditer(pattern))
    ends = [token.start() for token in tokens[1:]] + [len(pattern)]
    parts = []
    for token, end in zip(tokens, ends, strict=True):
        try:
            accepts = re.compile(_WILDCARDS.get(token[0]) or token[2] or "[^/]+")
        except re.error as error:
            raise ValueError(f"{token[0]} is not a valid regular expression: {error}") from None
        field = standard_names([token[1]], pattern)[0] if token[1] else ""
        parts.append(_Part(field, accepts, _literal(pattern[token.end() : end])))
    return _literal(pattern[: tokens[0].start()]), parts


def _literal(text: str) -> re.Pattern[str]:
    return re.compile(re.escape(text), re.I)


def _readings(path: str, start: int, parts: list[_Part], fields: Fields) -> Iterator[Fields]:
    """Yield every way to share out the rest of a path; a regular expression would give one."""
    if not parts:
        if start == len(path):
            yield fields
        return
    field, accepts, followed_by = parts[0]
    position = start
    while position <= len(path) and (after := followed_by.search(path, position)):
        value, position = path[start : after.start()], after.start() + 1
        if accepts.fullmatch(value) and fields.get(field, value) == value:
            known = {**fields, field: value} if field else fields
            yield from _readings(path, after.end(), parts[1:], known)


def _choose(path: str, readings: list[Fields], speakers: Collection[str]) -> Fields:
    """Settle a name such as pd_01_2 for {speaker}_{take}: a wrong guess would merge speakers."""
    if len(readings) == 1:
        return readings[0]
    readings = [r for r in readings if r.get("speaker") in speakers] or readings
    for counter in COUNTERS:
        readings = [r for r in readings if r.get(counter, "").isdigit()] or readings
    one, other = readings[0], next((r for r in readings if r != readings[0]), None)
    if other is None:
        return one
    field = next(name for name in one if one[name] != other[name])
    raise ValueError(
        f"in {path}, {field} could be {one[field]!r} or {other[field]!r}; give a table of "
        f"speakers, or say what a field may hold, as in {{{field}:[^_]+}} for no underscores"
    )
