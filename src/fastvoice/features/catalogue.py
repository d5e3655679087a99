"""Every column that fastvoice can measure."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from fastvoice.features.base import Column, FeatureSet
from fastvoice.settings import Settings


def set_columns(name: str) -> tuple[Column, ...]:
    """Give the columns of one set, or of "recording", which every row has."""
    return import_module(f"fastvoice.features.{name}").COLUMNS


@cache
def set_class(name: str) -> type[FeatureSet]:
    return import_module(f"fastvoice.features.{name}").Set


def catalogue(features: str | Iterable[str] | None = "all") -> dict[str, Column]:
    """Describe the columns that `features` gives, by name and in the order of a row."""
    names = (*Settings.of(features=features).features, "recording")
    return {column.name: column for name in names for column in set_columns(name)}
