"""One tenant, or one backend, must not stop another."""

import signal
import time

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2

from ragmeter import Status
from ragmeter.backend.v1 import session_pb2
from tests.judge.scripted import ScriptedJudge, grade, row
from tests.judge.test_commands import install
from tests.support.processes import eventually
from tests.support.service import refusal, start_numbered

SYSTEMS = """
import os, pathlib, subprocess, time
from ragmeter.backend.servicer import BackendServicer
from ragmeter.backend.v1 import model_pb2, session_pb2

async def function(question):
    if question.endswith(" 1"):
        raise KeyboardInterrupt
    pathlib.Path("blocking").touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.01)
    return "item 0"

class Own(BackendServicer):
    async def ListModels(self, request, context):
        return model_pb2.ListModelsResponse(capabilities={"answer": True})

    async def KnowledgeQA(self, request, context):
        return session_pb2.KnowledgeQAResponse(answer=await function(request.question))

servicer = Own()

def noisy(question):
    os.write(1, b"from C")
    subprocess.run(["echo", "from a child"])
    return "an answer"
"""


@pytest.fixture
def tenants(cli):
    def start(toml, **options):
        cli.configure(toml)
        keys = [cli.spawn("keys", "create", tenant) for tenant in "ab"]
        keys = [one.finish().stdout.strip() for one in keys]
        server = cli.serve(**options)
        return server, *(cli.client(server, api_key=key) for key in keys)

    return start


@pytest.mark.slow
def test_a_tenant_leaves_task_slots_and_watchers_for_others(tenants, backend):
    _, greedy, other = tenants(backend.toml() + "[limits]\nrunning_tasks = 4\nwatchers = 4")
    backend.hold_questions()
    tasks = [start_numbered(greedy, 1) for _ in range(5)]
    watchers = [task.watch() for task in tasks]
    next(watchers[0]), next(watchers[1])
    assert "your share of limits.watchers" in str(refusal(next, watchers[2]))

    late = start_numbered(other, 1)

    assert next(late.watch()).sequence == 1
    eventually(lambda: late.result().task.status is Status.RUNNING)
    assert [task.result().task.status for task in tasks].count(Status.RUNNING) == 2


@pytest.mark.parametrize("target", ["function", "servicer"])
@pytest.mark.slow
def test_a_python_backend_that_blocks_or_interrupts_stops_only_itself(cli, target):
    (cli.folder / "systems.py").write_text(SYSTEMS)
    cli.configure(f'[backends.mine]\ntarget = "systems:{target}"')
    server = cli.serve()
    task = start_numbered(cli.client(server), 2)
    eventually((cli.folder / "blocking").exists)

    with grpc.insecure_channel(server.address) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=20)
    (cli.folder / "go").touch()

    ended = task.wait().task
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    assert (ended.status, "KeyboardInterrupt" in ended.error) == (Status.PARTIAL, True)


@pytest.mark.slow
def test_a_python_backend_cannot_write_into_the_json(cli):
    (cli.folder / "systems.py").write_text(SYSTEMS)
    run = cli.run("run", "--backend", "systems:noisy", "--limit", 1, "--json")
    assert (run.json()["task"]["finished"], "from a child" in run.stderr) == (1, True)


