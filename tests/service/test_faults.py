import random
import threading
import time

import pytest
from google.protobuf import any_pb2, duration_pb2
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode

from evaluation_server import datasets
from ragmeter import Status
from tests.support.backend import ScriptedBackend, failing, number_of, standard_reply
from tests.support.cluster import both_runners
from tests.support.processes import eventually
from tests.support.service import pair_events, refusal, start_numbered

TRANSIENT = [StatusCode.UNAVAILABLE, StatusCode.RESOURCE_EXHAUSTED, StatusCode.DEADLINE_EXCEEDED]


@both_runners
def test_a_task_succeeds_through_20_percent_transient_errors(client, backend):
    undisturbed = start_numbered(client, 300).wait()
    chance = random.Random(1)

    def flaky(_, context):
        if chance.random() < 0.2:
            context.abort(chance.choice(TRANSIENT), "try again")

    backend.before["*"] = flaky
    result = start_numbered(client, 300).wait()

    assert (result.task.status, result.metric) == (Status.SUCCEEDED, undisturbed.metric)
    assert len(backend.asked) > 640
    eventually(lambda: not backend.knowledge_bases)


def test_a_create_or_ingest_whose_reply_is_lost_duplicates_nothing(client, backend):
    for method in ("CreateKnowledgeBase", "CreateKnowledge", "DeleteKnowledgeBase"):
        backend.after[method] = failing(StatusCode.UNAVAILABLE, times=1)
    held = []
    backend.before["KnowledgeQA"] = lambda request, _: held.append(
        backend.knowledge[request.knowledge_base_id]
    )

    result = start_numbered(client, 4).wait()

    assert (result.task.status, result.task.cleanup_error) == (Status.SUCCEEDED, "")
    assert (len(backend.created), held[0]) == (1, ["p0", "p1", "p2", "p3"])


def retry_info():
    detail = any_pb2.Any()
    detail.Pack(error_details_pb2.RetryInfo(retry_delay=duration_pb2.Duration(nanos=600_000_000)))
    return "grpc-status-details-bin", status_pb2.Status(code=8, details=[detail]).SerializeToString()


@pytest.mark.parametrize("trailer", [("grpc-retry-pushback-ms", "600"), retry_info()])
def test_the_backends_retry_delay_is_honoured(client, backend, trailer):
    moments = []

    def limit_once(_, context):
        moments.append(time.monotonic())
        if len(moments) == 1:
            context.set_trailing_metadata([trailer])
            context.abort(StatusCode.RESOURCE_EXHAUSTED, "slow down")

    backend.before["KnowledgeQA"] = limit_once

    assert start_numbered(client, 1).wait().task.status is Status.SUCCEEDED
    assert moments[1] - moments[0] >= 0.6


def test_every_call_has_a_deadline_and_a_hung_one_is_retried(start_service, backend):
    deadlines = []
    backend.before["*"] = lambda _, context: deadlines.append(context.time_remaining())
    backend.before["KnowledgeQA"] = lambda *_: time.sleep(2.5) if len(backend.asked) == 1 else None

    result = start_numbered(start_service(backend.toml("timeout = 2\ningest_timeout = 60")), 1).wait()

    assert (result.task.status, len(backend.asked)) == (Status.SUCCEEDED, 2)
    assert max(deadlines) < 62


@both_runners
def test_failed_pairs_are_stored_and_a_resume_asks_only_those(client, backend):
    undisturbed = start_numbered(client, 20).wait()
    backend.asked.clear()
    backend.before["KnowledgeQA"] = failing(
        StatusCode.INTERNAL, when=lambda request: number_of(request) % 10 == 3
    )

    task = start_numbered(client, 20)
    partial = task.wait()

    assert (partial.task.status, partial.task.failed, partial.scored["mrr"]) == (Status.PARTIAL, 2, 18)
    assert "2 of 20 pairs" in partial.task.error
    failed = [pair for pair in task.pairs() if pair.error]
    assert [pair.question.id for pair in failed] == ["q3", "q13"]
    assert "INTERNAL: scripted failure" in failed[0].error
    assert len(backend.asked) == 20

    backend.before.clear()
    task.resume()
    resumed = task.wait()

    assert sorted(map(number_of, backend.asked[20:])) == [3, 13]
    assert (resumed.task.status, resumed.task.error) == (Status.SUCCEEDED, "")
    assert (resumed.metric, resumed.scored) == (undisturbed.metric, undisturbed.scored)
    assert len(pair_events(task.watch())) == 20
    assert backend.knowledge_bases == {}
    assert refusal(task.resume).reason == "WRONG_STATE"


@both_runners
def test_a_backend_that_goes_down_stops_the_task_and_is_cleaned_up_when_it_returns(client, backend):
    backend.hold_questions(allowed=30)
    task = start_numbered(client, 2000)
    eventually(lambda: task.result().task.finished == 30)
    backend.stop()

    stopped = task.wait().task

    assert stopped.status is Status.FAILED
    assert "The backend is down" in stopped.error
    assert stopped.finished < 150
    assert backend.created[0].id in stopped.cleanup_error
    backend.start()
    eventually(lambda: not task.result().task.cleanup_error)
    assert backend.knowledge_bases == backend.knowledge == {}


