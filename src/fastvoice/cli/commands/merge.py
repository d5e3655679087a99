from pathlib import Path
from typing import Annotated

import typer

from fastvoice.cli.options import Overwrite


def merge(
    parts: Annotated[
        list[Path], typer.Argument(metavar="PART...", help="The tables of `extract --shard`.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="TABLE", help="A .csv, .tsv or .parquet file.")
    ],
    overwrite: Overwrite = False,
) -> None:
    """Join the tables of all a job's shards into the table of an undivided run."""
    from fastvoice.corpus import merge

    rows = merge.merge(parts, output, overwrite=overwrite)
    typer.echo(f"{rows} row(s) from {len(parts)} part(s)", err=True)
