"""Predictions as a person reads them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def readable(rows: "pd.DataFrame") -> str:
    """Lay out aligned columns. Each distinct message stands once below, under its number."""
    messages = {text: f"[{i}]" for i, text in enumerate(filter(None, rows["message"].unique()), 1)}
    shown = rows.drop(columns="message")
    if messages:
        shown["message"] = rows["message"].map(messages)
    table = shown.to_string(index=False, na_rep="", float_format="{:.2f}".format)
    return "\n".join([table, *(f"{mark} {text}" for text, mark in messages.items())])
