import sys
from unittest import mock

import pytest

from fastvoice.cli.app import main


@pytest.fixture
def run(capfd):
    """Run a command in this process, and give its exit code, output and error output."""

    def command(*words):
        arguments = mock.patch.object(sys, "argv", ["fastvoice", *map(str, words)])
        with arguments, pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capfd.readouterr()

    return command
