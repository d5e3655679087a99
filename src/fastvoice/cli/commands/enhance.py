from pathlib import Path
from typing import Annotated

import typer


def enhance(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="An audio file, or - for a pipe.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .wav or .w64 file (32-bit float), or a .flac file (24-bit).",
        ),
    ],
    noise: Annotated[
        str,
        typer.Option(
            metavar="RULE", help="Where to look for noise: the quietest frames, or the first."
        ),
    ] = "quietest",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that holds anything else.")
    ] = False,
) -> None:
    """Remove steady background noise from a recording with logMMSE."""
    from fastvoice.engine.enhancement import enhance_file

    for caution in enhance_file(source, output, noise=noise, overwrite=overwrite):
        typer.echo(f"Warning: {caution}", err=True)
