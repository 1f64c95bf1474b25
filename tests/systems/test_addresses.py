"""Systems that are given by their address: what a check suggests, and what tasks keep of the address."""

import tomllib

import pytest

import ragmeter
from evaluation_server.app.backend_check import check_backend
from evaluation_server.app.choices import with_backend, with_backend_again
from evaluation_server.config.settings import Settings
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.urls import shown_url
from tests.support.reports import overview_of
from tests.systems.web import WebServer, events, refusal

ROWS = [{"question": "When?", "answer": "At dawn.", "relevant": ["4"]}]
HIT = {"meta": {"doc_id": 4}, "score": 1.0, "body": "The keeper feeds them at dawn."}
READ_WHOLE = "an answer of 8 characters; a final list of 1 (1 with an id, 1 with a text)"


async def replied(settings, name):
    results = []
    await check_backend(settings, name, "", "When?", "", results.append)
    return results[-1]


def needs_query(call):
    if "query" in call.body:
        return {"answer": "At dawn.", "retrieved": [{"id": 4, "text": "t"}]}
    return refusal(422, {"detail": [{"type": "missing", "loc": ["body", "query"]}]})


@pytest.mark.parametrize(
    "reply",
    [
        {"data": {"query": "When does the keeper feed them?", "output": {"text": "At dawn."}, "hits": [HIT]}},
        {
            "answer": "At dawn.",
            "related_questions": ["Why?"],
            "citations": [{"document_id": "a", "snippet": "t"}],
        },
        {"choices": [{"message": {"role": "assistant", "content": "At dawn."}}], "引用 列表": [HIT]},
        events(
            ("rewrite", {"text": "when is feeding time"}),
            *(("say", {"text": piece}) for piece in ("At", " dawn.")),
            ("found", {"items": [HIT]}),
            ("done", ""),
        ),
        needs_query,
    ],
)
async def test_the_settings_that_a_check_prints_read_the_whole_reply(reply):
    with WebServer(reply if callable(reply) else lambda call: reply) as server:
        first = await replied(*with_backend(Settings(data_dir=":memory:"), server.url))
        second = await replied(Settings(data_dir=":memory:", **tomllib.loads(first.settings)), "mine")
    assert (second.outcome, second.detail.startswith(READ_WHOLE), second.settings) == ("passed", True, "")
    assert any(line.endswith(': "At dawn."') for line in second.found)


async def test_a_check_shows_no_secret_that_the_reply_echoes():
    with WebServer(lambda call: {"output": f"Your key is {call.query['key']}"}) as server:
        result = await replied(*with_backend(Settings(data_dir=":memory:"), f"{server.url}?key=sk-secret"))
    assert ("Your key is ***" in repr(result), "sk-secret" in repr(result)) == (True, False)


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("mode=hybrid&k=5&model=gpt-4o-mini&v=${VERSION}&max_tokens=9", None),
        ("api_key=abc&Token=1&sig=x&pw=word", "api_key=***&Token=***&sig=***&pw=***"),
        ("k=hunter2&index=3f9aB77c&hunter2#hunter2", "k=***f52&index=***a5c&***"),
    ],
)
def test_only_plain_settings_of_a_query_are_shown(query, shown):
    assert shown_url(f"https://ann:hunter2@host/ask?{query}") == f"https://host/ask?{shown or query}"


def test_a_comparison_names_the_parts_of_the_url_that_changed(tmp_path, monkeypatch):
    monkeypatch.setenv("RAGMETER_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("RAGMETER_CONFIG", str(config := tmp_path / "ragmeter.toml"))
    with WebServer(lambda call: {"answer": "At dawn."}) as server:
        urls = [
            f"{server.url}/v1?mode=dense&key=sk-first&k=5",
            f"{server.url}/v2?mode=hybrid&key=sk-second&k=5",
        ]
        named = []
        for url in urls:
            config.write_text(f'[backends.shop]\nurl = "{url}"')
            named.append(ragmeter.evaluate("shop", ROWS))
        given = [ragmeter.evaluate(url, ROWS) for url in urls]
    for results in (named, given):
        comparison = ragmeter.compare(*results)
        changes = [(one.name, one.baseline, one.candidate) for one in comparison.changes]
        assert changes == [("url path", "/v1", "/v2"), ("url ?mode", "dense", "hybrid")]
    [shown] = overview_of(comparison.report(tmp_path / "report.html").read_text())["comparisons"]
    assert [change["name"] for change in shown["changes"]] == ["url path", "url ?mode"]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())
    assert (b"mode=dense" in stored, b"sk-first" in stored) == (True, False)


@pytest.mark.parametrize(
    ("name", "url", "preset"),
    [
        ("dify+http://host/v1?mode=a", None, "dify"),
        ("dify+http://host/v1?key=***", "http://host/v1?key=sk-new", "dify"),
        ("http://host/v1 (with credentials)", "http://host/v1?mode=a&key=sk-new", None),
    ],
)
def test_a_resume_finds_the_system_again_and_refuses_another(name, url, preset):
    config = with_backend_again(Settings(), name, url).backends[name]
    assert (config.url.get_secret_value(), config.preset) == (url or "http://host/v1?mode=a", preset)
    with pytest.raises(InvalidInput, match="The task evaluates"):
        with_backend_again(Settings(), name, "http://other/v1?key=sk-new")
