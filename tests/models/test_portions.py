from collections import Counter

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.models.portions import Portion

ROWS = st.lists(st.tuples(st.integers(0, 5), st.sampled_from("abc")), min_size=1, max_size=40)


@given(ROWS, st.integers(1, 3), st.integers(1, 3))
def test_every_row_is_dealt_and_every_portion_is_as_full_as_its_visit_allows(rows, tasks, takes):
    visit, task = (
        pd.factorize(np.array([v for v, _ in rows]))[0],
        np.array([t for _, t in rows], object),
    )
    dealt, portion = Portion(tasks, dict.fromkeys("abc", takes)).deal(visit, task)
    assert set(dealt) == set(range(len(rows)))
    for one in np.unique(portion):
        own = dealt[portion == one]
        (owner,) = set(visit[own])
        available, held = Counter(task[visit == owner]), Counter(task[own])
        assert len(set(own)) == len(own)
        assert len(held) == min(tasks, len(available))
        assert all(count == min(takes, available[name]) for name, count in held.items())


def test_a_portion_is_what_both_classes_have():
    patient, control = ["a", "a", "a", "b", "b", "c"], ["a", "a", "b"]
    task = np.array(patient * 5 + control * 5, object)
    visit = np.repeat(np.arange(10), [6] * 5 + [3] * 5)
    assert Portion.of(visit, task, visit // 5) == Portion(2, {"a": 2, "b": 1})
