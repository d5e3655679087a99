import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from fastvoice.cli.app import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is not part of the repository."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FASTVOICE_DATA", default))
    if not folder.is_dir():
        pytest.skip("no real recordings: set FASTVOICE_DATA to their folder")
    return folder


@pytest.fixture
def run(capfd):
    """Run a command in this process, and give its exit code, output and error output."""

    def command(*words):
        arguments = mock.patch.object(sys, "argv", ["fastvoice", *map(str, words)])
        with arguments, pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capfd.readouterr()

    return command
