"""The pinned values on disk, and what counts as a move.

`<set>.<revision>.csv` holds a set's values as its revision began. `<set>.<revision>.since.csv`, if
there is one, holds the columns that have moved a little since. Small moves thus cannot add up to a
large one unnoticed.
"""

from pathlib import Path

import pandas as pd

from fastvoice.engine import transitions
from fastvoice.features.catalogue import revisions_of, set_columns
from fastvoice.settings import SETS

FOLDER = Path(__file__).with_name("values")
# As shares of a column's SD across the takes. Processors with FMA differ by about a millionth.
ROUNDING, REVISION_SHARE = 1e-4, 0.1


def revisions():
    return revisions_of(SETS) | {"transitions": transitions.REVISION}


def values_of(name, values):
    """Keep the columns of one set."""
    if name == "transitions":
        return values.filter(regex="^transitions", axis=0)
    return values.loc[[column.name for column in set_columns(name)]]


def read(name, revision, folder=FOLDER):
    """Give a set's values as its revision began, and as they were last pinned."""
    paths = [folder / f"{name}.{revision}{ending}" for ending in (".csv", ".since.csv")]
    parts = [pd.read_csv(path, index_col=0) for path in paths if path.exists()] or [pd.DataFrame()]
    latest = pd.concat(parts)
    return parts[0], latest[~latest.index.duplicated(keep="last")]


def write(name, revision, first, since, folder=FOLDER):
    for path in folder.glob(f"{name}.*.csv"):
        path.unlink()
    for values, ending in ((first, ".csv"), (since, ".since.csv")):
        if len(values):
            values.to_csv(folder / f"{name}.{revision}{ending}", float_format="%.8g")


def moves(pinned, values):
    """Give each pinned column's largest move, as a share of its SD across the takes.

    A value that appears or vanishes has moved infinitely far.
    """
    now = values.reindex_like(pinned)
    shares = (now - pinned).abs().div(pinned.std(axis=1), axis=0).fillna(0)
    return shares.mask(now.isna() != pinned.isna(), float("inf")).max(axis=1)
