import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.backend import ScriptedBackend
from tests.support.processes import Ragmeter


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A real server with a key, whose default backend is the built-in one, shared by a module."""
    backend = ScriptedBackend().start()
    with closing(Ragmeter(tmp_path_factory.mktemp("served"))) as cli:
        cli.configure('default_backend = "builtin"\n' + backend.toml())
        key = cli.run("keys", "create", "team").stdout.strip()
        server = cli.serve()
        server.key, server.backend = key, backend
        server.env = {"RAGMETER_SERVER": server.address, "RAGMETER_API_KEY": key}
        yield server
    backend.stop()


@pytest.fixture
def shell(cli):
    """Runs a script in the test's folder, with this environment's commands on PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return lambda script, **options: cli.run(
        "-euo", "pipefail", "-c", script, program="bash", **{"PATH": path, **options}
    )
