"""What is done to every recording of a corpus, and the shape of the rows that come of it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from fastvoice import __version__
from fastvoice.engine.spans import sliding
from fastvoice.features.catalogue import catalogue
from fastvoice.features.method import Method
from fastvoice.settings import Settings
from fastvoice.tables.table import Kind

_SPAN_KINDS: dict[str, Kind] = {"start_s": "number", "end_s": "number", "interval": "text"}
_OUTCOME_KINDS: dict[str, Kind] = {
    "status": "text",
    "message": "text",
    "flags": "text",
    "duration_s": "number",
    "sample_rate": "integer",
    "channel": "integer",
}


class Row(NamedTuple):
    """One measured span. `values` holds its measures as little-endian doubles."""

    status: str
    message: str = ""
    flags: str = ""
    duration_s: float | None = None
    sample_rate: int | None = None
    channel: int | None = None
    start_s: float | None = None
    end_s: float | None = None
    interval: str | None = None
    values: bytes = b""


class Task(NamedTuple):
    """One recording, or part of one. Paths are absolute, since workers have their own folder."""

    file: str
    start: float = 0.0
    end: float | None = None
    textgrid: str | None = None
    export_name: str | None = None


@dataclass(frozen=True)
class Plan:
    settings: Settings
    each_channel: bool = False
    window: float | None = None
    hop: float | None = None
    speech_tier: str | None = None
    interval_tier: str | None = None
    frames_folder: str | None = None
    segments_folder: str | None = None
    version: str = __version__

    def __post_init__(self) -> None:
        if self.window is None:
            if self.hop is not None:
                raise ValueError("a hop needs a window: give its length in seconds too")
            return
        if self.interval_tier is not None:
            raise ValueError("rows can be windows or a tier's intervals, not both")
        if self.hop is None:
            object.__setattr__(self, "hop", self.window)
        sliding(self.window, self.hop)  # Refuses bad lengths before any file is read.

    def row_kinds(self) -> dict[str, Kind]:
        """Give the fields of `Row` that the table shows, in its order."""
        spans = 3 if self.interval_tier is not None else 2 if self.window else 0
        return dict(list(_SPAN_KINDS.items())[:spans]) | _OUTCOME_KINDS

    def measures(self) -> list[str]:
        return list(catalogue(self.settings.features))

    def method(self) -> Method:
        options = ("window", "hop", "speech_tier", "interval_tier")
        return Method.of(self.settings, **{name: getattr(self, name) for name in options})

    def provenance(self) -> dict[str, Any]:
        """Give everything that decides the values, as JSON would read it back."""
        rows = ("each_channel", "window", "hop", "speech_tier", "interval_tier")
        return {
            "version": self.version,
            "revisions": self.method().revisions,
            "settings": self.settings.to_dict(),
            "rows": {name: getattr(self, name) for name in rows},
        }
