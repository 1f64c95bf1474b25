import asyncio

import pytest

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.systems.http.presets import PRESETS
from evaluation_server.systems.http.section import HttpBackend
from tests.systems import platforms
from tests.systems.harness import build, failure, hosted, stages
from tests.systems.platforms import ANSWER, COMPLETION, EXPECTED, KEY, chunk
from tests.systems.web import BREAK, refusal

HISTORY = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
MESSAGES = [*HISTORY, {"role": "user", "content": "Why?"}]
STAND_INS = {
    "openai": (platforms.OpenAi, ""),
    "open-webui": (platforms.OpenWebUi, ""),
    "dify": (platforms.Dify, "/v1"),
    "ragflow": (platforms.RagFlow, f"/api/v1/chats/{platforms.RagFlow.CHAT}"),
    "fastgpt": (platforms.FastGpt, "/api"),
}


@pytest.fixture
def platform(preset, monkeypatch):
    monkeypatch.setenv(PRESETS[preset].key_variable, KEY)
    kind, path = STAND_INS[preset]
    with kind() as running:
        running.bridge = lambda **more: hosted(
            build(HttpBackend(url=running.url + path, preset=preset, **more))
        )
        yield running


def of(*presets):
    return pytest.mark.parametrize("preset", presets)


@pytest.mark.parametrize(
    ("preset", "given", "asked"),
    [
        ("openai", "", "/v1/chat/completions"),
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/deployments/a%20b?api-version=1", "/deployments/a%20b/chat/completions?api-version=1"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("dify", "/behind/proxy", "/behind/proxy/v1/chat-messages"),
        ("dify", "/v1/chat-messages", "/v1/chat-messages"),
        ("fastgpt", "", "/api/v1/chat/completions"),
        ("fastgpt", "/api/v1", "/api/v1/chat/completions"),
        ("open-webui", "/", "/api/chat/completions"),
        ("lightrag", "/query", "/query/stream"),
        ("ragflow", "/api/v1/chats/abc/completions", "/api/v1/chat/completions"),
    ],
)
def test_the_address_may_stop_anywhere(preset, given, asked):
    assert build(HttpBackend(url=f"http://127.0.0.1:1{given}", preset=preset)).url.raw_path_qs == asked


@of(*STAND_INS)
async def test_a_wrong_key_names_its_variable_and_is_not_tried_again(platform, preset, monkeypatch):
    monkeypatch.setenv(PRESETS[preset].key_variable, "a-wrong-key")
    async with platform.bridge() as system:
        code, message = await failure(system.ask(chat="m" * (preset == "open-webui")))
    assert (code, PRESETS[preset].key_variable in message) == ("FAILED_PRECONDITION", True)


@of("openai", "open-webui", "ragflow", "fastgpt")
async def test_history_goes_as_messages(platform, preset):
    async with platform.bridge() as system:
        assert (await system.offer()).capabilities.history
        assert (await system.ask(history=HISTORY, chat="m" * (preset != "fastgpt"))).answer == ANSWER
    assert platform.asked()[0]["messages"] == MESSAGES


@of("openai")
async def test_openais_own_key_goes_to_no_other_address(platform, monkeypatch):
    monkeypatch.delenv("OPENAI_COMPATIBLE_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    async with platform.bridge() as system:
        await failure(system.ask())
    assert "authorization" not in platform.calls[0].headers
    async with platform.bridge(api_key="${OPENAI_API_KEY}") as system:
        assert (await system.ask()).answer == ANSWER
    monkeypatch.setenv("OPENAI_BASE_URL", platform.url + "/v1")
    async with platform.bridge() as system:
        assert (await system.ask()).answer == ANSWER


@of("openai")
@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (chunk(annotations=[]), None),
        (chunk(annotations=[{"url_citation": {"url": "https://a", "title": "A"}}]), [("https://a", "")]),
        (chunk(context={"citations": [{"filepath": "a.md", "content": "t"}]}), [("a.md", "t")]),
        (chunk(context={"citations": []}), []),
        (chunk(reference=[{"id": "c", "document_name": "a.md", "content": "t"}]), [("a.md", "t")]),
        ({"citations": ["https://a"]}, [("https://a", "")]),
        ({"search_results": [{"url": "https://a", "snippet": "t"}]}, [("https://a", "t")]),
        ({"sources": [{"document": ["t", "u"], "metadata": [{"name": "a"}, {}]}]}, [("a", "t"), ("", "u")]),
    ],
)
async def test_openai_finds_sources_in_the_usual_places(platform, sources, expected):
    platform.script = [sources, *COMPLETION]
    async with platform.bridge() as system:
        found = stages(await system.ask(chat="small", temperature=0))
    assert (found["answer"], found.get("search")) == (ANSWER, expected)
    [body] = platform.asked()
    assert (body["model"], body["temperature"], "max_tokens" in body) == ("small", 0, False)


@of("openai")
@pytest.mark.parametrize(
    ("script", "said"),
    [
        ([chunk(content="Two"), chunk("content_filter")], "content_filter"),
        ([chunk(role="assistant", content=""), chunk(reasoning_content="Hm"), chunk("length")], "length"),
        ([chunk(content="Two"), {"error": {"message": "upstream died"}}], "upstream died"),
    ],
)
async def test_openai_fails_an_answer_that_did_not_come_about(platform, script, said):
    platform.script = script
    async with platform.bridge() as system:
        assert said in (await failure(system.ask()))[1]


