"""Tables as a person reads them in a terminal."""

import io
import shutil

import pandas as pd

_MOST_SIDE_BY_SIDE = 3
_PLACES = ("start_s", "end_s", "channel")


def aligned(rows: pd.DataFrame) -> str:
    """Lay out aligned columns. Each distinct message stands once below, under its number."""
    shown, notes = _with_notes(rows)
    table = shown.to_string(index=False, na_rep="", float_format="{:.2f}".format)
    return "\n".join([table, *notes])


def measured_rows(csv: bytes) -> str:
    """Lay out a few rows as a line for each column, and more rows with the columns that fit."""
    cells = pd.read_csv(io.BytesIO(csv), dtype=str, keep_default_na=False)
    own = cells.columns[cells.columns.get_loc("measured_with") + 1 :]
    cells[own] = cells[own].map(lambda cell: cell and f"{float(cell):.5g}")
    if len(cells) <= _MOST_SIDE_BY_SIDE:
        shown, notes = _with_notes(cells.drop(columns="measured_with"))
        return "\n".join([shown.T.to_string(header=False), *notes])
    places = [name for name in _PLACES if name in cells and cells[name].nunique() > 1]
    remarks = ["; ".join(filter(None, pair)) for pair in cells[["flags", "message"]].to_numpy()]
    shown, notes = _with_notes(
        cells[["path", *places, "status", "message", *own]].assign(message=remarks)
    )
    widths = shown.map(len).max().clip(lower=shown.columns.str.len()) + 1
    count = max(1, int((widths.cumsum() <= shutil.get_terminal_size().columns).sum()))
    rest = f"{count} of {cells.shape[1]} columns; -o TABLE writes them all."
    return "\n".join([shown.iloc[:, :count].to_string(index=False), *notes, rest])


def _with_notes(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    marks = {text: f"[{i}]" for i, text in enumerate(filter(None, rows["message"].unique()), 1)}
    if not marks:
        return rows.drop(columns="message"), []
    shown = rows.assign(message=rows["message"].map(marks).fillna(""))
    return shown, [f"{mark} {text}" for text, mark in marks.items()]
