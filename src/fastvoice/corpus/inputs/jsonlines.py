"""Manifests in JSON lines, as NeMo and Lhotse write them."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fastvoice.corpus.inputs.manifests import FAULT, NEVER_RUN, folder_of, list_table, table_of
from fastvoice.corpus.inputs.roots import usual_root
from fastvoice.corpus.listing import Listing
from fastvoice.corpus.remote import Url
from fastvoice.tables.grid import Row

Fields = dict[str, Any]

_MAX_LINE = 1 << 26
# Numbers stay as they are written.
parse = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def list_jsonlines(file: Path | Url, root: str | None) -> Listing:
    recordings = _lhotse_recordings(file)

    def records() -> Iterator[tuple[int, Fields]]:
        for line, fields in _objects(file):
            try:
                yield line, _from_lhotse(fields, recordings) if _is_lhotse(fields) else fields
            except (KeyError, TypeError, AttributeError, ValueError, IndexError) as error:
                raise ValueError(
                    f"{file}, line {line}: not as Lhotse writes it ({error!r})"
                ) from None

    names: dict[str, object] = {}
    for _, fields in records():
        names |= fields

    def rows() -> Iterator[Row]:
        for line, fields in records():
            yield line, [_text(fields.get(name)) for name in names]

    if not names:
        raise ValueError(f"{file} lists no recordings")
    table, home = table_of(file, list(names), rows), folder_of(file)
    return list_table(table, home, root or usual_root(table, home))


def cells_of(fields: Mapping[str, object]) -> dict[str, str]:
    return {name: _text(value) for name, value in fields.items()}


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\0", "")
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _objects(file: Path | Url) -> Iterator[tuple[int, Fields]]:
    with file.open("rb") as packed:
        stream = gzip.GzipFile(fileobj=packed) if file.name.lower().endswith(".gz") else packed
        text, line = io.TextIOWrapper(stream, "utf-8-sig"), 0
        try:
            while content := text.readline(_MAX_LINE):
                line += 1
                if content.isspace():
                    continue
                if not isinstance(fields := parse(content), dict):
                    raise ValueError("it is no object")
                yield line, fields
        except (ValueError, RecursionError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(
                f"{file}, line {line}: each line must be one JSON object, in UTF-8 ({error})"
            ) from None


def _is_lhotse(fields: Fields) -> bool:
    is_supervision = "recording_id" in fields and "start" in fields and "channel" in fields
    has_path = not fields.keys().isdisjoint(["path", "audio_filepath"])
    return not has_path and (
        is_supervision or "sources" in fields or "Cut" in str(fields.get("type"))
    )


def _lhotse_recordings(file: Path | Url) -> dict[str, Fields]:
    """Supervisions name their recordings, which a file beside them describes."""
    if isinstance(file, Url) or "supervisions" not in file.name:
        return {}
    beside = file.with_name(file.name.replace("supervisions", "recordings"))
    return (
        {fields.get("id", ""): fields for _, fields in _objects(beside)} if beside.is_file() else {}
    )


def _from_lhotse(fields: Fields, recordings: Mapping[str, Fields]) -> Fields:
    """Flatten a recording, a supervision or a cut."""
    row: Fields = {"path": fields["id"], "id": fields["id"]}
    notes = [fields] if "recording_id" in fields else fields.get("supervisions", [])
    for name in ("speaker", "gender", "language", "text"):
        said = list(dict.fromkeys(note[name] for note in notes if note.get(name)))
        if said and (name == "text" or len(said) == 1):
            row[name] = " ".join(said)
    if len(notes) == 1:
        row |= {name: v for name, v in (notes[0].get("custom") or {}).items() if name not in row}
    if "sources" in fields:
        recording: Fields | None = fields
    else:
        row |= {name: fields[name] for name in ("start", "duration") if name in fields}
        recording = fields.get("recording") or recordings.get(fields.get("recording_id", ""))
    if not recording or recording.get("transforms"):
        return row | {FAULT: "it has no recording, or one that Lhotse would first mix or transform"}
    channel = fields.get("channel")
    sources = [
        one
        for one in recording["sources"]
        if not isinstance(channel, str) or channel in one["channels"]
    ]
    if len(sources) != 1 or sources[0]["type"] not in ("file", "url"):
        is_command = any(one["type"] == "command" for one in sources)
        return row | {FAULT: NEVER_RUN if is_command else "its audio is not one file or URL"}
    if isinstance(channel, str) and len(sources[0]["channels"]) > 1:
        row["channel"] = str(sources[0]["channels"].index(channel) + 1)
    return row | {"path": sources[0]["source"]}
