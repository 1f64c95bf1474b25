import os

import pytest

from tests.support.processes import COMMAND


@pytest.fixture
def shell(cli, program):
    program("jq")
    path = f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"
    return lambda script: cli.run("-euo", "pipefail", "-c", script, program="bash", PATH=path).stdout
