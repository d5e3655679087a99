"""What the user sees of a corpus while it is measured, and after. All goes to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from fastvoice.corpus.run import Counts


@contextmanager
def progress_bar(hidden: bool = False) -> Iterator[Callable[["Counts"], None]]:
    """Give a function to pass as `progress`. The bar shows only on a terminal."""
    bar: Any = None

    def show(counts: "Counts") -> None:
        nonlocal bar
        if hidden or not sys.stderr.isatty():
            return
        if bar is None:
            bar = typer.progressbar(length=counts.total, show_pos=True, file=sys.stderr)
        if counts.done - bar.pos > counts.total // 5000 or counts.done == counts.total:
            bar.update(counts.done - bar.pos)

    try:
        yield show
    finally:
        if bar is not None:
            bar.render_finish()


def report_counts(counts: "Counts", seconds: float) -> None:
    lines = [f"Failed: {path}: {cause}" for path, cause in counts.failures]
    if counts.failed > len(lines):
        lines.append(f"Failed: {counts.failed - len(lines)} more; see the status column")
    if counts.flags:
        lines.append("Flagged: " + ", ".join(f"{n} {flag}" for flag, n in counts.flags.items()))
    if counts.incomplete_rows:
        lines.append(f"Undefined values in {counts.incomplete_rows} row(s); see the message column")
    reused = f" ({counts.reused} from an earlier run)" if counts.reused else ""
    lines.append(
        f"{counts.done} recording(s){reused}: {counts.done - counts.failed} ok, "
        f"{counts.failed} failed; {counts.rows} row(s) in {seconds:.1f} s"
    )
    typer.echo("\n".join(lines), err=True)
