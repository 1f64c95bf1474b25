import pytest

from tests.analysis.recorded import planted, score
from tests.support.processes import Ragmeter
from tests.support.service import running_service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One for all the tests that only score and compare."""
    with running_service(tmp_path_factory.mktemp("service") / "data") as client:
        yield client


@pytest.fixture(scope="session")
def command(service, tmp_path_factory):
    """`ragmeter`, as a client of that service."""
    ragmeter = Ragmeter(tmp_path_factory.mktemp("command"))
    ragmeter.env["RAGMETER_SERVER"] = service.address
    yield ragmeter
    ragmeter.close()


@pytest.fixture(scope="session")
def planted_ids(service):
    return [score(service, rows, name=name) for name, rows in zip(("old", "new"), planted(), strict=True)]
