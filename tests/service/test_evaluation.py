import math

import pytest

from ragmeter import Status
from ragmeter.backend.v1 import knowledge_base_pb2, session_pb2
from tests.support.backend import chunks, number_of, numbered_dataset, standard_reply
from tests.support.cluster import both_runners
from tests.support.processes import eventually
from tests.support.service import refusal, start_numbered

Reply = session_pb2.KnowledgeQAResponse


@both_runners
def test_a_task_builds_asks_scores_and_cleans_up(client, backend):
    result = start_numbered(client, 12).wait()

    assert (result.task.status, result.task.total, result.task.finished) == (Status.SUCCEEDED, 12, 12)
    assert result.metric.retrieval_metrics["mrr"] == pytest.approx((1 + 1 / 2 + 1 / 3 + 1 / 4) / 4)
    assert result.metric.generation_metrics["exact_match"] == 8 / 12
    assert result.metric.search_metrics == {}
    assert result.scored["ndcg10"] == result.scored["rougel"] == 12
    assert result.summary.latency.p50_ms <= result.summary.latency.p99_ms
    assert [method for method, *_ in backend.metadata if method != "KnowledgeQA"] == [
        "ListModels",
        "CreateKnowledgeBase",
        "CreateKnowledge",
        "DeleteKnowledge",
        "DeleteKnowledgeBase",
    ]
    assert backend.knowledge_bases == backend.knowledge == {}


def test_a_limit_asks_the_first_questions_over_the_whole_corpus(client, backend):
    ingested = []
    backend.before["KnowledgeQA"] = lambda request, _: ingested.append(
        len(backend.knowledge[request.knowledge_base_id])
    )

    task = start_numbered(client, 5000, limit=3)

    assert task.wait().task.total == 3
    assert [pair.question.id for pair in task.pairs()] == ["q0", "q1", "q2"]
    assert ingested == [5000] * 3


def test_default_models_come_from_the_model_service(client, backend):
    for model in (("small", "CHAT"), ("large", "CHAT", True), ("e1", "EMBEDDING"), ("e2", "EMBEDDING")):
        backend.list_model(*model)

    result = start_numbered(client, 1).wait()

    assert (result.task.chat_model_id, result.task.rerank_model_id) == ("large", "")
    assert backend.created[0].embedding_model_id == "e1"
    assert (backend.asked[0].chat_model_id, backend.asked[0].params.search_top_k) == ("large", 10)


def test_the_reranked_list_is_final_even_when_empty(client, backend):
    backend.list_model("reranker", "RERANK")
    backend.reply = lambda request: Reply(
        search=chunks("p3", "p0", "p1"), rerank=chunks(*["p0"][number_of(request) :])
    )

    result = start_numbered(client, 2, params={"top_k": 5}).wait()

    assert result.metric.retrieval_metrics["mrr"] == 0.5
    assert result.metric.search_metrics["mrr"] == pytest.approx((1 / 2 + 1 / 3) / 2)
    assert result.scored["mrr"] == result.scored["search.mrr"] == 2
    assert (result.params.search_top_k, result.params.rerank_top_k) == (30, 5)


def test_a_reranker_that_is_silently_skipped_fails_the_pair(client, backend):
    backend.list_model("reranker", "RERANK")

    assert "was to rerank with 'reranker'" in start_numbered(client, 2).wait().task.error
    assert start_numbered(client, 2, rerank_model_id="none").wait().task.status is Status.SUCCEEDED


def test_repeated_chunks_collapse_and_unknown_ones_keep_their_rank(client, backend):
    backend.reply = lambda _: Reply(search=chunks("p1", "p1", "stranger", "stranger", "p0", "p2"))

    task = start_numbered(client, 1, params={"top_k": 4})
    result = task.wait()

    assert next(task.pairs()).output.retrieved == ("p1", "?unmatched-2", "?unmatched-3", "p0")
    assert result.metric.retrieval_metrics["ndcg10"] == pytest.approx(1 / math.log2(5))
    assert (result.summary.chunks.total, result.summary.chunks.unmatched) == (6, 2)


def test_a_run_in_which_nothing_matched_says_so(client, backend):
    backend.reply = lambda _: Reply(search=chunks("stranger"))

    examples, unmatched = start_numbered(client, 3).wait().summary.warnings
    assert "one retrieved id is 'stranger', and one label is 'p0'" in examples
    assert "None of the 3 retrieved chunks matched" in unmatched


@both_runners
def test_leaving_out_a_list_or_an_answer_does_not_raise_the_mean(client, backend):
    backend.reply = lambda request: standard_reply(request) if number_of(request) == 4 else Reply()

    result = start_numbered(client, 8).wait()

    assert result.metric.retrieval_metrics["mrr"] == result.metric.generation_metrics["exact_match"] == 1 / 8
    assert result.scored["mrr"] == result.scored["exact_match"] == 8


def test_a_backend_that_never_answers_has_no_answer_metrics(client, backend):
    backend.reply = lambda _: Reply(search=chunks("p0"))

    result = start_numbered(client, 3).wait()

    assert result.metric.generation_metrics == {}
    assert "rougel" not in result.scored


