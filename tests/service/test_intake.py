import sqlite3
import threading
from contextlib import closing

import grpc
import pytest

from ragmeter import Status
from ragmeter.v1 import dataset_pb2, dataset_pb2_grpc
from tests.support.backend import failing, number_of, numbered_dataset
from tests.support.cluster import both_runners
from tests.support.processes import eventually
from tests.support.service import refusal, start_numbered


def rows_in(data_dir):
    with closing(sqlite3.connect(data_dir / "ragmeter.db")) as db:
        tables = ("datasets", "passages", "questions", "tasks", "pairs", "context_texts", "state_events")
        return sum(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables)


def recorded(identifier, relevant="a", **output):
    return {
        "question": {"id": identifier, "references": ["Oslo"], "relevant": {relevant: 1}},
        "output": output,
    }


def test_a_dataset_is_identified_by_its_content(client, tmp_path):
    questions, passages = numbered_dataset(10)
    first = client.upload(questions, passages, name="first")
    stored = rows_in(tmp_path / "data")

    assert client.upload(questions, passages[::-1], name="again") == first
    assert rows_in(tmp_path / "data") == stored
    assert (first.questions, first.passages, first.answered, first.judged) == (10, 10, 10, 10)
    assert client.upload(questions[1:], passages).id != first.id


@pytest.mark.parametrize(
    ("questions", "passages", "words"),
    [
        ([{"id": "q", "text": "?", "relevant": {"x": 1}}], [{"id": "p", "text": "t"}], "names passage 'x'"),
        (
            [{"id": "q", "text": "?"}],
            [{"id": "p", "text": "a"}, {"id": "p", "text": "b"}],
            "'p' occurs twice",
        ),
        ([{"id": "q", "text": " "}], [], "has no text"),
        ([{"text": "?"}], [], "has no id"),
        ([], [{"id": "p", "text": "t"}], "no questions"),
    ],
)
def test_a_bad_upload_is_refused_and_leaves_nothing(client, tmp_path, questions, passages, words):
    assert words in str(refusal(client.upload, questions, passages))
    assert rows_in(tmp_path / "data") == 0


def test_an_upload_that_breaks_off_is_not_taken_for_a_whole_one(client, tmp_path):
    questions, passages = numbered_dataset(4)
    over = threading.Event()

    def requests():
        yield dataset_pb2.UploadDatasetRequest(questions=questions, passages=passages)
        over.wait()

    with grpc.insecure_channel(client.address) as channel:
        call = dataset_pb2_grpc.DatasetServiceStub(channel).UploadDataset.future(requests())
        eventually(lambda: rows_in(tmp_path / "data") == 9)
        call.cancel()
    over.set()

    eventually(lambda: rows_in(tmp_path / "data") == 0, seconds=10)


def test_an_upload_cut_off_by_a_crash_is_removed_at_the_next_start(cli):
    server = cli.serve()
    questions, _ = numbered_dataset(1)

    def passages():
        yield from ({"id": f"p{n}", "text": "x" * 600_000} for n in range(3))
        eventually(lambda: rows_in(cli.data_dir) > 1)
        server.kill()

    refusal(cli.client(server).upload, questions, passages())
    cli.serve()

    eventually(lambda: rows_in(cli.data_dir) == 0)


def test_an_error_in_the_callers_iterator_reaches_the_caller_and_stores_nothing(client, tmp_path):
    def outputs():
        yield from (recorded(str(n), answer="x" * 600_000) for n in range(3))
        eventually(lambda: rows_in(tmp_path / "data") > 1)
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        client.score(outputs())
    eventually(lambda: rows_in(tmp_path / "data") == 0, seconds=10)


def test_recorded_outputs_tell_empty_from_absent(client):
    outputs = [
        recorded("1", answer="oslo.", retrieved=["a"]),
        recorded("2", answer="", retrieved=[]),
        recorded("3"),
    ]

    result = client.score(outputs, metrics=["mrr", "exact_match"]).wait()

    assert (result.task.status, result.task.finished) == (Status.SUCCEEDED, 3)
    assert (result.metric.retrieval_metrics, result.metric.generation_metrics) == (
        {"mrr": 0.5},
        {"exact_match": 0.5},
    )
    assert result.scored == {"mrr": 2, "exact_match": 2}


def test_the_signature_of_outputs_follows_their_ground_truth_alone(client):
    def dataset_hash(*outputs):
        return client.score(outputs).result().signature.dataset

    original = dataset_hash(recorded("1", answer="a"), recorded("2"))

    assert dataset_hash(recorded("2", answer="b"), recorded("1")) == original
    assert dataset_hash(recorded("1", relevant="b"), recorded("2")) != original


def test_scoring_is_idempotent_and_a_refusal_stores_nothing(client, tmp_path):
    assert "occurs twice" in str(refusal(client.score, [recorded("1"), recorded("1")]))
    assert "no outputs" in str(refusal(client.score, []))
    assert rows_in(tmp_path / "data") == 0

    first = client.score([recorded("1")], request_id="once")
    first.wait()
    stored = rows_in(tmp_path / "data")
    assert client.score([recorded("1")], request_id="once").id == first.id
    assert refusal(client.score, [recorded("2")], request_id="once").reason == "REQUEST_ID_REUSED"
    assert rows_in(tmp_path / "data") == stored


def test_many_outputs_are_scored_in_worker_processes_to_the_same_values(client):
    outputs = [recorded(str(n), answer="Oslo" if n % 4 else "Bergen") for n in range(6000)]

    assert client.score(outputs, metrics=["rouge1"]).wait().metric.generation_metrics == {"rouge1": 0.75}


@both_runners
def test_a_rescore_asks_nothing_and_keeps_a_failed_pair_failed(client, backend):
    backend.before["KnowledgeQA"] = failing(
        grpc.StatusCode.INTERNAL, when=lambda request: number_of(request) == 0
    )
    source = start_numbered(client, 9)
    before = source.wait()

    rescored = source.rescore(["hit1", "mrr"]).wait()

    assert rescored.metric.retrieval_metrics == {"hit1": 2 / 8, "mrr": before.metric.retrieval_metrics["mrr"]}
    assert (rescored.task.status, rescored.task.failed) == (Status.PARTIAL, 1)
    assert rescored.signature.dataset == before.signature.dataset
    assert (len(backend.asked), source.result()) == (9, before)


def test_a_metric_that_refuses_a_huge_text_fails_alone(client):
    text = "word " * 40_000
    outputs = [{"question": {"id": "1", "references": [text]}, "output": {"answer": text}}]

    result = client.score(outputs, metrics=["rouge1", "rougelsum"]).wait()

    assert (result.task.status, result.metric.generation_metrics) == (Status.PARTIAL, {"rouge1": 1.0})
    assert result.summary.metric_failures == {"rougelsum": 1}
