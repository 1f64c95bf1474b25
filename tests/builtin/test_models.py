import random
from collections import Counter

import grpc
import pytest

from evaluation_server.systems.builtin.embeddings import PROBE
from ragmeter.metadata import RETRY_DELAY_KEY
from tests.builtin.hosting import Caller, hosted, ids, refusal
from tests.support.model_server import CHAT, EMBEDDINGS, RERANK, Reply, bag_of_words

PASSAGES = {"words": "car car", "both": "car engine oil", "meaning": "automobile", "neither": "tulip"}
VECTORS = {"car car": [0, 5], "car engine oil": [8, 6], "automobile": [2, 0], "tulip": [3, 4]}


def declared(server, **embedding):
    return {
        "e": {"type": "embedding", "url": server.url, "input_price": 1e6, **embedding},
        "r": {"type": "rerank", "url": server.url, "request_price": 0.5},
        "c": {"type": "chat", "url": server.url, "input_price": 2.0, "output_price": 10.0},
    }


def embedded(server):
    return [text for body in server.bodies(EMBEDDINGS) for text in body["input"] if text != PROBE]


@pytest.fixture
async def backend(tmp_path, model_server):
    model_server.embed = lambda text: VECTORS.get(text, [1, 0])
    async with hosted(tmp_path, declared(model_server)) as backend:
        await backend.fill(PASSAGES, embedding_model_id="e")
        yield backend


async def scored(backend, **params):
    return {c.passage_id: c.score for c in (await backend.ask("car", **params)).search.chunks}


async def test_dense_search_ranks_by_cosine(backend):
    found = await scored(backend, search_mode="dense")
    assert list(found) == ["meaning", "both", "neither", "words"]
    assert list(found.values()) == pytest.approx([1, 0.8, 0.6, 0])
    assert list(await scored(backend, search_mode="dense", vector_threshold=0.7)) == ["meaning", "both"]
    assert await backend.found(" ", search_mode="dense") == []


async def test_hybrid_search_is_the_default_and_fuses_ranks(backend):
    expected = {"both": 2 / 62, "words": 1 / 61 + 1 / 64, "meaning": 1 / 61, "neither": 1 / 63}
    found = await scored(backend)
    assert (list(found), found) == (list(expected), pytest.approx(expected))
    assert list(await scored(backend, search_top_k=1)) == ["both"]
    assert list(await scored(backend, keyword_threshold=99, vector_threshold=0.9)) == ["meaning"]


async def test_keyword_search_does_not_embed_the_question(backend, model_server):
    assert await backend.found("car", search_mode="keyword") == ["words", "both"]
    assert "car" not in embedded(model_server)


async def test_the_reranked_list_is_final_and_feeds_the_answer(backend, model_server):
    model_server.relevance = lambda query, text: {"tulip": 0.9, "automobile": -2}.get(text, 0.5)
    reply = await backend.ask("car", rerank="r", chat="c", rerank_top_k=2)
    assert ids(reply.search) == ["both", "words", "meaning", "neither"]
    assert [(c.passage_id, c.score) for c in reply.rerank.chunks] == [("neither", 0.9), ("both", 0.5)]
    assert reply.answer == "A scripted answer."
    (request,) = model_server.bodies(CHAT)
    assert request["messages"][1]["content"] == "Passages:\n[1] tulip\n\n[2] car engine oil\n\nQuestion: car"
    assert set(request) == {"model", "messages"}
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (1 + 40 + 100, 10)
    assert reply.usage.cost == pytest.approx(1 + 0.5 + (100 * 2 + 10 * 10) / 1e6)
    assert set(reply.stage_latency_ms) == {"embed", "search", "rerank", "answer"}
    assert ids((await backend.ask("car", rerank="r", rerank_threshold=0.5)).rerank) == [
        "neither",
        "both",
        "words",
    ]


async def test_latency_is_charged_to_the_slow_stage(backend, model_server):
    model_server.script(RERANK, Reply({"results": [{"index": 0, "relevance_score": 1}]}, delay=0.3))
    latency = (await backend.ask("car", rerank="r", chat="extractive", search_top_k=1)).stage_latency_ms
    assert latency["rerank"] >= 300
    assert max(latency, key=latency.get) == "rerank"


async def test_the_fallback_answer_replaces_the_model_when_nothing_is_kept(backend, model_server):
    reply = await backend.ask("car", rerank="r", chat="c", rerank_threshold=99, fallback_answer="Unknown.")
    assert (reply.HasField("rerank"), ids(reply.rerank), reply.answer) == (True, [], "Unknown.")
    assert model_server.bodies(CHAT) == []
    assert (
        await backend.ask("car", rerank="r", chat="c", rerank_threshold=99)
    ).answer == "A scripted answer."


