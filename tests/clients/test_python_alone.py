"""The Python client as its own distribution, in clean environments."""

import sys
import tomllib

import pytest

from tests.support.docs import ROOT, code
from tests.support.processes import COMMAND

UV = ROOT / ".tools/uv/bin/uv"
CLIENT = ROOT / "clients/python"
PROJECT = tomllib.loads((CLIENT / "pyproject.toml").read_text())["project"]


def test_its_version_is_the_servers():
    assert PROJECT["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


@pytest.mark.slow
@pytest.mark.parametrize("age", ["oldest", "newest"])
def test_it_passes_its_tests(cli, shell, program, served, age):
    def uv(*arguments):
        return cli.run(*arguments, program=program(UV), VIRTUAL_ENV=venv)

    def pins(requirements):
        return [floor.replace(">=", "==") for floor in requirements if age == "oldest"]

    venv = cli.folder / "venv"
    python = venv / "bin/python"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", CLIENT, *pins(PROJECT["dependencies"]))
    installed = {package["name"] for package in uv("pip", "list", "--format", "json").json()}
    assert installed - {"typing-extensions"} == {"ragmeter-client", "grpcio", "protobuf"}
    [sample] = code("clients/python/README.md", "python")
    assert (
        float(cli.run("-c", f"{sample}\nimport ragmeter.backend", program=python, **served.env).stdout) > 0.3
    )
    refusal = cli.spawn("-c", "import ragmeter; ragmeter.evaluate(str)", program=python)
    assert (refusal.popen.wait(), "only the light client is installed" in refusal.stderr) == (1, True)
    assert list(venv.glob("lib/*/site-packages/ragmeter/py.typed"))

    [install] = code("docs/clients.md", "sh", "Python", {"/path/to/ragmeter": ROOT})
    extras = pins(PROJECT["optional-dependencies"]["arrow"])
    shell(f"{UV} {install.strip()} {' '.join(extras)} pytest pytest-asyncio pytest-timeout", VIRTUAL_ENV=venv)
    # The servers that the tests start come from the full environment.
    (venv / "bin/ragmeter").symlink_to(COMMAND)
    tests = ROOT / "tests/clients/test_python.py"
    options = (
        "-qx",
        "-k",
        "not documented",
        "--timeout=120",
        "-W",
        "error::pytest.PytestUnraisableExceptionWarning",
        "-p",
        "no:cacheprovider",
        "--basetemp",
        cli.folder / "tmp",
    )
    run = cli.spawn("-m", "pytest", tests, *options, program=python)
    assert run.popen.wait() == 0, run.stdout
