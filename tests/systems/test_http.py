import asyncio
import base64
import logging
import threading

import grpc
import pytest

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.systems.http.section import HttpBackend
from tests.support.model_server import Reply
from tests.systems.harness import Endpoint, build, failure, hosted, stages

MADE_UP = "3f2b8c1e-7d4a-4e9b-a1c6-0b5d9e8f7a21"


@pytest.fixture
def endpoint():
    with Endpoint(lambda body: {"answer": "Oslo"}) as server:
        yield server


def bridge(endpoint, **settings):
    return hosted(build(HttpBackend(**{"url": endpoint.url} | settings)))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            {"answer": "Oslo", "retrieved": [{"id": "a", "text": "t"}]},
            {"answer": "Oslo", "search": [("a", "t")]},
        ),
        ({"answer": "Oslo"}, {"answer": "Oslo"}),
        ({"answer": "Oslo", "search": None, "error": None}, {"answer": "Oslo"}),
        ({"answer": "", "retrieved": []}, {"answer": "", "search": []}),
        ({"answer": None, "retrieved": None}, {}),
        ({"answer": None, "retrieved": []}, {"search": []}),
        (
            {"retrieved": [{"id": 0}, {"id": 7.0}, {"text": "t"}]},
            {"search": [("0", ""), ("7", ""), ("", "t")]},
        ),
        ({"retrieved": [3, "doc-1", 2**70]}, {"search": [("3", ""), ("doc-1", ""), (str(2**70), "")]}),
        ({"retrieved": ["two words", "退货"]}, {"search": [("two words", "two words"), ("退货", "退货")]}),
        (
            {"retrieved": ["b"], "search": ["a", "b"]},
            {"search": [("a", ""), ("b", "")], "rerank": [("b", "")]},
        ),
        ({"search": ["a"]}, {"search": [("a", "")], "rerank": []}),
        ({"result": "Oslo", "context": [{"page_content": "t"}]}, {"answer": "Oslo", "search": [("", "t")]}),
        ({"answer": "Oslo", "context": "All the texts as one."}, {"answer": "Oslo"}),
        ({"answer": "Oslo", "sources": []}, {"answer": "Oslo", "search": []}),
        ({"result": "success", "sources": [{"url": "a"}]}, {"search": [("a", "")]}),
        (
            {"response": "Oslo", "source_nodes": [{"node": {"id_": "a", "text": "t"}, "score": 1}]},
            {"answer": "Oslo", "search": [("a", "t")]},
        ),
        ({"retrieved": [{"id": MADE_UP, "metadata": {"id": "a"}}]}, {"search": [(MADE_UP, "")]}),
        (
            {"context": [{"id": MADE_UP, "page_content": "t", "metadata": {"id": "a"}}]},
            {"search": [("a", "t")]},
        ),
        ({"answer": "half \ud83d"}, {"answer": "half ?"}),
        (Reply(b'\xef\xbb\xbf{"answer": "Oslo"}'), {"answer": "Oslo"}),
    ],
)
async def test_default_shape(endpoint, reply, expected):
    endpoint.answer = lambda body: reply
    async with bridge(endpoint) as system:
        assert stages(await system.ask("Why?")) == expected
        assert not (await system.offer()).capabilities.ingest
    assert [request.body for request in endpoint.requests] == [{"question": "Why?"}]


@pytest.mark.parametrize(
    ("settings", "reply", "expected"),
    [
        (
            {"answer": "out.text", "retrieved": "out.docs", "chunk_id": "meta.key", "chunk_text": "body"},
            {"out": {"text": "Oslo", "docs": [{"meta": {"key": 4}, "body": "t"}, {"body": "u"}]}},
            {"answer": "Oslo", "search": [("4", "t"), ("", "u")]},
        ),
        ({"retrieved": "@"}, [{"id": "a"}], {"search": [("a", "")]}),
        ({"retrieved": "docs[*].key"}, {"docs": None}, {}),
        ({"chunk_text": ""}, {"retrieved": ["an id"]}, {"search": [("an id", "")]}),
        (
            {"chunk_id": ""},
            {"retrieved": ["word", {"id": 1, "text": "t"}]},
            {"search": [("", "word"), ("", "t")]},
        ),
        ({"answer": "", "error": ""}, {"answer": "n/a", "retrieved": [], "error": "none"}, {"search": []}),
    ],
)
async def test_other_shapes(endpoint, settings, reply, expected):
    endpoint.answer = lambda body: reply
    async with bridge(endpoint, **settings) as system:
        assert stages(await system.ask()) == expected


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"output": "Oslo", "docs": []}, "keys output, docs"),
        ({}, "an empty object"),
        ([1], "of type list"),
        ({"error": {"message": "index is closed"}, "answer": "", "retrieved": []}, "index is closed"),
        ({"errors": [{"message": "no such field"}]}, "no such field"),
        ({"retrieved": [{"doc": "a", "body": "t"}]}, "keys doc, body"),
        ({"retrieved": "a"}, "expected a list"),
        ({"retrieved": {"id": "a"}}, "expected a list"),
        ({"retrieved": ["a", None]}, "retrieved[1] is null"),
        ({"retrieved": [{"id": True}]}, "retrieved[0].id"),
        ({"retrieved": [0.93]}, "retrieved[0]"),
        ({"answer": {"text": "Oslo"}}, "answer is an object with the keys text"),
        (Reply(b"<html>Sign in</html>"), "Sign in"),
        (Reply({"detail": "field required"}, 422), "field required"),
        (Reply(b"", 307, {"Location": "/elsewhere"}), "redirect to /elsewhere"),
    ],
)
async def test_an_unusable_reply_is_a_permanent_error(endpoint, reply, said):
    endpoint.answer = lambda body: reply
    async with bridge(endpoint) as system:
        code, message = await failure(system.ask())
    assert (code, len(endpoint.requests)) == ("FAILED_PRECONDITION", 1)
    assert said in message


