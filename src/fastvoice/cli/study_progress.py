"""The progress of a study: a bar for each pass over recordings, and one for the folds."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from fastvoice.corpus.run import Counts


class Steps:
    """Its methods are the `progress` arguments. Bars show only on a terminal."""

    def __init__(self) -> None:
        self._bar: Any = None

    def recordings(self, counts: "Counts") -> None:
        self._show("Measuring", counts.done, counts.total)

    def folds(self, done: int, total: int) -> None:
        self._show("Validating", done, total)

    def finish(self) -> None:
        if self._bar is not None:
            self._bar.render_finish()
        self._bar = None

    def _show(self, label: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            self._bar = typer.progressbar(length=total, label=label, show_pos=True, file=sys.stderr)
        self._bar.update(done - self._bar.pos)
        if done == total:
            self.finish()


@contextmanager
def showing_steps() -> Iterator[Steps]:
    """Show progress, and afterwards each warning as one line."""
    steps = Steps()
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield steps
        finally:
            steps.finish()
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                typer.echo(f"Warning: {message}", err=True)
