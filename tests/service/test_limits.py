import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest

from ragmeter import LimitExceededError, Status
from ragmeter.v1 import evaluation_pb2
from tests.support.backend import number_of, numbered_dataset, standard_reply
from tests.support.processes import eventually
from tests.support.service import refusal, start_numbered


def with_answer(text, chosen=lambda number: True):
    def reply(request):
        response = standard_reply(request)
        if chosen(number_of(request)):
            response.answer = text
        return response

    return reply


@pytest.mark.parametrize(
    "limit", ["dataset_passages = 9", "dataset_questions = 9", "dataset_bytes = 300", "text_characters = 20"]
)
def test_an_upload_past_a_limit_is_refused_by_its_name(start_service, limit):
    client = start_service(f"[limits]\n{limit}")

    with pytest.raises(LimitExceededError, match=f"limits.{limit.split()[0]}"):
        client.upload(*numbered_dataset(10))
    assert list(client.datasets()) == []


def test_an_endless_upload_is_refused_as_soon_as_it_passes_the_limit(start_service):
    client = start_service("[limits]\ndataset_bytes = 3_000_000")
    endless = ({"id": str(n), "text": "x" * 10_000} for n in range(10**12))

    assert "limits.dataset_bytes" in str(refusal(client.upload, [], endless))


def test_a_message_or_an_answer_past_its_limit(start_service, backend):
    client = start_service(backend.toml() + "[limits]\nmessage_bytes = 50_000\ntext_characters = 1000")
    with pytest.raises(LimitExceededError, match="larger than max"):
        client.start(name="x" * 60_000)

    for length, limit in ((2000, "limits.text_characters"), (60_000, "limits.message_bytes")):
        backend.reply = with_answer("x" * length, lambda number: number == 1)
        task = start_numbered(client, 3).wait().task
        assert (task.failed, limit in task.error) == (1, True)
    assert len(backend.asked) == 6


def test_watchers_and_queued_tasks_are_limited(start_service, backend):
    client = start_service(backend.toml() + "[limits]\nwatchers = 1\nrunning_tasks = 1\nqueued_tasks = 1")
    backend.hold_questions()
    running = start_numbered(client, 1)
    eventually(lambda: backend.asked)
    queued = start_numbered(client, 1)
    watcher = running.watch()
    next(watcher)

    assert "limits.queued_tasks" in str(refusal(start_numbered, client, 1))
    assert "limits.watchers" in str(refusal(next, queued.watch()))
    assert queued.cancel().status is Status.CANCELLED


def test_tenants_take_turns_in_the_queue(cli, backend):
    cli.configure(backend.toml() + "[limits]\nrunning_tasks = 1")
    keys = [cli.run("keys", "create", tenant).stdout.strip() for tenant in "ab"]
    server = cli.serve()
    release = backend.hold_questions()
    clients = [cli.client(server, api_key=key) for key in keys]
    tasks = [start_numbered(client, 1) for client in clients for _ in range(3)]
    release.set()

    order = sorted((task.wait().task for task in tasks), key=lambda task: task.started_at)

    assert "".join(task.tenant for task in order) == "ababab"
    assert backend.most_in_flight == 1


def test_one_huge_answer_does_not_stall_other_calls(cli, backend):
    cli.configure(backend.toml())
    backend.reply = with_answer("仓库周日不发货，item 0 is fine. " * 38_000)
    task = start_numbered(cli.client(cli.serve()), 4)
    pauses, ended = [], False

    while not ended:
        asked_at = time.monotonic()
        ended = task.result().task.finished_at
        pauses.append(time.monotonic() - asked_at)

    result = task.result().task
    assert result.status is Status.SUCCEEDED
    assert max(pauses) < (result.finished_at - result.started_at).total_seconds() / 3
    assert [len(pair.output.answer) for pair in task.pairs()] == [
        len(backend.reply(backend.asked[0]).answer)
    ] * 4


def growth_during_a_watched_run(cli, backend, readers, idle):
    """In megabytes. The run's events come to 60 MB."""
    # With this threshold glibc gives freed events back, so that only what the server still holds is counted.
    server = cli.serve(RAGMETER_DATA_DIR=cli.folder / f"data-{idle}", MALLOC_MMAP_THRESHOLD_=65_536)
    backend.reply = with_answer("word" * 25_000)
    client = cli.client(server)
    start_numbered(client, 20).wait()
    process = psutil.Process(server.pid)
    before = process.memory_info().rss
    release = backend.hold_questions()
    task = start_numbered(client, 600)

    def watch(channel):
        method = channel.unary_stream("/ragmeter.v1.EvaluationService/WatchEvaluation")
        return method(evaluation_pb2.WatchEvaluationRequest(task_id=task.id).SerializeToString())

    with grpc.insecure_channel(server.address) as channel, ThreadPoolExecutor(readers) as pool:
        never_read = [watch(channel) for _ in range(idle)]
        counts = [
            pool.submit(lambda: sum(len(event) > 100_000 for event in watch(channel))) for _ in range(readers)
        ]
        release.set()
        assert task.wait().task.status is Status.SUCCEEDED
        assert [count.result() for count in counts] == [600] * readers
        assert all(stream.is_active() for stream in never_read)
        return (process.memory_info().rss - before) / 2**20


@pytest.mark.slow
def test_with_100_watchers_the_run_finishes_and_one_that_never_reads_adds_under_20_mb(cli, backend):
    cli.configure(backend.toml())

    without = growth_during_a_watched_run(cli, backend, readers=99, idle=0)
    with_idle = growth_during_a_watched_run(cli, backend, readers=99, idle=1)

    print(f"growth {without:.1f} MB without the idle watcher, {with_idle:.1f} MB with it")
    assert with_idle - without < 20
    assert without < 40, "the server still holds most of what it stored"


def test_logs_carry_task_ids_and_prometheus_is_served_when_asked_for(cli, backend):
    cli.configure('metrics_listen = "127.0.0.1:0"\n' + backend.toml())
    server = cli.serve()
    task = start_numbered(cli.client(server), 7)
    task.wait()

    ended = server.wait_for_log("task ended")
    with urllib.request.urlopen(
        f"http://{server.wait_for_log('serving metrics')['address']}/metrics"
    ) as response:
        exposition = response.read().decode()

    assert (ended["task_id"], ended["status"]) == (task.id, "succeeded")
    assert 'ragmeter_pairs_total{outcome="scored"} 7.0' in exposition
    assert 'ragmeter_tasks_ended_total{status="succeeded"} 1.0' in exposition


def test_by_default_the_server_opens_one_port(cli):
    server = cli.serve()

    listening = [
        one.laddr.port for one in psutil.Process(server.pid).net_connections() if one.status == "LISTEN"
    ]

    assert listening == [int(server.address.rpartition(":")[2])]
