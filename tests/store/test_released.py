"""Every later version must open these stores, whole. Never rewrite them: add one for each new schema.

Beside each store is what the API gave for it when it was made, with a key that it knows.
"""

import gzip
import json
from pathlib import Path
from statistics import fmean

import pytest

from evaluation_server.matching.tokens import TOKENIZER_VERSION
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
        # Intervals are not stored but computed, and were so with a series for Student's t.
        for interval in task["result"]["summary"]["intervals"].values():
            interval.update({end: pytest.approx(value, abs=1e-4) for end, value in interval.items()})
    assert as_far_as_known(to_dict(found), expected["tasks"]) == expected["tasks"]
    assert as_far_as_known(to_dict(list(client.datasets())), expected["datasets"]) == expected["datasets"]
    assert len(pair_events(tasks["succeeded"].watch())) == 8
    eventually(lambda: backend.calls["DeleteKnowledgeBase"])

    backend.reply = reranked_reply
    for name in ("partial", "interrupted"):
        tasks[name].resume()
        resumed = tasks[name].wait()
        assert (resumed.task.status, resumed.metric) == (Status.SUCCEEDED, tasks["succeeded"].result().metric)
        assert resumed.signature.tokenizer == TOKENIZER_VERSION

    [found] = client.compare(tasks["succeeded"].id, tasks["partial"].id)
    assert (found.verdict, found.lead_metrics) == ("identical", ("ndcg10", "answer_match"))


def test_a_released_export_keeps_its_scores_and_is_compared_under_the_present_signature(cli):
    export = RELEASED / "export.jsonl"
    rows = [json.loads(line) for line in export.read_text("utf-8").splitlines()]
    client = cli.client(cli.serve())
    # Its answers have citation marks, which the released tokenizer counted.
    now = client.score_file(export).wait().task.id

    imported = client.import_export(export)
    assert [to_dict(pair.metric) for pair in imported.pairs()] == [row["metric"] for row in rows]
    imported.delete()
    [found] = client.compare(export, now)
    assert (found.verdict, found.metrics["rougel"].baseline) == (
        "identical",
        found.metrics["rougel"].candidate,
    )
    assert found.metrics["rougel"].baseline > fmean(
        row["metric"]["generation_metrics"]["rougel"] for row in rows
    )
    [check] = client.handle(now).gate(baseline=export, max_drops={"answer_match": 0}).checks
    assert (check.result, "scored again" in check.message) == ("passed", True)
    assert "scored again" in client.report(export, now)
    assert [one.task.id for one in client.evaluations()] == [now]


def test_a_released_dataset_in_five_files_keeps_its_id(cli):
    assert cli.json("dataset", "check", RELEASED / "dataset")["id"] == "ds-6fb7e97fb0ab6e8e"
