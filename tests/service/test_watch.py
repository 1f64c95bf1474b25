import math
from itertools import islice

import grpc
import pytest

from ragmeter import EventKind, Status
from ragmeter.v1 import evaluation_pb2, evaluation_pb2_grpc
from tests.support.cluster import both_runners
from tests.support.processes import eventually
from tests.support.service import pair_events, refusal, start_numbered


@both_runners
def test_early_late_and_reconnecting_watchers_get_every_pair_once(client, backend):
    release = backend.hold_questions(allowed=300)
    task = start_numbered(client, 1200)
    early = task.watch()
    before_break = list(islice(early, 100))
    release.set()
    after_break = list(task.watch(before_break[-1].sequence))

    for events in (before_break + after_break, before_break + list(early), list(task.watch())):
        assert sorted(event.pair.position for event in pair_events(events)) == list(range(1200))
        stored = [event.sequence for event in events if event.kind is not EventKind.HEARTBEAT]
        assert stored == list(range(1, len(stored) + 1))
        assert events[-1].progress.status is Status.SUCCEEDED
    assert list(task.watch(task.result().task.sequence)) == []


def test_each_pair_comes_with_the_means_up_to_it(client):
    task = start_numbered(client, 30)
    seen = []

    for event in pair_events(task.watch()):
        seen.append(event.pair.metric.retrieval_metrics["ndcg10"])
        assert event.metric.retrieval_metrics["ndcg10"] == pytest.approx(
            math.fsum(seen) / len(seen), abs=1e-15
        )
        assert event.scored["ndcg10"] == event.progress.finished == len(seen)
    assert event.metric == task.result().metric


def test_a_quiet_task_sends_heartbeats(client, backend):
    backend.hold_questions()
    task = start_numbered(client, 1)
    eventually(lambda: backend.asked)

    beat = next(event for event in task.watch() if event.kind is EventKind.HEARTBEAT)

    assert (beat.sequence, beat.progress.phase) == (task.result().task.sequence, "evaluating")


def test_a_sequence_from_the_future_is_refused(client):
    assert "after_sequence is 999" in str(refusal(list, start_numbered(client, 1).watch(999)))


def test_pages_cover_every_item_once_and_tokens_fit_one_listing(client):
    tasks = [start_numbered(client, 5) for _ in range(3)]
    for task in tasks:
        task.wait()
    with grpc.insecure_channel(client.address) as channel:
        stub = evaluation_pb2_grpc.EvaluationServiceStub(channel)
        first = stub.ListEvaluations(evaluation_pb2.ListEvaluationsRequest(page_size=2))
        last = stub.ListEvaluations(evaluation_pb2.ListEvaluationsRequest(page_token=first.next_page_token))

        def pairs(task, token=""):
            return stub.ListPairResults(
                evaluation_pb2.ListPairResultsRequest(task_id=task.id, page_size=3, page_token=token)
            )

        some = pairs(tasks[0])
        rest = pairs(tasks[0], some.next_page_token)
        for token in (some.next_page_token, first.next_page_token, "é?"):
            with pytest.raises(grpc.RpcError, match="not from this listing"):
                pairs(tasks[1], token)

    assert [one.task.id for one in (*first.evaluations, *last.evaluations)] == [
        task.id for task in tasks[::-1]
    ]
    assert [pair.position for pair in (*some.pairs, *rest.pairs)] == [0, 1, 2, 3, 4]
    assert last.next_page_token == rest.next_page_token == ""
