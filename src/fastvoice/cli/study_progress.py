"""The progress of a study: a bar for each pass over recordings, and one for the folds."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from fastvoice.cli.progress import Bar

if TYPE_CHECKING:
    from fastvoice.corpus.counts import Counts


class Steps:
    """Its methods are the `progress` arguments. Bars show only on a terminal."""

    def __init__(self) -> None:
        self.bar = Bar()

    def recordings(self, counts: "Counts") -> None:
        self._show("Measuring", counts.done, counts.total or 0)

    def folds(self, done: int, total: int) -> None:
        self._show("Validating", done, total)

    def _show(self, label: str, done: int, total: int) -> None:
        self.bar.show(done, total, label)
        if done == total:
            self.bar.close()


@contextmanager
def showing_steps() -> Iterator[Steps]:
    """Show progress, and afterwards each warning as one line."""
    steps = Steps()
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield steps
        finally:
            steps.bar.close()
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                typer.echo(f"Warning: {message}", err=True)
