"""The measures of one recording, window or interval."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isnan

from fastvoice.features.catalogue import columns_of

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
    features : the sets that were measured, besides the recording columns
    flags : what to know before trusting the values, such as "clipped" or "no_voicing"
    start_s, end_s : the part of the recording that was measured
    sample_rate : the recording's own rate
    channel : the channel that was measured, counted from 1
    label : the interval's label, if it has one
    """

    _values: dict[str, float]
    features: tuple[str, ...]
    flags: tuple[str, ...]
    start_s: float
    end_s: float
    sample_rate: int
    channel: int
    label: str = ""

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
        return "; ".join(
            f"{names[0]}{f' (and {len(names) - 1} more)' if names[1:] else ''} {reason}"
            for reason, names in by_reason.items()
        )