async def test_chat_parameters_arrive_and_text_is_not_expanded(tmp_path, model_server):
    async with hosted(tmp_path, declared(model_server)) as backend:
        await backend.fill({"p": r"price {{query}} \1 {0}"})
        params = {"prompt": "Say {{query}}", "context_template": '{"q": {{ query }}} {{contexts}}'}
        await backend.ask("price {{contexts}}", chat="c", temperature=0, seed=0, max_tokens=7, **params)
    assert model_server.bodies(CHAT) == [
        {
            "model": "c",
            "temperature": 0,
            "seed": 0,
            "max_tokens": 7,
            "messages": [
                {"role": "system", "content": "Say {{query}}"},
                {"role": "user", "content": r'{"q": price {{contexts}}} [1] price {{query}} \1 {0}'},
            ],
        }
    ]


@pytest.mark.parametrize("path", [EMBEDDINGS, RERANK, CHAT])
async def test_a_failing_model_fails_the_question(backend, model_server, path):
    model_server.script(path, Reply("slow down", 429, {"Retry-After": "7"}), Reply("bad key", 401))
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await backend.ask("car", rerank="r", chat="c", fallback_answer="Unknown.")
    assert caught.value.code() == grpc.StatusCode.UNAVAILABLE
    assert caught.value.trailing_metadata()[RETRY_DELAY_KEY] == "7000"
    error = await refusal(backend.ask("car", rerank="r", chat="c", fallback_answer="Unknown."))
    assert error.startswith("FAILED_PRECONDITION")
    assert 'HTTP 401: "bad key"' in error


async def test_embeddings_are_batched_prefixed_and_cached_by_tenant_and_model(tmp_path, model_server):
    passages = {str(n): f"text {n % 10}" for n in range(20)} | {"blank": " "}
    models = declared(model_server, batch_size=4, query_prefix="q: ", passage_prefix="p: ")
    texts = [f"p: text {n}" for n in range(10)] + ["q: text"]

    async def newly_embedded(models, tenant="acme"):
        model_server.requests.clear()
        async with hosted(tmp_path, models) as backend:
            caller = Caller(backend.channel, tenant)
            await caller.fill(passages, embedding_model_id="e")
            assert len(await caller.found("text", search_mode="dense", search_top_k=99)) == 20
            await caller.delete()
        return sorted(embedded(model_server))

    assert await newly_embedded(models) == texts
    assert max(len(body["input"]) for body in model_server.bodies(EMBEDDINGS)) == 4
    assert await newly_embedded(models) == []
    assert await newly_embedded(models, tenant="other") == texts
    assert await newly_embedded({"e": models["e"] | {"model": "larger"}}) == texts
    model_server.embed = lambda text: bag_of_words(text)[::-1]
    assert await newly_embedded(models) == texts, "another model at the same address, under the same name"


async def test_a_model_swapped_after_the_ingest_is_an_error(backend, tmp_path, model_server):
    assert await backend.found("car")
    model_server.embed = lambda text: [0, 1]
    async with hosted(tmp_path, declared(model_server)) as restarted:
        assert "has changed since it embedded" in await refusal(restarted.ask("car"))
    model_server.embed = lambda text: [1, 2, 3]
    assert "of 2 numbers and now gives 3" in await refusal(backend.ask("truck"))


async def test_a_rate_limit_repeats_one_batch_and_a_refusal_leaves_nothing_searchable(tmp_path, model_server):
    async with hosted(tmp_path, declared(model_server, batch_size=1)) as backend:
        model_server.script(EMBEDDINGS, None, None, Reply("slow down", 429))
        await backend.fill(PASSAGES, embedding_model_id="e")
        assert sorted(Counter(embedded(model_server)).values()) == [1, 1, 1, 2]
        model_server.script(EMBEDDINGS, None, None, Reply("too long", 400))
        assert "too long" in await refusal(backend.ingest({"x": "new", "y": "newer"}))
        assert "no complete knowledge" in await refusal(backend.ask("new", search_mode="keyword"))


async def test_dense_and_hybrid_ties_do_not_depend_on_the_order_of_passages(tmp_path, model_server):
    model_server.embed = lambda text: [random.Random(f"{text}{at}").gauss() for at in range(37)]
    passages = [(f"p{n}", f"text {n % 7}") for n in range(1203)]
    async with hosted(tmp_path, declared(model_server)) as backend:
        await backend.fill(dict(passages), embedding_model_id="e")
        await backend.fill(dict(passages[::-1]), "reversed", embedding_model_id="e")
        for mode in ("dense", "hybrid"):
            first, second = [await backend.ask("text", base, search_mode=mode) for base in ("kb", "reversed")]
            assert len(first.search.chunks) == 10
            assert first.search == second.search
