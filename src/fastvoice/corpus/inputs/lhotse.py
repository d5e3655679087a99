"""Lhotse's recordings, supervisions and cuts, each flattened to the fields of one row."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from fastvoice.corpus.inputs.manifests import FAULT, NEVER_RUN
from fastvoice.corpus.remote import Url

Fields = dict[str, Any]  # Of one JSON object, with its numbers as text.


def wrote(fields: Fields) -> bool:
    if "audio_filepath" in fields or "path" in fields:
        return False
    is_supervision = "recording_id" in fields and "start" in fields and "channel" in fields
    return is_supervision or "sources" in fields or "Cut" in str(fields.get("type"))


def recordings_beside(
    file: Path | Url, read: Callable[[Path], Iterator[tuple[int, Fields, str]]]
) -> dict[str, Fields | str]:
    """Supervisions name recordings that a file beside them describes. A plain one is its path."""
    if isinstance(file, Url) or "supervisions" not in file.name:
        return {}
    beside = file.with_name(file.name.replace("supervisions", "recordings"))
    found: dict[str, Fields | str] = {}
    for _, recording, _ in read(beside) if beside.is_file() else ():
        place = _place(recording, None) if "sources" in recording else {}
        is_plain = place.keys() == {"path"} and recording["sources"][0]["channels"] == ["0"]
        found[recording.get("id", "")] = place["path"] if is_plain else recording
    return found


def flatten(fields: Fields, recordings: Mapping[str, Fields | str]) -> Fields:
    row: Fields = {"path": fields["id"], "id": fields["id"]}
    notes = [fields] if "recording_id" in fields else fields.get("supervisions", [])
    for name in ("speaker", "gender", "language", "text"):
        said = [note[name] for note in notes if note.get(name)]
        if said and (name == "text" or len(set(said)) == 1):
            row[name] = " ".join(said) if name == "text" else said[0]
    if len(notes) == 1 and (custom := notes[0].get("custom")):
        row |= {name: value for name, value in custom.items() if name not in row}
    if "sources" in fields:
        return row | _place(fields, None)
    row["start"], row["duration"] = fields.get("start"), fields.get("duration")
    recording = fields.get("recording") or recordings.get(fields.get("recording_id", ""))
    if isinstance(recording, str):
        return row | {"path": recording}
    return row | _place(recording, fields.get("channel"))


def _place(recording: Fields | None, channel: str | list[str] | None) -> Fields:
    """Give the file and the channel in it, or else why there is none."""
    if not recording or recording.get("transforms"):
        return {FAULT: "it has no recording, or one that Lhotse would first mix or transform"}
    wanted = [channel] if isinstance(channel, str) else channel
    sources = [
        one for one in recording["sources"] if not wanted or set(wanted) & set(one["channels"])
    ]
    if len(sources) != 1 or sources[0]["type"] not in ("file", "url"):
        is_command = any(one["type"] == "command" for one in sources)
        return {FAULT: NEVER_RUN if is_command else "its audio is not one file or URL"}
    path, channels = sources[0]["source"], sources[0]["channels"]
    if not wanted or set(wanted) >= set(channels):
        return {"path": path}
    if len(wanted) > 1:
        return {FAULT: "it takes several of its file's channels: cut it to one"}
    return {"path": path, "channel": str(channels.index(wanted[0]) + 1)}
