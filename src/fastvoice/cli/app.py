"""The `fastvoice` command."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from fastvoice import __version__
from fastvoice.cli import commands


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"fastvoice {__version__}")
        raise typer.Exit


def build_app() -> typer.Typer:
    """Gather the commands. Their modules import the slow parts only when they run."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def fastvoice(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, help="Show the version.")
        ] = False,
    ) -> None:
        """Measure voices, and study Parkinson's disease from them. Not a medical device."""

    for module in pkgutil.iter_modules(commands.__path__):
        app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))
    return app


def main() -> None:
    """Run a command, reporting bad input in one line."""
    try:
        build_app()(prog_name="fastvoice")
    except (ValueError, OSError, ImportError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
