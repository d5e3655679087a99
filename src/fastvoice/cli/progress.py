"""What the user sees of a corpus while it is measured, and after. All goes to standard error."""

import sys
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from fastvoice.corpus.counts import Counts


class Bar:
    """A progress bar that appears at its first step, and only on a terminal."""

    def __init__(self) -> None:
        self._bar: Any = None

    def show(self, done: int, total: int, label: str | None = None) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            self._bar = typer.progressbar(length=total, label=label, show_pos=True, file=sys.stderr)
        if done - self._bar.pos > total // 5000 or done == total:
            self._bar.update(done - self._bar.pos)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.render_finish()
        self._bar = None


def report_counts(counts: "Counts", seconds: float) -> None:
    lines = [f"Failed: {path}: {cause}" for path, cause in counts.failures]
    if counts.failed > len(lines):
        lines.append(f"Failed: {counts.failed - len(lines)} more; see the status column")
    if counts.flags:
        lines.append("Flagged: " + ", ".join(f"{n} {flag}" for flag, n in counts.flags.items()))
    if counts.incomplete_rows:
        lines.append(f"Undefined values in {counts.incomplete_rows} row(s); see the message column")
    lines += (f"Warning: {caution}" for caution in counts.cautions())
    reused = f" ({counts.reused} from an earlier run)" if counts.reused else ""
    lines.append(
        f"{counts.done} recording(s){reused}: {counts.done - counts.failed} ok, "
        f"{counts.failed} failed; {counts.rows} row(s) in {seconds:.1f} s"
    )
    typer.echo("\n".join(lines), err=True)
