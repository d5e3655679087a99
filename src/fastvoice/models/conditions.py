"""How a table's recordings were made and measured, and whether two tables can be compared."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fastvoice.models.rows import Floats
from fastvoice.settings import Settings

Band = tuple[float, float]

# Audio at 16 kHz holds all that the features see, and its anti-aliasing starts about here.
FULL_BAND_HZ = 7000.0
HIGH_EDGE_RATIO = 0.75
LOW_EDGE_HZ = 150.0
# A channel fades before its limit, so a band that two channels share ends a little below it.
USABLE_SHARE = 0.9
ROW_OPTIONS = ("window", "hop", "speech_tier", "interval_tier")
# The others only decide which columns there are, or describe the files.
_COMPARED = [f.name for f in fields(Settings) if f.name not in ("features", "cpps", "channel")]


@dataclass(frozen=True)
class Conditions:
    """Each is None where a table does not say.

    Attributes
    ----------
    settings : the settings of `extract`
    rows : those of its `ROW_OPTIONS` that were set
    band : the median limits of the recordings' bandwidth, in Hz
    narrowest : the limits that nine recordings in ten reach
    """

    settings: Settings | None = None
    rows: Mapping[str, Any] = field(default_factory=dict)
    band: Band | None = None
    narrowest: Band | None = None

    def measured(self, table: pd.DataFrame) -> Self:
        """Add the bandwidth that these rows show."""
        low, high = _edges(table)
        known = ~np.isnan(high)
        if not known.any():
            return self
        lows = np.quantile(low[known], [0.5, 0.9], method="higher").tolist()
        highs = np.quantile(high[known], [0.5, 0.1], method="lower").tolist()
        return replace(self, band=(lows[0], highs[0]), narrowest=(lows[1], highs[1]))

    def narrower_rows(self, table: pd.DataFrame) -> NDArray[np.bool_]:
        """Mark the rows of another table that clearly lack part of the band."""
        if self.narrowest is None:
            return np.zeros(len(table), bool)
        return _narrower(*_edges(table), self.narrowest)

    def shared_band(self, other: Self) -> Band | None:
        """Give the band that both hold, or None where theirs do not clearly differ."""
        ours, theirs = self.band, other.band
        if not (ours and theirs and (_narrower(*ours, theirs) or _narrower(*theirs, ours))):
            return None
        low, high = max(ours[0], theirs[0]), min(ours[1], theirs[1])
        if not any(s and s.band and s.band[1] == high for s in (self.settings, other.settings)):
            high = 100 * (USABLE_SHARE * high // 100)
        return 50.0 * float(np.ceil(low / 50)), float(high)

    def check(self, other: Self, ours: str, theirs: str) -> None:
        """Refuse `other` if its features would not mean the same, naming the fix."""
        band = self.shared_band(other)
        if band and band != self._options()["band"]:
            assert self.band and other.band
            raise ValueError(
                f"the bandwidths differ: {_span(self.band)} Hz in {ours}, {_span(other.band)} Hz "
                f"in {theirs}. Extract both corpora within the band that they share, and train on "
                f"that: {self.command(band=band)}"
            )
        mine, others = self._options(), other._options()
        differences = [
            f"{name} is {mine[name]} in {ours} and {others[name]} in {theirs}"
            for name in (*_COMPARED, "window", "speech_tier")
            if mine[name] != others[name]
            and ((other.settings and self.settings) or (name == "band" and band))
            and (name != "noise" or mine["enhance"])
            and not (name == "speech_tier" and mine[name] and others[name])
        ]
        if differences:
            raise ValueError(
                f"the settings differ: {'; '.join(differences)}. "
                f"Extract {theirs} again: {self.command()}"
            )

    def command(self, **changes: Any) -> str:
        """Write the command that extracts under these conditions."""
        options, usual = self._options() | changes, type(self)()._options()
        words = ["fastvoice extract INPUT -o TABLE --features", ",".join(options["features"])]
        for name in (*_COMPARED, *ROW_OPTIONS):
            value, flag = options[name], f"--{name.replace('_', '-')}"
            if value != usual[name]:
                text = _span(value) if name == "band" else f"{value}".removesuffix(".0")
                words.append(flag if value is True else f"{flag} {shlex.quote(text)}")
        return " ".join(words)

    def _options(self) -> dict[str, Any]:
        return asdict(self.settings or Settings()) | {n: self.rows.get(n) for n in ROW_OPTIONS}


def _span(band: Band) -> str:
    return f"{band[0]:g}-{band[1]:g}"


def _edges(table: pd.DataFrame) -> tuple[Floats, Floats]:
    """Give each row's measured band, or else all that its sample rate allows."""
    columns = table.reindex(columns=["bandwidth_low_hz", "bandwidth_high_hz", "sample_rate"])
    low, high, rate = columns.apply(pd.to_numeric, errors="coerce").to_numpy(float).T
    return np.nan_to_num(low).round(), np.where(np.isnan(high), rate / 2, high).round()


def _narrower(low: Floats | float, high: Floats | float, band: Band) -> NDArray[np.bool_]:
    return np.logical_or(
        high < HIGH_EDGE_RATIO * min(band[1], FULL_BAND_HZ), low > band[0] + LOW_EDGE_HZ
    )
