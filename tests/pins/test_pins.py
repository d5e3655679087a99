"""No value moves unnoticed, and none moves far without a new revision."""

import numpy as np
import pandas as pd
import pytest

from tests.pins import stored
from tests.pins.takes import measure_takes
from tools.pin import pin

FIX = "if that was meant, run: python -m tools.pin"


@pytest.mark.parametrize(("name", "revision"), stored.revisions().items())
def test_the_values_are_the_pinned_ones(name, revision):
    values = stored.values_of(name, measure_takes())
    first, latest = stored.read(name, revision)
    assert values.shape == latest.shape, FIX
    moves = stored.moves(latest, values)
    assert moves[moves > stored.ROUNDING].to_dict() == {}, FIX
    assert stored.moves(first, latest).max() <= stored.REVISION_SHARE


def test_the_takes_spread_every_column():
    spread = measure_takes().std(axis=1)
    assert spread.index[~(spread > 0)].tolist() == []


@pytest.fixture
def pinning(tmp_path):
    """Pin a set of one column, whose SD across the takes is 1."""

    def pinning(*values, revision=1, **others):
        frame = pd.DataFrame.from_dict({"x": values, **others}, "index", columns=list("abc"))
        return pin({"mine": frame}, {"mine": revision}, tmp_path)

    assert pinning(1.0, 2.0, 3.0) == []
    return pinning


@pytest.mark.parametrize("moved", [3.11, np.nan])
def test_a_large_move_demands_a_revision(pinning, tmp_path, moved):
    (refusal,) = pinning(1.0, 2.0, moved)
    assert "(x by " in refusal
    assert "revision to 2" in refusal
    assert stored.read("mine", 1, tmp_path)[1].loc["x"].tolist() == [1, 2, 3]
    assert pinning(1.0, 2.0, moved, revision=2) == []
    assert [path.name for path in tmp_path.iterdir()] == ["mine.2.csv"]


def test_small_moves_are_pinned_until_they_add_up(pinning, tmp_path):
    assert pinning(1.0, 2.0, 3.06) == []
    assert stored.read("mine", 1, tmp_path)[1].loc["x", "c"] == 3.06
    assert pinning(1.0, 2.0, 3.12) != []


def test_a_new_column_needs_no_revision(pinning, tmp_path):
    assert pinning(1.0, 2.0, 3.0, y=(4.0, 5.0, 6.0)) == []
    assert stored.read("mine", 1, tmp_path)[0].loc["y"].tolist() == [4, 5, 6]
