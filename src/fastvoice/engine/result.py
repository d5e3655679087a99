"""The measures of one recording, window or interval."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import isfinite, isnan

from fastvoice.features.catalogue import columns_of
from fastvoice.features.method import COLUMN
from fastvoice.settings import Feature

# Flags that explain every undefined value at once.
NOTHING_TO_MEASURE = {
    "no_samples": "there are no samples",
    "too_short": "the audio is too short to hold a voice",
    "silent": "the audio is silent",
    "no_voicing": "no voice was found",
}


@dataclass(frozen=True, eq=False, repr=False)
class Result(Mapping[str, float]):
    """A read-only mapping from column to value, NaN where the value is undefined.

    Attributes
    ----------
    features : tuple
        The sets that were measured, besides the recording columns.
    flags : tuple of str
        What to know before trusting the values, such as "clipped" or "no_voicing".
    start_s, end_s : float
        The part of the recording that was measured, in seconds.
    sample_rate : int
        The recording's own rate, in Hz.
    channel : int
        The channel that was measured, counted from 1.
    measured_with : str
        The sets' revisions and the settings, as a table's column of that name holds them.
    label : str
        The interval's label, if it has one.
    codec : str
        How the audio was stored, such as "pcm_16", "flac" or "opus"; "array" if it was no file.

    Examples
    --------
    >>> row = fv.extract(np.zeros(16000), 16000)
    >>> row["rpde"], row.flags, row.message
    (nan, ('silent',), 'the audio is silent')
    >>> row.reasons["rpde"]
    'needs a voiced stretch that repeats itself'
    >>> print(row.to_dict()["rpde"])
    None
    """

    _values: dict[str, float]
    features: tuple[Feature, ...]
    flags: tuple[str, ...]
    start_s: float
    end_s: float
    sample_rate: int
    channel: int
    measured_with: str
    label: str = ""
    codec: str = "array"

    def __getitem__(self, column: str) -> float:
        return self._values[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        """Compare values, counting two undefined ones as equal."""
        if not isinstance(other, Mapping):
            return NotImplemented
        return self.keys() == other.keys() and all(
            value == other[name] or (isnan(value) and other[name] != other[name])
            for name, value in self._values.items()
        )

    def __repr__(self) -> str:
        shown = [f"{name}={value:.4g}" for name, value in list(self._values.items())[:12]]
        more = [f"... {len(self) - len(shown)} more"] if len(self) > len(shown) else []
        return f"Result({', '.join(shown + more)}, flags={self.flags})"

    def with_values(self, features: tuple[Feature, ...], values: dict[str, float]) -> "Result":
        """Give the same span with the values of other sets."""
        return replace(self, features=features, _values=values)

    def to_dict(self) -> dict[str, float | str | list[str] | None]:
        """Give the measures and what describes them as plain values, None where undefined."""
        return {
            **{name: value if isfinite(value) else None for name, value in self._values.items()},
            "flags": list(self.flags),
            "message": self.message,
            "start_s": self.start_s,
            "end_s": self.end_s,
            "duration_s": self.duration_s,
            "sample_rate": self.sample_rate,
            "channel": self.channel,
            "codec": self.codec,
            COLUMN: self.measured_with,
        }

    @property
    def duration_s(self) -> float:
        return round(self.end_s - self.start_s, 9)

    @property
    def reasons(self) -> dict[str, str]:
        """Why each undefined column is undefined."""
        columns = columns_of(self.features)
        return {name: f"needs {columns[name].needs}" for name, v in self._values.items() if v != v}

    @property
    def message(self) -> str:
        """Say in one line why measures of the voice are undefined; empty if none is."""
        for flag in self.flags:
            if flag in NOTHING_TO_MEASURE:
                return NOTHING_TO_MEASURE[flag]
        columns = columns_of(self.features)
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.reasons.items():
            if columns[name].role != "recording":
                by_reason.setdefault(reason.partition(" (")[0], []).append(name)
        if not by_reason:
            return ""
        reason, names = max(by_reason.items(), key=lambda item: len(item[1]))
        text = f"{names[0]}{f' (and {len(names) - 1} more)' if names[1:] else ''} {reason}"
        others = sum(map(len, by_reason.values())) - len(names)
        return f"{text}; {others} more undefined for other reasons" if others else text
