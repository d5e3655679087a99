"""Pin every column's value again, after a change that was meant: `python -m tools.pin`."""

import sys
from pathlib import Path

import pandas as pd

from tests.pins import stored
from tests.pins.takes import measure_takes


def pin(values: dict[str, pd.DataFrame], revisions: dict[str, int], folder: Path) -> list[str]:
    """Store each set's values; or store nothing, and give the reasons why."""
    refusals, writes = [], []
    for name, now in values.items():
        revision = revisions[name]
        first, latest = stored.read(name, revision, folder)
        moves = stored.moves(first, now)
        if len(far := moves[moves > stored.REVISION_SHARE].sort_values(ascending=False)):
            worst = ", ".join(f"{column} by {share:.2g}" for column, share in far.head(5).items())
            refusals.append(
                f"{name}: {len(far)} column(s) moved by over {stored.REVISION_SHARE} of their "
                f"spread ({worst}). Raise its revision to {revision + 1}, and give the upgrade "
                "step in the changelog."
            )
        elif latest.shape != now.shape or (stored.moves(latest, now) > stored.ROUNDING).any():
            since = now.loc[moves.index[moves > stored.ROUNDING]]
            writes.append((name, revision, _with_new_cells(first, now), since))
    for arguments in () if refusals else writes:
        stored.write(*arguments, folder)
    return refusals


def _with_new_cells(first: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """A new column or take starts from its present values."""
    merged = now.copy()
    merged.loc[first.index, first.columns] = first
    return merged


if __name__ == "__main__":
    revisions, takes = stored.revisions(), measure_takes()
    by_set = {name: stored.values_of(name, takes) for name in revisions}
    sys.exit("\n".join(pin(by_set, revisions, stored.FOLDER)) or None)
