"""Reading whole tables, as people save them."""

import os
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fastvoice.tables import parquet, reader
from fastvoice.tables.columns import IDENTIFIERS, ColumnReader
from fastvoice.tables.frames import kind_of, texts_of, typed, with_named_index
from fastvoice.tables.headers import COUNTERS, find_column, standard_names
from fastvoice.tables.numbers import MISSING
from fastvoice.tables.provenance import check_readable
from fastvoice.tables.values import Kind, one_spelling


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a table as people save and type it.

    Parameters
    ----------
    path : path of a CSV, TSV, xlsx or Parquet file

    Returns
    -------
    DataFrame
        Without titles, units, totals and empty rows. Columns of numbers are numbers, with either
        decimal mark; `path`, `speaker`, `task` and zero-padded codes stay text. The headers path,
        speaker, sex, age, task, date, start and end are respelled so, sexes become F and M, and
        dates ISO 8601 text.

    Raises
    ------
    ValueError
        If a cell has two possible meanings. The message names its line.

    Examples
    --------
    >>> from fastvoice.tables import read_table
    >>> with open("visits.csv", "w") as file:
    ...     print("Subject;Gender;score", "007;female;1,5", sep="\\n", file=file)
    >>> read_table("visits.csv")
      speaker sex  score
    0     007   F    1.5
    """
    path = Path(path)
    check_readable(path)
    if parquet.is_parquet(path):
        as_typed = [name for name, kind in parquet.kinds_in(path).items() if kind is None]
        return standardise(parquet.read(path, reader.MAX_CELLS), str(path), as_typed)
    table = reader.open_table(path, reader.keep_all)
    columns = table.columns.values()
    frame = pd.DataFrame({one.name: _values(one, table.column(one.name)) for one in columns})
    return _with_strays(frame, columns)


def standardise(
    frame: pd.DataFrame, name: str = "the DataFrame", as_typed: Collection[str] = ()
) -> pd.DataFrame:
    """Give a DataFrame the spelling of names, sexes and dates that `read_table` gives a file.

    The columns `as_typed` hold a manifest's text, which may be numbers.
    """
    frame = with_named_index(frame).reset_index(drop=True)
    names = standard_names([str(column).strip() for column in frame.columns], name)
    columns, readers = {}, []
    for standard, (given, column) in zip(names, frame.items(), strict=True):
        kind = kind_of(column)
        if kind != "text" and standard not in (*IDENTIFIERS, "date") and column.dtype.kind != "m":
            values = column.to_numpy(np.float64, na_value=np.nan)
            is_whole = kind == "integer" and not np.isnan(values).any()
            columns[standard] = pd.Series(values.astype(np.int64) if is_whole else values)
            continue
        readers.append(one := ColumnReader(name, standard, None if given in as_typed else kind))
        one.add(cells := texts_of(column), range(1, len(cells) + 1))
        one.settle({"."})
        columns[standard] = _values(one, list(one.respell(cells)))
    return _with_strays(pd.DataFrame(columns), readers)


def numeric_column(frame: pd.DataFrame, name: str) -> NDArray[np.float64]:
    """Give a column as floats, or name the line and cell that keep it from being numbers.

    Examples
    --------
    >>> from fastvoice.tables import numeric_column
    >>> numeric_column(pd.DataFrame({"UPDRS III": [12, None]}), "updrs_iii")
    array([12., nan])
    """
    name = find_column(frame.columns, name)
    try:
        return frame[name].to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        cause = frame.attrs.get("not_numbers", {}).get(name, f"column {name!r}: {error}")
        raise ValueError(f"{cause}; write a number there, or leave the cell empty") from None


def _values(column: ColumnReader, texts: list[str]) -> pd.Series:
    kind: Kind = "text" if column.name in COUNTERS and column.holds_labels else column.kind
    if kind == "text" and column.name != "path":
        missing = () if column.name in IDENTIFIERS else MISSING
        spelled = {text: "" if text in missing else one_spelling(text) for text in set(texts)}
        texts = [spelled[text] for text in texts]
    return typed(column.name, texts, "number" if column.is_blank and texts else kind)


def _with_strays(frame: pd.DataFrame, columns: Collection[ColumnReader]) -> pd.DataFrame:
    frame.attrs["not_numbers"] = {
        column.name: f"{column.place(stray[1])}: {stray[0]!r} is not a number"
        for column in columns
        if column.numbers and (stray := column.numbers.stray)
    }
    return frame
