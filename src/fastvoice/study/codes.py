"""Numbers such as -99, which stand for "no value" and must never be fitted."""

import re

import numpy as np

from fastvoice.models.rows import Floats

_CODE = re.compile(r"-?(9+[6-9]|8{2,}|7{2,}|6{3,})|-[1789]")
_FEWEST_OTHERS = 2  # Distinct values, against which one stands out.


def looks_like_code(value: float) -> bool:
    return value == round(value) and bool(_CODE.fullmatch(f"{value:.0f}"))


def find_code(values: Floats, *, is_score: bool = False) -> float | None:
    """Give a value that looks like a code and stands apart from the others, if there is one.

    Scores are typed by hand and have no long tails, so among them 9 may be a code, and so may any
    whole number that is very far out.
    """
    distinct = np.unique(values[np.isfinite(values)])
    whole = distinct[distinct == distinct.round()]
    ends = {*whole[:3], *whole[-3:]}
    codes = [v for v in ends if looks_like_code(v) or (is_score and v == 9)]
    rest = np.setdiff1d(distinct, codes)
    if len(rest) < _FEWEST_OTHERS:
        return None
    for code in sorted(codes, key=abs, reverse=True):
        if _gap(code, rest) > np.ptp(rest) / 2 or code < 0 <= rest[0]:
            return float(code)
    if is_score and len(rest) > _FEWEST_OTHERS:
        for value, others in (rest[0], rest[1:]), (rest[-1], rest[:-1]):
            if value in ends and _gap(value, others) > 4 * np.ptp(others):
                return float(value)
    return None


def _gap(value: float, others: Floats) -> float:
    return max(others[0] - value, value - others[-1])
