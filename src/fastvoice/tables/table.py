"""A table in memory. It needs no pandas, which takes longer to load than a file to measure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["text", "integer", "number"]
Cell = str | int | float | None


class Series(NamedTuple):
    """One column: a list of str or None if text, else an array of floats with NaN for missing."""

    kind: Kind
    values: Any

    def cell(self, row: int) -> Cell:
        if self.kind == "text":
            return self.values[row]
        value = self.values.item(row)
        if value != value:
            return None
        return int(value) if self.kind == "integer" else value


@dataclass
class Table:
    name: str  # Of its file, for messages.
    columns: dict[str, Series]
    lines: Sequence[int]  # Where each row stands in the file.
    # For each text column, the first cell that is no number, as a message.
    not_numbers: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"


def to_frame(columns: dict[str, Series]) -> "pd.DataFrame":
    import pandas as pd

    def typed(series: Series) -> Any:
        if series.kind == "text":
            return pd.Series([np.nan if v is None else v for v in series.values], dtype=str)
        values = np.asarray(series.values, np.float64)
        is_whole = series.kind == "integer" and not np.isnan(values).any()
        return values.astype(np.int64) if is_whole else values

    return pd.DataFrame({name: typed(series) for name, series in columns.items()})


def frame_columns(frame: "pd.DataFrame") -> list[tuple[str, Series]]:
    """Give the columns of a DataFrame, and its index where that has a name."""
    import pandas as pd

    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for name, values in frame.items():
        values = values.infer_objects()
        is_integer = pd.api.types.is_integer_dtype(values)
        # A float holds integers exactly only up to 2**53; longer ones are identifiers.
        if pd.api.types.is_float_dtype(values) or (is_integer and not (values.abs() > 2**53).any()):
            numbers = values.to_numpy(np.float64, na_value=np.nan)
            series = Series("integer" if is_integer else "number", numbers)
        else:
            pairs = zip(values.tolist(), values.isna().tolist(), strict=True)
            series = Series("text", [None if missing else str(value) for value, missing in pairs])
        columns.append((str(name), series))
    return columns
