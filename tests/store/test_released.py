"""Every later version must open these stores, whole. Never rewrite them: add one for each new schema.

Beside each store is what the API gave for it when it was made, with a key that it knows.
"""

import gzip
import json
from pathlib import Path

import pytest

from evaluation_server.store.migrations import HEAD
from ragmeter import Status, to_dict
from tests.support.backend import standard_reply
from tests.support.processes import eventually
from tests.support.service import pair_events

RELEASED = Path(__file__).with_name("released")
SCHEMAS = [f"{number:04}" for number in range(1, int(HEAD) + 1)]


def as_far_as_known(now, then):
    """`now` without the fields that were added since."""
    if isinstance(then, dict):
        return {name: as_far_as_known(now[name], value) for name, value in then.items()}
    if isinstance(then, list):
        return [as_far_as_known(*items) for items in zip(now, then, strict=True)]
    return now


def reranked_reply(request):
    reply = standard_reply(request)
    reply.rerank.CopyFrom(reply.search)
    return reply


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_released_store_opens_whole_and_its_tasks_go_on(cli, backend, schema):
    expected = json.loads(gzip.decompress((RELEASED / f"{schema}.json.gz").read_bytes()))
    cli.data_dir.mkdir()
    (cli.data_dir / "ragmeter.db").write_bytes(gzip.decompress((RELEASED / f"{schema}.db.gz").read_bytes()))
    cli.configure(backend.toml())
    client = cli.client(cli.serve(), api_key=expected["key"])

    results = list(client.evaluations())
    tasks = {result.task.name: client.handle(result.task.id) for result in results}
    found = [{"result": result, "pairs": list(tasks[result.task.name].pairs(True))} for result in results]
    for task in expected["tasks"]:
        # The server at once tries to delete the knowledge base that the crash left.
        del task["result"]["task"]["cleanup_error"]
    assert as_far_as_known(to_dict(found), expected["tasks"]) == expected["tasks"]
    assert as_far_as_known(to_dict(list(client.datasets())), expected["datasets"]) == expected["datasets"]
    assert len(pair_events(tasks["succeeded"].watch())) == 8
    eventually(lambda: backend.calls["DeleteKnowledgeBase"])

    backend.reply = reranked_reply
    for name in ("partial", "interrupted"):
        tasks[name].resume()
        resumed = tasks[name].wait()
        assert (resumed.task.status, resumed.metric) == (Status.SUCCEEDED, tasks["succeeded"].result().metric)
