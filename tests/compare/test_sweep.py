import signal

import grpc
import pytest

from evaluation_server.cli.grid import parse_grid
from evaluation_server.domain.errors import InvalidInput
from tests.support.backend import failing, number_of, numbered_dataset
from tests.support.processes import eventually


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


def test_a_grid_takes_quoted_and_repeated_values():
    grid = parse_grid(['prompt="Be brief, be kind", Plain', "prompt=Plain", "temperature=0"])

    assert grid == [{"prompt": "Be brief, be kind", "temperature": 0}, {"prompt": "Plain", "temperature": 0}]


@pytest.mark.parametrize("flag", ["top_k=3", "top_k", "top_k=1,,2", "top_k=1,x", "colour=1,2", 'prompt="a,b'])
def test_a_bad_grid_is_refused(flag):
    with pytest.raises(InvalidInput):
        parse_grid([flag])
