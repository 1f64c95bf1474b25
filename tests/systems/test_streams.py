import asyncio
import os
import random
import sys
import threading
import time

import pytest

from evaluation_server.systems.http.presets import PRESETS
from evaluation_server.systems.http.section import HttpBackend
from tests.support.docs import code
from tests.support.model_server import Reply
from tests.systems.harness import Endpoint, build, failure, hosted, stages
from tests.systems.web import BREAK, Stream, WebServer, event, events, lines

A, B = {"id": "a", "text": "t"}, {"id": "b", "text": "u"}
ANSWER = {"answer": "Two years."}
BOTH = ANSWER | {"search": [("a", "t"), ("b", "u")]}


@pytest.fixture(scope="module")
def server():
    with WebServer() as running:
        yield running


def bridge(server, reply, **settings):
    server.answer = reply if callable(reply) else lambda call: reply
    return hosted(build(HttpBackend(url=server.url, **settings)))


def delta(text=None, finish_reason=None, **more):
    return {"choices": [{"delta": {"content": text} | more, "finish_reason": finish_reason}]}


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (events({"answer": "Two"}, {"answer": " years."}, {"retrieved": [A, B]}, "[DONE]"), BOTH),
        (events(("sources", [A, B]), ("token", '"Two"'), ("token", '" years."'), ("end", "")), BOTH),
        (events("Two", " years", ".", "[DONE]"), ANSWER),
        (events("1", "0", " [1]", "[2]", ' "or"', "\n", "so", "[DONE]"), {"answer": '10 [1][2] "or"\nso'}),
        (events({"token": "1"}, {"token": "1"}, {"done": True}), {"answer": "11"}),
        (events({"token": "ha"}, {"token": "ha"}, {"token": "ha"}), {"answer": "hahaha"}),
        (events({"answer": "Two"}, {"answer": "Two ye"}, {"answer": "Two years."}), ANSWER),
        (events({"answer": "Two"}, {"answer": " years."}, ANSWER | {"sources": [A, B]}), BOTH),
        (
            events({"token": "Two"}, {"token": " years."}, {"answer": "Two years [1]."}),
            {"answer": "Two years [1]."},
        ),
        (
            events(
                {"type": "status", "content": "Searching"},
                {"type": "thinking", "content": "Let me see."},
                {"type": "sources", "data": [A, B]},
                {"type": "token", "content": "Two"},
                {"type": "token", "content": " years."},
                {"type": "done", "content": "ok"},
            ),
            BOTH,
        ),
        (events(delta(reasoning_content="Hm."), delta("Two"), delta(" years."), delta(None, "stop")), ANSWER),
        (
            events(("metadata", {"run_id": "r"}), ("data", '"Two"'), ("data", '" years."'), ("end", "")),
            ANSWER,
        ),
        (events(ANSWER | {"sources": [A]}, {"sources": [A, B]}, {"sources": [A, B]}, {"sources": []}), BOTH),
        (events({"sources": [A]}, {"sources": [B]}, ANSWER, "[DONE]"), BOTH),
        (events(ANSWER, "[DONE]", {"sources": [A, B]}), BOTH),
        (events({"sources": []}, {"answer": ""}, "[DONE]"), {"answer": "", "search": []}),
        (Stream(['\ufeff: hello\r\n\r\ndata:{"answer":"Two"}\r\n\r\n', 'data:{"answer":" years."}']), ANSWER),
        (Stream([event({"answer": "Two"}), event({"answer": " years."})], "text/plain"), ANSWER),
        (lines({"context": [A, B]}, {"answer": "Two"}, "\n", {"answer": " years."}), BOTH),
        (lines({"answer": "Two"}, {"answer": " years."}, content_type="application/json"), ANSWER),
        (lines({"message": {"content": "Two years."}, "done": False}, {"done": True}), ANSWER),
        (Stream(['{\n"answer":\n', '"Two years."\n}\n'], "application/json"), ANSWER),
    ],
)
async def test_the_usual_streams_need_no_settings(server, stream, expected):
    async with bridge(server, stream) as system:
        assert stages(await system.ask()) == expected


