"""Between a DataFrame's typed columns and cells of plain text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fastvoice.tables.values import EMPTY_IS_TEXT, Kind

_EXACT_INTEGERS = 2**53  # Longer ones are identifiers, which a float would round.


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Make columns of an index's levels, if they have names of their own."""
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(names) if names else frame


def kind_of(column: pd.Series) -> Kind:
    column = _in_seconds(column.infer_objects())
    if pd.api.types.is_integer_dtype(column):
        return "text" if (column.abs() > _EXACT_INTEGERS).any() else "integer"
    return "number" if pd.api.types.is_float_dtype(column) else "text"


def texts_of(column: pd.Series) -> list[str]:
    """Write a column's cells, empty where missing. One gap makes pandas hold 63 as 63.0."""
    column = _in_seconds(column)
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    texts = ["" if missing else str(value).replace("\0", "") for value, missing in pairs]
    return [text.removesuffix(".0") for text in texts] if kind_of(column) == "number" else texts


def typed(name: str, texts: Sequence[str], kind: Kind) -> pd.Series:
    """Turn plain text into a column. Integers with a gap become floats, as they do in pandas."""
    if kind == "text":
        empty = "" if name in EMPTY_IS_TEXT else np.nan
        return pd.Series([text or empty for text in texts], dtype=str)
    values = np.array([float(text) if text else np.nan for text in texts])
    is_whole = kind == "integer" and bool((values % 1 == 0).all())
    return pd.Series(values.astype(np.int64) if is_whole else values)


def _in_seconds(column: pd.Series) -> pd.Series:
    return column.dt.total_seconds() if column.dtype.kind == "m" else column
