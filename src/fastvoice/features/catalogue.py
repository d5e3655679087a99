"""Every column that fastvoice can measure."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from types import MappingProxyType

from fastvoice.features.base import Column, FeatureSet
from fastvoice.settings import Settings


def set_columns(name: str) -> tuple[Column, ...]:
    """Give the columns of one set, or of "recording", which every row has."""
    return import_module(f"fastvoice.features.{name}").COLUMNS


@cache
def set_class(name: str) -> type[FeatureSet]:
    return import_module(f"fastvoice.features.{name}").Set


@cache
def columns_of(sets: tuple[str, ...]) -> Mapping[str, Column]:
    """Give the columns of a row that holds `sets`."""
    return MappingProxyType({c.name: c for name in (*sets, "recording") for c in set_columns(name)})


def catalogue(features: str | Iterable[str] | None = "all") -> dict[str, Column]:
    """Describe the columns that `features` gives, by name and in the order of a row."""
    return dict(columns_of(Settings.of(features=features).features))