async def test_the_same_expressions_read_a_stream_and_a_whole_reply(server):
    settings = {"answer": "choices[0].message.content", "retrieved": "extra.hits", "chunk_id": "key"}
    hits = {"extra": {"hits": [{"key": "a", "text": "t"}, {"key": "b", "text": "u"}]}}
    whole = {"choices": [{"message": {"content": "Two years."}}]} | hits
    for reply in (whole, events(hits, delta("Two"), delta(" years.", "stop"))):
        async with bridge(server, reply, **settings) as system:
            assert stages(await system.ask()) == BOTH


async def test_texts_of_several_kinds_are_not_joined_on_a_guess(server):
    stream = events(
        ("rewrite", {"text": "warranty length"}), ("say", {"text": "Two years."}), ("hit", A), ("hit", B)
    )
    async with bridge(server, stream) as system:
        assert "rewrite, say, hit all have a text in `text`" in (await failure(system.ask()))[1]
    async with bridge(server, stream, answer="say.text", retrieved="hit") as system:
        assert stages(await system.ask()) == BOTH


@pytest.mark.parametrize("seed", range(6))
async def test_a_stream_is_whole_however_it_is_split_and_a_failure_wherever_it_is_cut(server, seed):
    chance = random.Random(seed)
    pieces = chance.choices(
        ["保修", "期", " two", "\n", "1", "\u2028", "\x85", '"', "{", "🙂", "data: "], k=12
    )
    sent = "".join(event(delta(piece)) for piece in pieces).encode()
    whole = sent + event("[DONE]").encode()
    ends = sorted(chance.sample(range(1, len(whole)), 8))
    parts = [part for a, b in zip([0, *ends], [*ends, None], strict=True) for part in (whole[a:b], 0.001)]
    async with bridge(server, Stream(parts)) as system:
        assert (await system.ask()).answer == "".join(pieces)
        for end in chance.sample(range(6, len(sent)), 12):
            server.answer = lambda call, end=end: Stream([sent[:end]])
            assert (await failure(system.ask()))[0] == "UNAVAILABLE"


@pytest.mark.parametrize(
    ("stream", "settings"),
    [
        (events({"answer": "Two"}, BREAK), {}),
        (lines({"answer": "Two"}, BREAK), {}),
        (lines({"answer": "Two"}, '{"answer": " ye'), {}),
        (lines({"response": "Two", "done": False}, content_type="application/json"), {}),
        (events(delta("Two")), {}),
        (events({"answer": "Two"}), {"done": "last"}),
        (events({"answer": "Two"}, BREAK), {"done": ""}),
        (events({"answer": "Two"}, 30.0), {"timeout": 0.2}),
    ],
)
async def test_a_stream_that_is_cut_off_is_tried_again(server, stream, settings):
    async with bridge(server, stream, **settings) as system:
        assert (await failure(system.ask()))[0] == "UNAVAILABLE"


async def test_a_stream_without_the_end_that_the_others_have_is_cut_off(server):
    def answer(call):
        rest = [] if call.body["question"] == "cut" else [0.2, {"answer": " years."}, ("done", "")]
        return events(0.05, {"answer": "Two"}, *rest)

    async with bridge(server, answer) as system:
        (status, message), whole = await asyncio.gather(failure(system.ask("cut")), system.ask())
    assert (status, whole.answer) == ("UNAVAILABLE", "Two years.")
    assert "cut off its stream after 1 event" in message


async def test_a_closed_connection_alone_does_not_show_that_a_stream_is_whole():
    async def reply(reader, writer):
        await reader.readuntil(b"}")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + event(ANSWER).encode())
        writer.close()

    async with await asyncio.start_server(reply, "127.0.0.1", 0) as old:
        url = f"http://127.0.0.1:{old.sockets[0].getsockname()[1]}"
        async with hosted(build(HttpBackend(url=url))) as system:
            assert "set `done`" in (await failure(system.ask()))[1]
        async with hosted(build(HttpBackend(url=url, done=""))) as system:
            assert stages(await system.ask()) == ANSWER


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ([{"error": {"message": "model died"}}, "[DONE]"], "FAILED_PRECONDITION"),
        ([("error", "model died")], "FAILED_PRECONDITION"),
        ([{"type": "error", "message": "model died"}, BREAK], "FAILED_PRECONDITION"),
        (["[ERROR] model died"], "FAILED_PRECONDITION"),
        ([{"error": {"code": 429, "message": "model died"}}], "UNAVAILABLE"),
    ],
)
async def test_an_error_in_a_stream_is_a_failure(server, ending, status):
    async with bridge(server, events({"answer": "Two"}, *ending)) as system:
        found, message = await failure(system.ask())
    assert (found, "model died" in message) == (status, True)


