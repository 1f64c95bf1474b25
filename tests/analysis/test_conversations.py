"""Conversations and repeats: what is asked, and statistics that count each once."""

import json
from collections import Counter

import grpc
import numpy as np
import pytest

from evaluation_server.analysis.intervals import of_clusters
from ragmeter.backend.v1 import model_pb2, session_pb2
from tests.analysis.recorded import compared, row
from tests.analysis.simulation import conversation_rates
from tests.support.backend import chunks, failing, number_of
from tests.support.service import refusal, start_numbered

PEOPLE = [
    {"id": "einstein", "text": "Albert Einstein was a physicist. Einstein did die in 1955."},
    {"id": "bohr", "text": "Niels Bohr did die in 1962."},
]
TURNS = [
    {"id": "a1", "conversation": "a", "text": "Who was Albert Einstein?", "references": ["A physicist."]},
    {"id": "b1", "conversation": "b", "text": "Who was Niels Bohr?"},
    {"id": "a2", "conversation": "a", "text": "When did he die?", "relevant": {"einstein": 1}},
    {"id": "b2", "conversation": "b", "text": "When did he die?", "relevant": {"bohr": 1}},
]


@pytest.fixture
def talker(backend):
    backend.reply = lambda asked: session_pb2.KnowledgeQAResponse(search=chunks("bohr"), answer="1955")
    return backend


def test_a_follow_up_is_asked_with_the_reference_history(client, talker):
    talker.capabilities = model_pb2.Capabilities(ingest=True, answer=True, history=True)

    client.start(client.upload(TURNS, PEOPLE).id, concurrency=1).wait()

    assert [[(turn.role, turn.content) for turn in one.history] for one in talker.asked] == [
        [],
        [],
        [("user", "Who was Albert Einstein?"), ("assistant", "A physicist.")],
        [("user", "Who was Niels Bohr?")],
    ]


def test_a_system_without_history_is_refused_unless_only_first_turns_are_asked(client, talker):
    dataset = client.upload(TURNS, PEOPLE)

    assert refusal(client.start, dataset.id).reason == "HISTORY_NOT_SUPPORTED"
    assert not talker.asked
    task = client.start(dataset.id, first_turns_only=True).wait().task
    assert (task.status, task.total) == ("STATUS_SUCCEEDED", 2)
    assert sorted(one.question for one in talker.asked) == ["Who was Albert Einstein?", "Who was Niels Bohr?"]


def test_the_built_in_backend_finds_whom_a_follow_up_means(service):
    evaluation = service.start(service.upload(TURNS, PEOPLE).id, metrics=["hit1"]).wait()

    assert (evaluation.metric.retrieval_metrics, evaluation.scored) == ({"hit1": 1}, {"hit1": 2})


def test_an_endless_conversation_and_an_unknown_role_are_refused(service):
    endless = [{"id": str(n), "text": "And?", "references": ["So."], "conversation": "c"} for n in range(102)]
    odd = [{"id": "1", "text": "And?", "history": [{"role": "narrator", "content": "Once"}]}]

    assert "over 200 messages" in str(refusal(service.upload, endless))
    assert "'narrator'" in str(refusal(service.upload, odd))


