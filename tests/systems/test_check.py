import signal

import grpc
import pytest

from evaluation_server.config.connections import GrpcBackend
from evaluation_server.systems.check import Checker
from evaluation_server.systems.grpc.backend import StubBackend
from evaluation_server.systems.grpc.stubs import Stubs
from ragmeter.backend.v1 import knowledge_base_pb2, knowledge_pb2, session_pb2
from tests.support.backend import chunks, failing
from tests.support.processes import eventually
from tests.systems.harness import Endpoint


@pytest.fixture
def sound(backend):
    """The scripted backend, made to follow the contracts."""
    backend.before["CreateKnowledge"] = lambda request, context: backend.knowledge.clear()
    backend.reply = lambda request: session_pb2.KnowledgeQAResponse(
        search=chunks(*backend.knowledge[request.knowledge_base_id])
    )
    return backend


async def failures(backend):
    config, findings = GrpcBackend(address=backend.address, attempts=1), []
    stubs = Stubs(config, 2**20)
    await Checker(StubBackend(stubs, config, backend.address), "default", findings.append).run()
    await stubs.close()
    return [f"{finding.check}: {finding.detail}" for finding in findings if finding.outcome == "failed"]


def replies(**fields):
    return lambda backend: setattr(
        backend, "reply", lambda request: session_pb2.KnowledgeQAResponse(**fields)
    )


def fails(method, **options):
    return lambda backend: backend.before.update({method: failing(grpc.StatusCode.INTERNAL, **options)})


def overrides(method, response):
    def restart(backend):
        backend.stop()
        setattr(backend, method, lambda request, context: response)
        backend.start()

    return restart


def lists(*models):
    return lambda backend: [backend.list_model(*model) for model in models]


async def test_a_sound_backend_passes(sound):
    assert await failures(sound) == []
    assert (len(sound.created), sound.knowledge_bases, sound.knowledge) == (1, {}, {})


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (fails("ListModels"), "lists its models: ListModels at"),
        (lists(("a", "CHAT", True), ("b", "CHAT", True)), "both marked as the default"),
        (lists(("r", "RERANK")), "`rerank` is unset"),
        (fails("CreateKnowledge"), "ingests passages"),
        (overrides("CreateKnowledge", knowledge_pb2.CreateKnowledgeResponse()), "passage_count is 0"),
        (lambda backend: backend.before.clear(), "replaces the passages"),
        (replies(), "nothing to score"),
        (replies(search=chunks("")), "neither a passage id nor a text"),
        (replies(search=chunks()), "must not return before the passages are searchable"),
        (replies(answer="", stage_latency_ms={"search": -1}), "negative"),
        (fails("DeleteKnowledge"), "deletes the knowledge"),
        (overrides("DeleteKnowledge", knowledge_pb2.DeleteKnowledgeResponse()), "still found"),
    ],
)
async def test_a_fault_is_named_and_the_knowledge_base_is_deleted(sound, spoil, said):
    spoil(sound)
    assert said in (await failures(sound))[0]
    assert sound.knowledge_bases == {}


async def test_a_delete_that_does_nothing_names_what_is_left(sound):
    overrides("DeleteKnowledgeBase", knowledge_base_pb2.DeleteKnowledgeBaseResponse())(sound)
    [failure] = await failures(sound)
    assert failure.startswith(f"deletes knowledge base {sound.created[0].id}")


def test_the_command_exits_1_and_says_what_is_wrong(cli):
    with Endpoint(lambda body: {"output": "\x1b[2J", "\x1b[2Jdocs": []}) as endpoint:
        printed = cli.run("backend", "check", "--url", endpoint.url, status=1).stdout
    assert "FAILED  replies to a question" in printed
    assert "keys output" in printed
    assert "\x1b[2J" not in printed
    assert "No module named" in cli.run("backend", "check", "missing:ask", status=2).stderr


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_check_cleans_up(cli, sound, interruption):
    sound.hold_questions()
    check = cli.spawn("backend", "check", sound.address)
    eventually(lambda: sound.asked)
    check.send(interruption).finish(130)
    assert (sound.knowledge_bases, sound.knowledge) == ({}, {})