async def test_the_first_token_and_the_end_are_timed_and_an_open_connection_is_not(server):
    usage = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}
    stream = events(delta("", role="assistant"), 0.15, delta("Two"), 0.15, delta("."), usage, "[DONE]", 30.0)
    async with bridge(server, stream) as system:
        reply = await system.ask()
    assert 150 <= reply.stage_latency_ms["first_token"] < reply.latency_ms < 1300
    assert reply.latency_ms >= 300
    assert (reply.answer, reply.usage.prompt_tokens, reply.usage.completion_tokens) == ("Two.", 9, 2)


async def test_a_whole_reply_has_no_first_token():
    with Endpoint(lambda body: Reply(ANSWER, delay=0.05)) as endpoint:
        async with hosted(build(HttpBackend(url=endpoint.url))) as system:
            reply = await system.ask()
    assert (reply.latency_ms >= 50, dict(reply.stage_latency_ms)) == (True, {})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says when a socket's data came")
@pytest.mark.parametrize("reply", [lines(0.05, ANSWER), ANSWER])
async def test_the_time_in_which_ragmeter_is_busy_is_not_the_systems(server, reply):
    loop, is_busy = asyncio.get_running_loop(), threading.Event()

    def work():
        is_busy.set()
        time.sleep(0.5)

    def answer(call):
        loop.call_soon_threadsafe(work)
        is_busy.wait()
        time.sleep(0.02)
        return reply

    async with bridge(server, answer) as system:
        assert 20 <= (await system.ask()).latency_ms < 450


async def test_an_endless_stream_is_refused(server, monkeypatch):
    monkeypatch.setattr("evaluation_server.systems.http.receiving._MOST_EVENTS", 50)
    async with bridge(server, Stream([event("a") * 51, 30.0])) as system:
        assert "more than 50 events" in (await failure(system.ask()))[1]


@pytest.mark.parametrize("preset", [None, *PRESETS])
async def test_no_reply_however_odd_is_an_unexpected_error(server, preset):
    chance = random.Random(str(preset))
    keys = (
        "answer response choices delta message content text data event type sources references metadata "
        "reference chunks id document usage code done responseData quoteList q finish_reason context"
    ).split()

    def value(depth):
        if depth and chance.random() < 0.7:
            some = range(chance.randrange(4))
            is_list = chance.random() < 0.3
            return (
                [value(depth - 1) for _ in some]
                if is_list
                else {chance.choice(keys): value(depth - 1) for _ in some}
            )
        return chance.choice([None, True, 0, -2, "", "text", "message", "message_end", "agent_message"])

    def answer(call):
        if call.method == "GET":
            return {"code": 0, "retriever_resource": {"enabled": True}}
        return chance.choice([value(4), events(*map(value, [4, 3, 2]), {"event": "message_end"}, "[DONE]")])

    server.answer, codes = answer, set()
    async with hosted(build(HttpBackend(url=f"{server.url}/api/v1/chats/a", preset=preset))) as system:
        for _ in range(int(os.environ.get("FUZZ_REPLIES", 40))):
            call = system.ask(chat="m" * (preset == "open-webui"))
            codes.add((await call.code()).name)
    assert codes <= {"OK", "FAILED_PRECONDITION", "UNAVAILABLE"}


async def test_the_stream_in_the_manual(server):
    async with bridge(server, Stream(code("docs/streams.md", "text"))) as system:
        assert stages(await system.ask()) == ANSWER | {
            "search": [("warranty", "The warranty lasts two years.")]
        }