def test_questions_that_always_time_out_are_not_taken_for_an_outage(client, backend):
    backend.before["KnowledgeQA"] = failing(
        StatusCode.UNAVAILABLE, when=lambda request: number_of(request) % 4 == 1
    )

    task = start_numbered(client, 160).wait().task

    assert (task.status, task.finished, task.failed) == (Status.PARTIAL, 160, 40)


def test_a_backend_that_is_down_from_the_start_is_named(start_service, backend):
    backend.stop()
    client = start_service(backend.toml("attempts = 2"))

    error = refusal(client.start)

    assert (error.reason, backend.address in str(error)) == ("UNAVAILABLE", True)


@pytest.mark.parametrize("method", ["CreateKnowledgeBase", "CreateKnowledge"])
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_failure_while_building_is_not_retried_and_is_cleaned_up(client, backend, method, moment):
    getattr(backend, moment)[method] = failing(StatusCode.PERMISSION_DENIED, message="no quota")

    task = start_numbered(client, 9000, limit=1).wait().task

    assert (task.status, task.finished, backend.calls[method]) == (Status.FAILED, 0, 1)
    assert "no quota" in task.error
    assert backend.knowledge_bases == backend.knowledge == {}


def test_a_backend_that_drops_passages_fails_the_task(client, backend):
    backend.after["CreateKnowledge"] = lambda *_: next(iter(backend.knowledge.values())).pop()

    assert "indexed 9 of the 10 passages" in start_numbered(client, 10).wait().task.error


def test_a_figure_that_is_not_a_number_fails_only_its_pair(client, backend):
    def reply(request):
        response = standard_reply(request)
        response.stage_latency_ms["search"] = float("nan") if number_of(request) == 1 else 2.0
        return response

    backend.reply = reply
    result = start_numbered(client, 3).wait()

    assert (result.task.failed, result.summary.stage_latency_ms) == (1, {"search": 2.0})


@pytest.mark.parametrize("method", ["CreateKnowledgeBase", "CreateKnowledge", "KnowledgeQA"])
@both_runners
def test_a_cancel_at_any_step_cleans_up_and_can_be_resumed(client, backend, method):
    reached = threading.Event()
    backend.before[method] = lambda *_: (reached.set(), time.sleep(0.7))
    task = start_numbered(client, 40)
    assert reached.wait(30)

    task.cancel()

    assert task.wait().task.status is Status.CANCELLED
    assert backend.knowledge_bases == {}
    backend.before.clear()
    task.resume()
    assert task.wait().task.status is Status.SUCCEEDED
    assert task.cancel().status is Status.SUCCEEDED


@both_runners
def test_a_failed_delete_outlives_its_task(client, backend):
    backend.before["DeleteKnowledgeBase"] = failing(StatusCode.INTERNAL)
    task = start_numbered(client, 2)
    ended = task.wait().task
    assert (ended.status, "scripted failure" in ended.cleanup_error) == (Status.SUCCEEDED, True)
    task.delete()
    assert backend.knowledge_bases

    backend.before.clear()

    eventually(lambda: not backend.knowledge_bases)


def test_each_service_may_have_its_own_address(start_service, backend):
    models = ScriptedBackend().start()
    models.list_model("elsewhere", "CHAT")

    result = start_numbered(start_service(backend.toml(f'model_address = "{models.address}"')), 1).wait()

    models.stop()
    assert (result.task.chat_model_id, set(models.calls)) == ("elsewhere", {"ListModels"})


def test_a_resume_is_refused_when_a_model_changed_under_its_name(client, backend):
    backend.list_model("chat", "CHAT")
    backend.models[0].revision = "march"
    backend.before["KnowledgeQA"] = failing(StatusCode.INTERNAL, times=1)
    task = start_numbered(client, 2)
    task.wait()
    backend.models[0].revision = "april"

    assert "its model 'chat' changed" in str(refusal(task.resume))


def test_a_resume_is_refused_when_the_dataset_is_gone(client, backend):
    backend.before["KnowledgeQA"] = failing(StatusCode.INTERNAL, times=1)
    task = start_numbered(client, 2)
    client.delete_dataset(task.wait().task.dataset_id)

    assert refusal(task.resume).reason == "DATASET_NOT_FOUND"


def test_a_resume_is_refused_when_the_bundled_sample_changed(start_service, backend, monkeypatch):
    backend.before["KnowledgeQA"] = failing(StatusCode.INTERNAL)
    task = start_service().start(limit=1)
    task.wait()
    sample = datasets.read_sample()
    shorter = datasets.Dataset.of("default", sample.passages, list(sample.questions())[1:])
    monkeypatch.setattr(datasets, "read_sample", lambda: shorter)

    assert "its dataset changed" in str(refusal(start_service().handle(task.id).resume))
