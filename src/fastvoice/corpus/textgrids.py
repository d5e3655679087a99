"""Praat TextGrids, as MAUS and the Montreal Forced Aligner write them."""

from collections.abc import Sequence
from pathlib import Path

from fastvoice.engine.spans import Span
from fastvoice.errors import unknown_name

# MAUS writes <p:> for a pause and <nib> for noise; aligners and people write the rest.
_PAUSE_LABELS = frozenset(
    ["", "<p:>", "<p>", "<nib>", "<eps>", "<sil>", "sil", "sp", "silent", "silence", "pause", "#"]
)


def read_tier(path: str, name: str) -> list[Span]:
    """Give the intervals of a tier that are not pauses."""
    from praatio import textgrid

    if not Path(path).is_file():
        raise ValueError(f"its TextGrid {Path(path).name} was not found")
    try:
        grid = textgrid.openTextgrid(path, False, "silence", "rename")
    except Exception as error:  # praatio lets through whatever its parsing raises.
        raise ValueError(
            f"{Path(path).name} cannot be read: save it from Praat as a text file ({error})"
        ) from error
    if name not in grid.tierNames:
        raise ValueError(f"{Path(path).name}: {unknown_name('tier', name, grid.tierNames)}")
    tier = grid.getTier(name)
    if not isinstance(tier, textgrid.IntervalTier):
        raise ValueError(f"{Path(path).name}: the tier {name!r} holds points, not intervals")
    return [
        Span(start, end, label)
        for start, end, label in tier.entries
        if label.strip().lower() not in _PAUSE_LABELS
    ]


def write_tiers(
    path: Path, tiers: dict[str, Sequence[tuple[float, float, str]]], end_s: float
) -> None:
    from praatio import textgrid

    grid = textgrid.Textgrid(0, end_s)
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, list(intervals), 0, end_s))  # type: ignore[arg-type]
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
