"""Compare fastvoice with each installed peer: `python -m bench [FOLDER] -o DIR`."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from matplotlib.figure import Figure

from bench import clips, machine
from bench.comparison import compare
from bench.jobs import JOBS, OURS
from bench.tables import markdown
from fastvoice.errors import unknown_name

COMPARED = [name for name, job in JOBS.items() if len(job.tools) > 1]


def chart(speed, agreement):
    figure = Figure((16, 1.5 + 0.28 * max(len(speed), len(agreement))), layout="constrained")
    time, memory, ranks = figure.subplots(1, 3)
    colours = ["#0072b2" if tool == OURS else "#9aa3ad" for tool in speed.tool]
    labels = speed.job + ": " + speed.tool
    bars = time.barh(labels, speed["ms per s"], color=colours, log=True)
    time.bar_label(bars, [f" {ratio:.3g}x" * (ratio != 1) for ratio in speed["times ours"]])
    time.set_xlabel("CPU ms per second of audio")
    memory.barh(labels, speed["peak MB"], color=colours)
    memory.set(xlabel="peak memory, libraries included (MB)", yticklabels=[])
    if len(agreement):
        pairs = agreement.drop_duplicates(["peer", "measure"])
        ranks.barh(pairs.measure + ": " + pairs.peer, pairs.Spearman, color="#009e73")
    ranks.set_xlabel("Spearman with fastvoice, across files")
    for axes in figure.axes:
        axes.margins(x=0.15, y=0.01)
        axes.invert_yaxis()
    return figure


def main(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, file_okay=False, help="Recordings; else, simulated voices."),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("comparison"),
    files: Annotated[int, typer.Option(min=1, help="How many, from across the folder.")] = 24,
    seconds: Annotated[float, typer.Option(min=1, help="The most to take of each.")] = 20,
    job: Annotated[list[str] | None, typer.Option(help=f"Only: {', '.join(COMPARED)}.")] = None,
):
    """Write tables and a plot of speed, peak memory and agreement."""
    for name in job or ():
        if name not in COMPARED:
            raise typer.BadParameter(str(unknown_name("job", name, COMPARED)))
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            chosen = (
                clips.from_folder(folder, Path(scratch), files, seconds)
                if folder
                else clips.simulated(Path(scratch), files)
            )
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None
        speed, agreement, missing = compare(job or COMPARED, chosen)
    kind = "recordings" if folder else "simulated recordings"
    audio = f"{len(chosen)} {kind}, {sum(clip.seconds for clip in chosen):.0f} s in all"
    hardware = machine.describe()
    sections = [
        "# fastvoice beside its peers",
        f"{audio}, as mono 16-bit WAV. CPU time of one core, warm, the best of several rounds.",
        ", ".join(f"{name} {value}" for name, value in hardware.items() if value) + ".",
        *(f"**{name} is missing**: {reason}" for name, reason in missing.items()),
        "## Speed and memory",
        "Memory is what a tool, with the libraries that it loads, adds to a fresh process's peak.",
        markdown(speed),
        *(("## Agreement", markdown(agreement)) if len(agreement) else ()),
    ]
    print(text := "\n\n".join(sections))
    (output / "report.md").write_text(f"{text}\n\n![](comparison.png)\n", encoding="utf-8")
    run = {"audio": audio, "machine": hardware, "missing": missing}
    (output / "run.json").write_text(json.dumps(run, indent=1))
    speed.to_csv(output / "speed.csv", index=False)
    agreement.to_csv(output / "agreement.csv", index=False)
    chart(speed, agreement).savefig(output / "comparison.png", dpi=110)


if __name__ == "__main__":
    typer.run(main)
