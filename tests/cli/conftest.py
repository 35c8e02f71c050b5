import shlex
from collections import namedtuple

import pytest

from hierviz.cli.main import main

Result = namedtuple("Result", "status out err")


@pytest.fixture
def command(capsys):
    """Runs what follows `hierviz` on a command line, in this process."""
    return lambda line: Result(main(shlex.split(line)), *capsys.readouterr())