async def test_the_requested_delay_is_passed_on(endpoint):
    endpoint.answer = lambda body: Reply({}, 429, {"Retry-After": "2"})
    async with bridge(endpoint) as system:
        with pytest.raises(grpc.aio.AioRpcError) as raised:
            await system.ask()
    assert raised.value.code() == grpc.StatusCode.UNAVAILABLE
    assert raised.value.trailing_metadata()["grpc-retry-pushback-ms"] == "2000"


async def test_values_go_into_the_body_as_json(endpoint, monkeypatch):
    monkeypatch.setenv("RAG_KEY", "sk-12345")
    question = '"}, "k": 1 \\ \n {{top_k}} ${RAG_KEY} 为什么？'
    body = {
        "turns": [{"say": "{{question}}"}],
        "k": "{{top_k}}",
        "heat": "{{temperature}}",
        "key": "${RAG_KEY}",
    }
    async with bridge(endpoint, body=body, headers={"Authorization": "Bearer ${RAG_KEY}"}) as system:
        await system.ask(question)
        await system.ask(question, top_k=3, search_top_k=3, temperature=0)
    first, second = endpoint.requests
    assert first.body == {"turns": [{"say": question}], "k": 10, "key": "sk-12345"}
    assert second.body == first.body | {"k": 3, "heat": 0}
    assert first.headers["authorization"] == "Bearer sk-12345"


async def test_get_puts_the_body_in_the_query(endpoint):
    async with bridge(
        endpoint, url=endpoint.url + "?v=2", method="GET", body={"q": "{{question}}"}
    ) as system:
        await system.ask("a&b=c#")
    assert endpoint.requests[0].query == "v=2&q=a%26b%3Dc%23"


@pytest.mark.parametrize(
    "setting", [{"temperature": 0.5}, {"base": "manuals"}, {"top_k": 3, "search_top_k": 50}]
)
async def test_a_setting_that_the_endpoint_would_not_see_is_refused(endpoint, setting):
    async with bridge(endpoint) as system:
        code, message = await failure(system.ask(**setting))
    assert (code, endpoint.requests) == ("INVALID_ARGUMENT", [])
    assert "would never see it" in message


@pytest.mark.parametrize("status", [200, 401, 500])
async def test_echoed_secrets_reach_neither_errors_nor_logs(endpoint, monkeypatch, caplog, status):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("BODY_KEY", "in-the-body")
    basic = base64.b64encode(b"ann:pass/word").decode()
    secrets = ["in-the-header", "in-the-body", "pass/word", "pass%2Fword", "in+query", "in%2Bquery", basic]
    endpoint.answer = lambda body: Reply({"error": f"refused {secrets}"}, status)
    config = HttpBackend(
        url=endpoint.url.replace("//", "//ann:pass%2Fword@") + "?key=in%2Bquery",
        headers={"X-Key": "Token in-the-header"},
        body={"q": "{{question}}", "key": "${BODY_KEY}"},
    )
    async with hosted(build(config)) as system:
        _, message = await failure(system.ask())
    assert "refused" in message
    assert endpoint.requests[0].headers["authorization"] == f"Basic {basic}"
    assert config.location == endpoint.url + "?key=***"
    assert [secret for secret in secrets if secret in message + caplog.text + repr(config)] == []


async def test_256_calls_are_in_flight_at_once(endpoint):
    everyone = threading.Barrier(256, timeout=60)
    endpoint.answer = lambda body: {"answer": str(everyone.wait())}
    async with bridge(endpoint) as system:
        replies = await asyncio.gather(*(system.ask() for _ in range(256)))
    assert len({reply.answer for reply in replies}) == 256


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"url": "localhost:8000/ask"}, "not a URL"),
        ({"url": "http://"}, "not a URL"),
        ({"url": "http://ann:hunter2@127.0.0.1:port/?key=hunter2"}, "not a URL"),
        ({"url": "http://127.0.0.1:99999"}, "not a URL"),
        ({"answer": "a.["}, "`answer` is not a valid JMESPath"),
        ({"answer": "", "retrieved": "", "search": ""}, "at least one"),
        ({"headers": {"X-Key": "hunter2\nX-Other: 1"}}, "X-Key"),
        ({"headers": {"X-Key": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE"),
        ({"body": {"q": "question"}}, "{{question}}"),
        ({"body": {"q": "Answer this: {{question}}"}}, "whole value"),
        ({"body": {"q": "{{query}}"}}, "Known: question"),
        ({"method": "GET", "body": {"in": {"q": "{{question}}"}}}, "nested"),
    ],
)
def test_bad_settings_are_refused(settings, said):
    with pytest.raises(InvalidInput) as raised:
        build(HttpBackend(**{"url": "http://127.0.0.1:1"} | settings))
    assert said in str(raised.value)
    assert "hunter2" not in str(raised.value)
