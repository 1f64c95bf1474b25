import signal
from itertools import pairwise

import grpc
import pytest

from evaluation_server.cli.evaluating import parse_vary
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.sweep import Variation
from evaluation_server.tasks.sweeps import grid_of
from ragmeter import Status
from tests.support.backend import failing, number_of, numbered_dataset
from tests.support.processes import eventually
from tests.support.service import refusal


def parse_grid(flags):
    return grid_of([Variation(name, tuple(values)) for name, values in parse_vary(flags).items()])


@pytest.fixture
def sweep(client, command):
    return "sweep", client.upload(*numbered_dataset(40)).id, "--server", client.address


def test_a_sweep_shares_ingestions_and_ranks_its_settings(command, sweep, backend):
    backend.list_model("small", "CHAT")
    grid = ("--vary", "top_k=1,4,2", "--vary", "chunk-size=100,200", "--vary", "chat_model=small")

    found = command.json(*sweep, *grid, "--by", "Recall")

    assert [(entry["setting"]["top_k"], entry["score"]) for entry in found["ranking"][::2]] == [
        (4, 1),
        (2, 0.5),
        (1, 0.25),
    ]
    assert [one["verdict"] for one in found["comparisons"]] == ["identical", *["better"] * 4]
    assert (backend.calls["CreateKnowledge"], len(backend.asked), backend.knowledge_bases) == (2, 240, {})


def test_a_setting_does_not_win_by_failing_on_the_hard_questions(command, sweep, backend):
    backend.before["KnowledgeQA"] = failing(
        grpc.StatusCode.INVALID_ARGUMENT,
        when=lambda asked: asked.params.seed == 2 and number_of(asked) % 4 == 3,
    )

    lines = command.run(*sweep, "--vary", "seed=2,1", "--by", "mrr", status=1).stdout.splitlines()

    assert [line.split()[:2] for line in lines[4:6]] == [["1", "seed=1"], ["2", "seed=2"]]


def test_a_bad_setting_is_refused_before_any_task_starts(command, sweep, client):
    refused = command.run(*sweep, "--vary", "chunk_size=100,0", status=2)

    assert ("chunk_size" in refused.stderr, list(client.evaluations())) == (True, [])


def test_ctrl_c_cancels_every_task_and_cleans_up(command, sweep, backend, client):
    backend.hold_questions()
    process = command.spawn(*sweep, "--vary", "top_k=1,2,3")
    eventually(lambda: "evaluating" in process.stderr)

    process.send(signal.SIGINT).finish(1)

    assert [one.task.status.name for one in client.evaluations()] == ["CANCELLED"] * 3
    eventually(lambda: not backend.knowledge_bases)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL])
def test_a_sweep_outlives_its_terminal(command, sweep, backend, client, number):
    release = backend.hold_questions()
    process = command.spawn(*sweep, "--vary", "top_k=1,2,4", "--by", "recall")
    eventually(lambda: "evaluating" in process.stderr)
    assert sorted(one.task.status.name for one in client.evaluations()) == ["PENDING", "PENDING", "RUNNING"]

    process.send(number).finish(-number)
    release.set()

    [sweep_id] = {one.task.sweep_id for one in client.evaluations()}
    assert client.sweep_handle(sweep_id).wait().status is Status.SUCCEEDED
    shown = command.json("show", sweep_id, "--server", client.address)
    assert [entry["setting"] for entry in shown["ranking"]] == [{"top_k": k} for k in (4, 2, 1)]


def test_tasks_on_other_indexes_wait_their_turn_and_a_repeated_request_starts_nothing(client, backend):
    dataset = client.upload(*numbered_dataset(20)).id
    first, again = (
        client.sweep(dataset, vary={"chunk_size": [100, 200, 300]}, request_id="one") for _ in "12"
    )

    tasks = sorted(
        (entry.evaluation.task for entry in first.wait().ranking), key=lambda task: task.started_at
    )

    assert (first.id, len(list(client.evaluations()))) == (again.id, 3)
    assert all(earlier.finished_at <= later.started_at for earlier, later in pairwise(tasks))
    assert (
        refusal(client.sweep, dataset, vary={"seed": [1, 2]}, request_id="one").reason == "REQUEST_ID_REUSED"
    )
    assert "Ranked by" in client.report(sweep_id=first.id, format="markdown")


def test_a_grid_takes_quoted_and_repeated_values():
    grid = parse_grid(['prompt="Be brief, be kind", Plain', "prompt=Plain", "temperature=0"])

    assert grid == [{"prompt": "Be brief, be kind", "temperature": 0}, {"prompt": "Plain", "temperature": 0}]


@pytest.mark.parametrize("flag", ["top_k=3", "top_k", "top_k=1,,2", "top_k=1,x", "colour=1,2", 'prompt="a,b'])
def test_a_bad_grid_is_refused(flag):
    with pytest.raises(InvalidInput):
        parse_grid([flag])
