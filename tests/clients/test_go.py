"""The Go client and its examples, against real servers. Building them takes a while at first."""

import os
import signal

import pytest

from tests.support.docs import ROOT, code
from tests.support.processes import eventually, free_address

MODULE = ROOT / "clients/go"

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _needs_go(program):
    program("go")


def test_its_own_tests_pass_under_the_race_detector(shell):
    output = shell(f"go -C '{MODULE}' test -race -count=1 -v ./... | tee /dev/stderr").stdout
    assert "--- PASS: TestRestartInMidStream" in output
    assert "--- SKIP" not in output


def test_a_module_elsewhere_builds_by_the_docs(cli, shell, served):
    [source] = code("docs/clients.md", "go")
    (cli.folder / "main.go").write_text(source)
    commands = code("docs/clients.md", "sh", "Go", {"/path/to/ragmeter": ROOT})[0]
    assert shell(commands, **served.env).stdout == "q1 1\n"
    assert shell("gofmt -l .").stdout == ""
    refused = shell("go run .", status=1, **served.env | {"RAGMETER_API_KEY": "wrong"})
    assert "set RAGMETER_API_KEY" in refused.stderr


def test_the_server_evaluates_the_example_backend(cli, shell):
    address = free_address()
    serve, commands = code("docs/clients.md", "sh", "Examples", {"127.0.0.1:50052": address})
    # `go run` does not pass signals on, so its whole group is ended.
    backend = cli.spawn("-c", f"cd '{ROOT}' && {serve}", program="bash", start_new_session=True)
    try:
        eventually(lambda: "listening on" in backend.stderr, 240)
        shell(commands)
        assert [check["outcome"] for check in cli.json("backend", "check", address)["checks"]] == [
            "passed"
        ] * 11

        cli.configure(f'[backends.go]\naddress = "{address}"')
        server = cli.serve()
        example = f"go -C '{MODULE}' run ./examples/evaluate -backend go"
        lines = shell(example, RAGMETER_SERVER=server.address).stdout.splitlines()
    finally:
        os.killpg(backend.pid, signal.SIGKILL)

    latest, first = cli.client(server).evaluations()
    assert latest.metric == first.metric
    assert [line.split()[0] for line in lines[:60]] == [f"{n}/60" for n in range(1, 61)]
    printed = {name: float(value) for name, value in map(str.split, lines[60:])}
    means = latest.metric.retrieval_metrics | latest.metric.generation_metrics
    assert printed == pytest.approx(means, abs=5e-5)
    assert means["ndcg10"] > 0.4
