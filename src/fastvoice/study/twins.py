"""Columns that say the same, such as `dfa_alpha` and its logistic."""

import numpy as np
import pandas as pd

_SAMPLED, _FEWEST_VALUES = 100, 8


def find_twins(values: pd.DataFrame) -> dict[str, str]:
    """Map each column that ranks the rows as an earlier one does, or in reverse, to that one."""
    values = values.loc[:, values.nunique() >= _FEWEST_VALUES]
    # Rounding may swap two of very many rows, so a sample proposes and a correlation decides.
    sample = values.iloc[:: 1 + len(values) // _SAMPLED]
    rising, falling = sample.rank(), sample.rank(ascending=False)
    firsts: dict[bytes, str] = {}
    twins = {}
    for name in values:
        key = min(ranks[name].fillna(0).to_numpy().tobytes() for ranks in (rising, falling))
        first = firsts.setdefault(key, name)
        if first != name and _agree(values[first], values[name]):
            twins[name] = first
    return twins


def _agree(a: pd.Series, b: pd.Series) -> bool:
    return a.isna().equals(b.isna()) and bool(np.abs(a.rank().corr(b.rank())) > 0.9999)