def in_conversations(rows, length):
    for at, one in enumerate(rows):
        one["question"]["conversation"] = str(at // length)
    return rows


def test_losses_in_two_conversations_are_no_clear_change(service):
    def sides():
        return [row(n) for n in range(200)], [row(n, None if n < 20 else 1) for n in range(200)]

    assert compared(service, *sides()).verdict == "worse"
    assert compared(service, *(in_conversations(one, 10) for one in sides())).verdict == "no clear difference"


def test_a_loss_on_later_turns_has_its_slice(service):
    before, after = [row(n) for n in range(80)], [row(n, None if n % 2 else 1) for n in range(80)]

    found = compared(service, in_conversations(before, 2), in_conversations(after, 2))

    verdicts = {one.name: one.metrics["ndcg10"].verdict for one in found.slices}
    assert verdicts == {"turn=first": "identical", "turn=later": "worse"}


def test_the_clustered_error_is_that_of_statsmodels(service, shared_data):
    rated = json.loads((shared_data / "mtrag/reference_subset_with_human_evaluations.json").read_text())
    turns = [one for one in rated["evaluations"] if one["model_id"] == "gpt-4o"]
    scores = np.array([one["annotations"]["RougeL"]["system"]["value"] for one in turns])
    _, clusters = np.unique([one["task_id"].partition("<::>")[0] for one in turns], return_inverse=True)

    assert (len(scores), round(scores.mean(), 6)) == (159, 0.295319)
    assert round(of_clusters(scores, None).standard_error, 6) == 0.010445
    assert round(of_clusters(scores, clusters).standard_error, 6) == 0.017773


def test_a_task_with_conversations_has_the_clustered_error(service):
    rows = in_conversations([row(n, None if n < 10 else 1) for n in range(20)], 5)

    around = service.score(rows, metrics=["hit1"]).wait().summary.intervals["hit1"]

    # Four conversations whose means are 0, 0, 1 and 1.
    assert around.standard_error == pytest.approx(np.std([0, 0, 1, 1], ddof=1) / 2)


@pytest.mark.slow
def test_correlated_turns_and_repeats_give_one_false_alarm_in_twenty():
    rates = conversation_rates(conversations=30, repeats=3, trials=800)

    assert 0.03 <= rates["alarms"] <= 0.07
    assert rates["covered"] >= 0.93
    assert conversation_rates(30, 3, 100, clustered=False)["alarms"] > 0.15


@pytest.fixture
def moody(backend):
    """Finds the passage of question 0 only the first time, and never that of question 3."""
    asked = Counter()

    def reply(request):
        asked[number := number_of(request)] += 1
        is_found = number != 3 and (number or asked[0] == 1)
        return session_pb2.KnowledgeQAResponse(search=chunks(*[f"p{number}"] * bool(is_found)))

    backend.reply = reply
    return backend


def test_repeats_are_averaged_by_question_and_the_unstable_are_listed(client, moody):
    handle = start_numbered(client, 6, repeats=4, limit=4, metrics=["hit1"], concurrency=1)
    evaluation = handle.wait()

    assert [(pair.question.id, pair.repeat) for pair in handle.pairs()] == [
        (f"q{n}", repeat) for n in range(4) for repeat in range(4)
    ]
    assert evaluation.metric.retrieval_metrics["hit1"] == (0.25 + 1 + 1 + 0) / 4
    error = evaluation.summary.intervals["hit1"].standard_error
    assert error == pytest.approx(np.std([0.25, 1, 1, 0], ddof=1) / 2)
    [unstable] = evaluation.summary.unstable
    assert (unstable.id, unstable.stages) == ("q0", {"ok": 1, "not_found_by_search": 3})
    diagnosis = handle.diagnose()
    assert (diagnosis.unstable_ids, sorted(case.id for case in diagnosis.worst)) == (("q0",), ["q0", "q3"])
    assert "changes between repeats on 1 question" in client.report(handle.id, format="text")


def test_a_question_counts_once_however_many_repeats_failed_and_a_resume_asks_only_those(client, moody):
    moody.before["KnowledgeQA"] = failing(
        grpc.StatusCode.INVALID_ARGUMENT, 2, lambda one: number_of(one) == 3
    )
    handle = start_numbered(client, 4, repeats=3, metrics=["hit1"], concurrency=1)

    assert handle.wait().metric.retrieval_metrics["hit1"] == pytest.approx((1 / 3 + 1 + 1 + 0) / 4)
    handle.resume()
    assert (handle.wait().task.status, len(moody.asked)) == ("STATUS_SUCCEEDED", 14)
    assert [pair.repeat for pair in handle.pairs()] == [0, 1, 2] * 4


def test_repeats_do_not_make_a_small_change_clear_and_survive_an_export(service, tmp_path):
    def repeated(rows):
        return [one | {"repeat": repeat} for one in rows for repeat in range(10)]

    before = service.score(repeated([row(n) for n in range(20)]))
    after = service.score(repeated([row(n, None if n < 2 else 1) for n in range(20)]))
    summary, _ = after.wait().summary, before.wait()
    with (tmp_path / "after.jsonl").open("wb") as file:
        after.export(file)
    imported = service.import_export(tmp_path / "after.jsonl")

    [found] = service.compare(before.id, imported.id)

    assert (found.verdict, found.questions, found.metrics["mrr"].losses) == ("no clear difference", 20, 2)
    assert imported.result().summary.intervals == summary.intervals
