import os
import shutil
from contextlib import ExitStack

import pytest

# Tests start processes while gRPC threads run, and its fork handlers would stall on that.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.cluster"]


@pytest.fixture(scope="session")
def shared_data():
    from tests.support.public_data import PUBLIC_DATA

    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public datasets are absent; docs/measurements.md says where to get them")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def program():
    def find(name):
        return shutil.which(name) or pytest.skip(f"{name} is not on PATH")

    return find


@pytest.fixture
def cli(tmp_path_factory):
    from tests.support.processes import Ragmeter

    ragmeter = Ragmeter(tmp_path_factory.mktemp("ragmeter"))
    yield ragmeter
    ragmeter.close()


@pytest.fixture
def backend():
    from tests.support.backend import ScriptedBackend

    scripted = ScriptedBackend().start()
    yield scripted
    scripted.stop()


@pytest.fixture
def runner(request, cli):
    """Under `both_runners`, every server that `cli` starts is once a replica with a worker."""
    kind = getattr(request, "param", "local")
    if kind == "cluster":
        cli.env |= request.getfixturevalue("cluster_settings")
        cli.workers_per_server = 1
    return kind


@pytest.fixture
def start_service(tmp_path, backend, runner, cli):
    """Takes the text of a ragmeter.toml, by default one with `backend`, and gives a client."""
    from tests.support.service import running_service

    def start(toml=None):
        toml = backend.toml() if toml is None else toml
        if runner == "local":
            return stack.enter_context(running_service(tmp_path / "data", toml))
        cli.configure(toml)
        return cli.client(cli.serve())

    with ExitStack() as stack:
        yield start


@pytest.fixture
def client(start_service):
    return start_service()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))


def fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report