@of("open-webui")
async def test_open_webui(platform):
    async with platform.bridge() as system:
        assert stages(await system.ask(chat="m", base="manuals")) == EXPECTED
        assert stages(await system.ask(chat="m", base="empty")) == {"answer": ANSWER, "search": []}
        assert stages(await system.ask(chat="m")) == {"answer": ANSWER}
        assert "its search failed" in (await failure(system.ask(chat="m", base="broken")))[1]
        assert "one of its models" in (await failure(system.ask()))[1]
    # Either would have it store a chat.
    assert not any(body.keys() & {"chat_id", "parent_id"} for body in platform.asked())


def dify_scripts(dify):
    def say(text, name="message"):
        return {"event": name, "answer": text}

    def workflow(name, status="succeeded"):
        return {
            "event": name,
            "data": {"status": status, "error": "node broke" if status == "failed" else ""},
        }

    end, error = (
        dify.end(),
        {"event": "error", "status": 400, "code": "completion_request_error", "message": "dead"},
    )
    return [
        (dify.script, EXPECTED),
        ([say("Two", "agent_message"), say(" years", "agent_message"), say(ANSWER), end], EXPECTED),
        ([say("Something rude"), say(ANSWER, "message_replace"), end], EXPECTED),
        ([workflow("workflow_started"), say(ANSWER), end, workflow("workflow_finished")], EXPECTED),
        ([say("1"), say("1"), dify.end({})], {"answer": "11", "search": []}),
        ([say("Two"), error], "dead"),
        ([say("Two"), workflow("workflow_finished", "failed")], "node broke"),
        ([say("Two"), {"event": "workflow_paused", "data": {"status": "paused"}}], "waits for a person"),
        ([say("Two")], "cut off"),
        ([BREAK], "cut off"),
    ]


async def play_dify_scripts(dify):
    async with dify.bridge(body={"inputs": {"shop": "Oslo"}}) as system:
        assert not (await system.offer()).capabilities.history
        for script, expected in dify_scripts(dify):
            dify.script = script
            if isinstance(expected, str):
                assert expected in (await failure(system.ask()))[1]
            else:
                assert stages(await system.ask()) == expected
            assert dify.conversations == {}


@of("dify")
async def test_dify_answers_fails_and_keeps_no_conversation(platform):
    await play_dify_scripts(platform)
    assert platform.asked()[0]["inputs"] == {"shop": "Oslo"}


@of("dify")
async def test_dify_keeps_no_conversation_of_questions_that_were_given_up(platform):
    platform.script = [30.0]
    platform.conversations["of-a-customer"] = "ann"
    async with platform.bridge() as system:
        calls = [system.ask() for _ in range(5)]
        while len(platform.conversations) < 6:
            await asyncio.sleep(0.01)
        for call in calls:
            call.cancel()
    assert platform.conversations == {"of-a-customer": "ann"}


@of("dify")
@pytest.mark.parametrize(
    ("setting", "value", "said"), [("cites", False, "Citations"), ("mode", "agent", "New Agent")]
)
async def test_a_dify_app_that_lists_no_sources_is_refused(platform, setting, value, said):
    setattr(platform, setting, value)
    async with platform.bridge() as system:
        assert said in (await failure(system.offer()))[1]
        assert said in (await failure(system.ask()))[1]
    assert platform.asked() == []
    async with platform.bridge(retrieved="") as system:
        assert stages(await system.ask()) == {"answer": ANSWER}


@of("ragflow")
async def test_ragflow(platform):
    async with platform.bridge() as system:
        assert stages(await system.ask()) == EXPECTED
        platform.reply = {"code": 0, "data": {"answer": "Sorry!", "reference": []}}
        assert stages(await system.ask()) == {"answer": "Sorry!", "search": []}
        platform.reply = {"code": 0, "data": {"answer": "**ERROR**: model died", "reference": {}}}
        assert "model died" in (await failure(system.ask()))[1]
        platform.reply = {"code": 102, "message": "Chat not found!"}
        assert "Chat not found" in (await failure(system.ask()))[1]
        platform.quotes = False
        assert "Show quote" in (await failure(system.offer()))[1]
    assert (platform.sessions, platform.asked()[0]["chat_id"]) == (0, platform.CHAT)
    async with hosted(
        build(HttpBackend(url=f"{platform.url}/api/v1/chats/other", preset="ragflow"))
    ) as system:
        assert "no authorization" in (await failure(system.offer()))[1]
    with pytest.raises(InvalidInput, match="chats/ID"):
        build(HttpBackend(url=platform.url, preset="ragflow"))


@of("fastgpt")
async def test_fastgpt(platform):
    whole = platform.reply
    parts = [{"type": "tool", "tools": []}, {"type": "text", "text": {"content": ANSWER}}]
    agent = [{"moduleType": "tools", "toolDetail": [{"quoteList": [{"q": "How long?", "a": "Two years."}]}]}]
    async with platform.bridge() as system:
        reply = await system.ask()
        assert (stages(reply), reply.HasField("usage")) == (EXPECTED, False)
        platform.reply = {"choices": [{"message": {"content": parts}}], "responseData": agent}
        assert stages(await system.ask()) == {"answer": ANSWER, "search": [("", "How long?\nTwo years.")]}
        platform.reply = whole | {"error": "model died"}
        assert "model died" in (await failure(system.ask()))[1]
        platform.reply = refusal(500, {"code": 502000, "statusText": "appUnExist"})
        assert (await failure(system.ask()))[0] == "FAILED_PRECONDITION"
    assert platform.chats == 0
