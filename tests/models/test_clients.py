import math
from contextlib import asynccontextmanager

import pytest
from pydantic import ValidationError

from evaluation_server.config.models import KnowledgeBaseTemplate, ModelConfig
from evaluation_server.domain.errors import BackendError, InvalidInput, Unavailable
from evaluation_server.domain.pair import Usage
from evaluation_server.models.chat import ChatModel, Completion, Message
from evaluation_server.models.embedding import open_embedder
from evaluation_server.models.rerank import Reranker
from tests.support.model_server import CHAT, EMBEDDINGS, RERANK, ModelServer, Reply, completion

HELLO = [Message("user", "Hello")]


@asynccontextmanager
async def model(server, kind, **settings):
    create = {"chat": ChatModel, "embedding": open_embedder, "rerank": Reranker}[kind]
    client = create("m", ModelConfig(**{"type": kind, "url": server.url, **settings}))
    try:
        yield client
    finally:
        await client.close()


async def test_chat_sends_its_options_and_prices_the_reply(model_server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-mine\n")
    model_server.script(CHAT, completion("Hi", "length", 1000, 100))
    settings = {
        "url": f"{model_server.url}/chat/completions/?api-version=1",
        "model": "vendor/large",
        "api_key": "${MY_KEY}",
        "headers": {"X-Team": "search"},
        "extra_body": {"top_p": 0.5, "temperature": 1},
        "token_limit_field": "max_completion_tokens",
    }
    async with model(model_server, "chat", input_price=2, output_price=10, **settings) as chat:
        said = await chat.complete(HELLO, temperature=0, seed=3, max_tokens=9, schema={"type": "object"})
    assert said == Completion("Hi", "length", Usage(1000, 100, pytest.approx(0.003)))
    (request,) = model_server.requests
    assert (request.path, request.query) == (CHAT, "api-version=1")
    assert (request.headers["authorization"], request.headers["x-team"]) == ("Bearer sk-mine", "search")
    assert request.body.pop("response_format")["json_schema"]["schema"] == {"type": "object"}
    assert request.body == {
        "model": "vendor/large",
        "messages": [{"role": "user", "content": "Hello"}],
        "top_p": 0.5,
        "temperature": 0,
        "seed": 3,
        "max_completion_tokens": 9,
    }


async def test_openai_variables_have_no_effect(model_server, monkeypatch):
    with ModelServer() as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "ambient")
        async with model(model_server, "chat") as chat:
            await chat.complete(HELLO)
    assert elsewhere.requests == []
    assert "ambient" not in repr(model_server.requests)


async def test_a_key_is_needed_only_on_use_and_never_shown(model_server):
    config = ModelConfig(type="chat", url=model_server.url, api_key="${NO_SUCH_VARIABLE}")
    with pytest.raises(InvalidInput, match="NO_SUCH_VARIABLE"):
        ChatModel("m", config)
    model_server.script(CHAT, Reply("Wrong key sk-secret", 401), Reply({"error": "Wrong key sk-secret"}))
    async with model(model_server, "chat", api_key="sk-secret") as chat:
        assert "sk-secret" not in repr(chat.config)
        for _ in range(2):
            with pytest.raises(BackendError, match=r"Wrong key \*\*\*"):
                await chat.complete(HELLO)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        (None, Usage()),
        ({"prompt_tokens": 5}, Usage(5)),
        ({"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 9}, Usage(5, 4, 45.0)),
    ],
)
async def test_a_cost_is_given_only_for_counted_tokens(model_server, counts, expected):
    model_server.script(CHAT, Reply(completion("Hi").body | {"usage": counts}))
    async with model(model_server, "chat", input_price=1e6, output_price=1e7) as chat:
        assert (await chat.complete(HELLO)).usage == expected


async def test_chat_without_text_is_an_error_unless_the_limit_explains_it(model_server):
    malformed = [completion(None), completion(5), Reply({"choices": []}), Reply(b'{"choices": [{"mess')]
    model_server.script(CHAT, *malformed, completion("Half", "error"), completion(None, "length"))
    async with model(model_server, "chat") as chat:
        for _ in malformed:
            with pytest.raises(BackendError, match='Model "m"'):
                await chat.complete(HELLO)
        with pytest.raises(Unavailable):
            await chat.complete(HELLO)
        assert await chat.complete(HELLO) == Completion("", "length", Usage(100, 10))


async def test_embeddings_are_unit_rows_in_the_order_asked(model_server):
    model_server.embed = {"a": [3, 4], "b": [0, -2]}.get
    async with model(model_server, "embedding") as embedder:
        vectors, usage = await embedder.embed(["a", "b"])
    assert vectors.tolist() == [pytest.approx([0.6, 0.8]), [0, -1]]
    assert usage == Usage(2)


async def test_malformed_embeddings_are_errors(model_server):
    seconds = [[math.nan, 1], [None, 1], [1e308, 1e308], [0, 0], [1], [], "text"]
    cases = [[(0, [1, 0]), (1, second)] for second in seconds]
    cases += [[(0, [1])], [(0, [1]), (0, [1])], [(1, [1]), (2, [1])], [(0, []), (1, [])], []]
    async with model(model_server, "embedding") as embedder:
        for case in cases:
            model_server.script(EMBEDDINGS, Reply({"data": [{"index": i, "embedding": v} for i, v in case]}))
            with pytest.raises(BackendError, match='Model "m"'):
                await embedder.embed(["a", "b"])


async def test_rerank_reads_cohere_and_refuses_incomplete_scores(model_server):
    def results(*pairs):
        scores = [{"index": index, "relevance_score": score} for index, score in pairs]
        return Reply({"results": scores, "meta": {"billed_units": {"search_units": 1}}})

    bad = [results((0, 1)), results((0, 1), (0, 1)), results((0, 1), (-1, 1)), results((0, 1), (1, math.nan))]
    model_server.script(RERANK, results((1, 0.9), (0, 0.2)), *bad)
    async with model(model_server, "rerank", request_price=0.002) as reranker:
        assert await reranker.score("q", ["a", "b"]) == ([0.2, 0.9], Usage(cost=0.002))
        for _ in bad:
            with pytest.raises(BackendError, match='Model "m"'):
                await reranker.score("q", ["a", "b"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"type": "chat"}, "url is missing"),
        ({"type": "chat", "url": "localhost:8080"}, "give an address"),
        ({"type": "chat", "url": "http://me:secret@localhost"}, "not in the address"),
        ({"type": "chat", "provider": "onnx"}, "embedding models only"),
        ({"type": "chat", "url": "http://localhost", "query_prefix": "q"}, 'only with type = "embedding"'),
        ({"type": "embedding", "provider": "onnx", "api_key": "secret"}, 'only with provider = "http"'),
        ({"type": "chat", "url": "http://localhost", "input_price": math.inf}, "finite"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message) as caught:
        ModelConfig(**settings)
    assert "secret" not in str(caught.value)


def test_a_template_needs_room_for_its_overlap():
    with pytest.raises(ValidationError, match="chunk_size that is larger"):
        KnowledgeBaseTemplate(chunk_size=10, chunk_overlap=10)