def test_a_template_is_copied_and_left_alone(client, backend):
    template = knowledge_base_pb2.KnowledgeBase(
        id="prod", embedding_model_id="e9", chunk_size=300, settings={"a": "b"}
    )
    backend.knowledge_bases["prod"] = template
    backend.list_model("e1", "EMBEDDING")

    start_numbered(client, 1, knowledge_base_id="prod", params={"chunk_overlap": 20}).wait()

    copy = backend.created[0]
    assert (copy.embedding_model_id, copy.chunk_size, copy.chunk_overlap, copy.settings) == (
        "e9",
        300,
        20,
        {"a": "b"},
    )
    assert backend.knowledge_bases == {"prod": template}


def test_in_place_ingests_and_deletes_nothing(client, backend):
    backend.knowledge_bases["prod"] = knowledge_base_pb2.KnowledgeBase(id="prod")
    backend.knowledge["prod"] = ["p0"]

    result = start_numbered(client, 4, knowledge_base_id="prod", in_place=True).wait()

    assert result.task.status is Status.SUCCEEDED
    assert set(backend.calls) == {"ListModels", "GetKnowledgeBase", "KnowledgeQA"}


@both_runners
def test_an_ingestion_group_shares_a_knowledge_base_where_settings_allow(client, backend):
    release = backend.hold_questions()
    settings = ({"top_k": 3}, {"top_k": 5}, {"chunk_size": 100})
    tasks = [start_numbered(client, 4, params=params, ingestion_group="grid") for params in settings]
    release.set()

    assert [task.wait().task.status for task in tasks] == [Status.SUCCEEDED] * 3
    assert len(backend.created) == 2
    assert backend.knowledge_bases == {}


@pytest.mark.parametrize("bound", [1, 7, 64])
@both_runners
def test_the_bound_on_pairs_in_flight_is_reached_and_never_passed(client, backend, bound):
    release = backend.hold_questions()
    task = start_numbered(client, 200, concurrency=bound)
    eventually(lambda: backend.in_flight >= bound)
    release.set()

    assert task.wait().task.finished == 200
    assert backend.most_in_flight == bound


def test_scores_are_identical_at_concurrency_1_and_64(start_service):
    client = start_service("")
    serial, parallel = client.start(concurrency=1), client.start(concurrency=64)

    assert serial.wait().metric == parallel.wait().metric
    assert [pair.metric for pair in serial.pairs()] == [pair.metric for pair in parallel.pairs()]
    assert 0.5 < serial.result().metric.retrieval_metrics["ndcg10"] < 0.95


@pytest.mark.parametrize(
    ("request_fields", "code", "reason", "words"),
    [
        ({"dataset_id": "missing"}, "NOT_FOUND", "DATASET_NOT_FOUND", "'missing'"),
        ({"dataset_id": "/etc"}, "NOT_FOUND", "DATASET_NOT_FOUND", "'/etc'"),
        ({"backend": "127.0.0.1:9"}, "NOT_FOUND", "BACKEND_NOT_FOUND", "builtin, scripted"),
        ({"chat_model_id": "gpt"}, "NOT_FOUND", "MODEL_NOT_FOUND", "Choose from: small"),
        ({"rerank_model_id": "small"}, "NOT_FOUND", "MODEL_NOT_FOUND", "lists none"),
        ({"knowledge_base_id": "nope"}, "NOT_FOUND", "KNOWLEDGE_BASE_NOT_FOUND", "'nope'"),
        ({"metrics": ["ndgc10"]}, "INVALID_ARGUMENT", "UNKNOWN_METRIC", "ndcgK"),
        ({"limit": -1}, "INVALID_ARGUMENT", "INVALID_ARGUMENT", "limit is negative"),
        ({"params": {"top_k": 0}}, "INVALID_ARGUMENT", "INVALID_ARGUMENT", "at least 1"),
        ({"params": {"temperature": math.nan}}, "INVALID_ARGUMENT", "INVALID_ARGUMENT", "finite"),
        (
            {"params": {"chunk_size": 9, "chunk_overlap": 9}},
            "INVALID_ARGUMENT",
            "INVALID_ARGUMENT",
            "less than",
        ),
        ({"in_place": True}, "INVALID_ARGUMENT", "INVALID_ARGUMENT", "name one of its knowledge bases"),
        ({"concurrency": 257}, "RESOURCE_EXHAUSTED", "LIMIT_EXCEEDED", "limits.concurrency"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_created(
    client, backend, request_fields, code, reason, words
):
    backend.list_model("small", "CHAT")

    error = refusal(client.start, **request_fields)

    assert (error.code.name, error.reason) == (code, reason)
    assert words in str(error)
    assert [*client.evaluations(), *client.datasets(), *backend.created] == []


@both_runners
def test_a_request_id_gives_the_same_task_and_refuses_another_request(client, backend):
    dataset = client.upload(*numbered_dataset(3)).id
    first = client.start(dataset, request_id="nightly")
    first.wait()

    assert client.start(dataset, request_id="nightly").id == first.id
    assert refusal(client.start, dataset, limit=1, request_id="nightly").reason == "REQUEST_ID_REUSED"
    assert len(backend.asked) == 3


def test_a_finished_task_outlives_its_dataset_and_can_be_deleted(client, backend):
    release = backend.hold_questions()
    task = start_numbered(client, 3)
    dataset = task.result().task.dataset_id
    assert refusal(client.delete_dataset, dataset).reason == "DATASET_IN_USE"
    assert refusal(task.delete).reason == "WRONG_STATE"
    release.set()
    task.wait()

    client.delete_dataset(dataset)
    assert next(task.pairs(include_contexts=True)).output.contexts[0].text == "Fact 0 is about item 0."
    task.delete()
    assert refusal(task.result).reason == "TASK_NOT_FOUND"
