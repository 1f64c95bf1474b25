"""The protocols, against real llama.cpp servers."""

import json

import pytest

from evaluation_server.config.models import ModelConfig
from evaluation_server.models.chat import ChatModel, Message
from tests.builtin.hosting import hosted, ids, refusal

pytestmark = pytest.mark.slow

PASSAGES = {
    "paris": "Paris is the capital of France.",
    "lyon": "Lyon is a city in France known for its food.",
    "doctor": "The physician prescribed antibiotics for the infection.",
    "bread": "Bread is baked from flour, water and yeast.",
}


@pytest.fixture
async def backend(tmp_path, llama_chat, llama_embedding, llama_rerank):
    models = {
        "chat": {"type": "chat", "url": llama_chat, "input_price": 1, "output_price": 2},
        "embedding": {"type": "embedding", "url": llama_embedding},
        "rerank": {"type": "rerank", "url": llama_rerank},
    }
    async with hosted(tmp_path, models) as backend:
        await backend.fill(PASSAGES, embedding_model_id="embedding")
        yield backend


async def test_dense_search_finds_what_shares_no_word(backend):
    question = "Which medicine did a doctor give?"
    assert await backend.found(question, search_mode="keyword") == []
    assert (await backend.found(question, search_mode="dense"))[0] == "doctor"


async def test_search_rerank_and_answer(backend):
    params = {"rerank_top_k": 1, "temperature": 0, "seed": 1, "max_tokens": 24}
    reply = await backend.ask("What is the capital of France?", chat="chat", rerank="rerank", **params)
    assert (len(reply.search.chunks), ids(reply.rerank)) == (4, ["paris"])
    assert "Paris" in reply.answer
    assert 0 < reply.usage.completion_tokens <= 24 < reply.usage.prompt_tokens
    assert reply.usage.cost > 0


async def test_a_passage_too_long_for_the_model_fails_at_once_with_the_remedy(backend):
    long = {"long": "bread and butter " * 400}
    error = await refusal(backend.ingest(long))
    assert error.startswith("FAILED_PRECONDITION")
    assert "chunk_size" in error
    await backend.fill(long, "chunked", embedding_model_id="embedding", chunk_size=1000)
    assert set(await backend.found("toast", "chunked")) == {"long"}


async def test_a_schema_and_a_token_limit_are_obeyed(llama_chat):
    chat = ChatModel("chat", ModelConfig(type="chat", url=llama_chat))
    schema = {
        "type": "object",
        "properties": {"wet": {"type": "boolean"}},
        "required": ["wet"],
        "additionalProperties": False,
    }
    shaped = await chat.complete(
        [Message("user", "Is water wet?")], temperature=0, max_tokens=40, schema=schema
    )
    cut = await chat.complete([Message("user", "Tell a long story.")], temperature=0, max_tokens=3)
    await chat.close()
    assert (list(json.loads(shaped.text)), shaped.finish_reason) == (["wet"], "stop")
    assert (cut.usage.completion_tokens, cut.finish_reason) == (3, "length")
