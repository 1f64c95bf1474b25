"""One tenant, or one backend, must not stop another."""

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2

from ragmeter import Status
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