@pytest.mark.slow
def test_reflection_v1_is_served(cli):
    with grpc.insecure_channel(cli.serve().address) as channel:
        method = channel.stream_stream("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
        (reply,) = method(
            iter([reflection_pb2.ServerReflectionRequest(list_services="").SerializeToString()])
        )
    assert b"ragmeter.v1.EvaluationService" in reply


PLUGIN = """
import os, pathlib, time

def moody(question, output):
    if output.answer == "crash":
        os._exit(1)
    if output.answer == "hang":
        pathlib.Path("hanging").touch()
        time.sleep(100)
    return 1
"""
# rougelsum takes about a minute over this.
HEAVY = {"references": [f"reference {n} " * 20 for n in range(1000)], "answer": "reference 1 " * 80_000}


def scoring_processes(server):
    return [one for one in psutil.Process(server.pid).children() if one.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
def test_a_plugin_that_crashes_or_hangs_touches_no_other_task(tenants, tmp_path, cli):
    (tmp_path / "mine.py").write_text(PLUGIN)
    install(tmp_path, "moody = mine:moody\n")
    server, careless, other = tenants("", PYTHONPATH=tmp_path)
    long = [row("long", "word " * 3000, references=["word"])]

    crashed = careless.score([row("a", "crash"), row("b", "fine")], metrics=["moody"]).wait()
    hanging = careless.score([row(str(n), "hang") for n in range(64)], metrics=["moody"])
    eventually((cli.folder / "hanging").exists)

    assert (crashed.scored, crashed.task.failed) == ({"moody": 1}, 1)
    assert other.score(long, metrics=["moody", "rougel"]).wait(60).scored == {"moody": 1, "rougel": 1}
    assert careless.score(long, metrics=["rougel"]).wait(60).scored == {"rougel": 1}
    assert hanging.cancel().status is Status.CANCELLED
    for idle in scoring_processes(server):
        idle.kill()
    assert other.score(long, metrics=["moody", "rougel"]).wait().task.status is Status.SUCCEEDED


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["cancel", "SIGTERM"])
def test_heavy_scoring_ends_with_its_task_and_the_answer_is_kept(cli, backend, stop):
    cli.configure("drain_seconds = 0.5\n" + backend.toml())
    backend.reply = lambda _: session_pb2.KnowledgeQAResponse(answer=HEAVY["answer"])
    server = cli.serve()
    client = cli.client(server)
    question = {"id": "q", "text": "question 0", "references": HEAVY["references"]}
    task = client.start(client.upload([question], [{"id": "p", "text": "x"}]).id, metrics=["rougelsum"])
    (busy,) = eventually(lambda: scoring_processes(server))

    if stop == "cancel":
        assert task.cancel().status is Status.CANCELLED
        assert not busy.is_running()
        task.resume()
    else:
        assert server.send(signal.SIGTERM).popen.wait(15) == 0
        assert not busy.is_running()
        server = cli.serve()

    eventually(lambda: scoring_processes(server))
    assert len(backend.asked) == 1


def test_a_rate_limit_shows_in_the_progress_and_not_in_the_latency(client, backend):
    def limit(_, context):
        if len(backend.asked) == 3:
            context.set_trailing_metadata([("grpc-retry-pushback-ms", "1600")])
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "slow down")

    backend.before["KnowledgeQA"] = limit
    task = start_numbered(client, 12, concurrency=2)

    assert "slowed by a rate limit" in {event.progress.slowdown for event in task.watch()}
    result = task.result()
    assert (result.task.failed, result.task.slowdown, result.summary.latency.p99_ms < 1600) == (0, "", True)


@pytest.mark.slow
def test_a_tenant_does_not_queue_behind_all_of_anothers_judge_calls(tenants, model_server):
    judge = ScriptedJudge(model_server)
    judge.replies["correctness"] = lambda _: time.sleep(1) or grade("correct")
    _, greedy, other = tenants(judge.toml("concurrency = 2"))

    def score(client, name, count):
        return client.score(
            [row(str(n), f"{name} {n}", references=["x"]) for n in range(count)], metrics=["correctness"]
        )

    score(other, "warm", 1).wait()
    for name in "abcd":
        score(greedy, name, 50)
    eventually(lambda: judge.calls > 4)
    late = score(other, "late", 1)
    eventually(lambda: late.result().task.phase != "" or late.result().task.finished)
    before = judge.calls
    late.wait()

    # Fourteen calls were waiting.
    assert [data["answer"] for data in judge.asked("correctness")].index("late 0") - before < 6
