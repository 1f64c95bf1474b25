"""The lightrag preset against a real LightRAG, whose model is scripted."""

import json
import re
import subprocess
from contextlib import suppress

import httpx
import pytest

from evaluation_server.systems.http.section import HttpBackend
from tests.support.model_server import bag_of_words
from tests.support.processes import eventually, free_address
from tests.systems.harness import build, failure, hosted
from tests.systems.platforms import chunk
from tests.systems.web import BREAK, WebServer, events, refusal

pytestmark = pytest.mark.slow

KEY = "the-lightrag-key"
# LightRAG cuts the second file in two, and its references then put that file first for any question.
FILES = {
    "warranty.md": "The warranty lasts two years.",
    "manual.md": "Parcels ship on weekdays and the driver calls before noon so stay at home if you can. "
    "The refund takes ten days and goes back to your card once the parcel has reached us.",
}
QUESTION = "How long is the warranty?"


class Model(WebServer):
    def __init__(self):
        super().__init__()
        self.state = "well"

    def answer(self, call):
        if call.path.endswith("embeddings"):
            data = [
                {"index": at, "embedding": bag_of_words(one)} for at, one in enumerate(call.body["input"])
            ]
            return {"data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}}
        if self.state == "dead":
            return refusal(401, {"error": {"message": "the model's key was revoked"}})
        if call.body.get("stream"):
            rest = [BREAK] if self.state == "dying" else [chunk(content=" years."), chunk("stop"), "[DONE]"]
            return events(chunk(content="Two"), *rest)
        is_query = "high_level_keywords" in json.dumps(call.body)
        text = (
            json.dumps({"high_level_keywords": [], "low_level_keywords": ["shop"]})
            if is_query
            else "<|COMPLETE|>"
        )
        return {
            "choices": [
                {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            ]
        }


@pytest.fixture(scope="module")
def running(integrations, tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("lightrag"), free_address()
    (folder / ".env").touch()
    # LlamaIndex ships the vocabulary that tiktoken would download.
    [vocabulary] = integrations.parent.glob("lib/*/site-packages/llama_index/core/_static/tiktoken_cache")
    with Model() as model, (folder / "log").open("wb") as log:
        env = {
            "HOME": folder,
            "TIKTOKEN_CACHE_DIR": vocabulary,
            "LIGHTRAG_API_KEY": KEY,
            "EMBEDDING_DIM": 256,
        }
        env |= {"CHUNK_SIZE": 20, "CHUNK_OVERLAP_SIZE": 0, "COSINE_THRESHOLD": 0.1}
        for kind in ("LLM", "EMBEDDING"):
            env |= {
                f"{kind}_BINDING": "openai",
                f"{kind}_MODEL": "scripted",
                f"{kind}_BINDING_API_KEY": "none",
            }
            env[f"{kind}_BINDING_HOST"] = f"{model.url}/v1"
        command = [integrations / "lightrag-server", "--host", "127.0.0.1", "--port", address.split(":")[1]]
        options = {"cwd": folder, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        with subprocess.Popen(
            command, env={name: str(one) for name, one in env.items()}, **options
        ) as process:
            try:
                model.lightrag = f"http://{address}"
                fill(model.lightrag, process, folder / "log")
                yield model
            finally:
                process.kill()


def fill(url, process, log):
    def is_up():
        assert process.poll() is None, log.read_text()[-3000:]
        with suppress(httpx.TransportError):
            return client.get("/health").is_success

    def is_indexed():
        states = [one["status"] for one in client.get(f"/documents/track_status/{track}").json()["documents"]]
        assert "failed" not in states, log.read_text()[-3000:]
        return states == ["processed"] * len(FILES)

    with httpx.Client(base_url=url, headers={"X-API-Key": KEY}, trust_env=False, timeout=60) as client:
        eventually(is_up, 180)
        texts = {"texts": list(FILES.values()), "file_sources": list(FILES)}
        track = client.post("/documents/texts", json=texts).raise_for_status().json()["track_id"]
        eventually(is_indexed)


@pytest.fixture
def model(running, monkeypatch):
    monkeypatch.setenv("LIGHTRAG_API_KEY", KEY)
    running.state = "well"
    running.bridge = lambda **more: hosted(
        build(HttpBackend(url=running.lightrag, preset="lightrag", **more))
    )
    return running


def test_a_run_has_true_ranks_and_a_dead_model_fails_it(cli, model):
    rows = [{"question": QUESTION, "answer": "Two years.", "relevant": ["warranty.md"]}]
    (cli.folder / "questions.json").write_text(json.dumps(rows))
    command = ("run", "questions.json", "--url", model.lightrag, "--preset", "lightrag")

    result = cli.json(*command, LIGHTRAG_API_KEY=KEY)
    model.state = "dead"
    dead = cli.json(*command, LIGHTRAG_API_KEY=KEY, status=1)

    assert (
        result["metric"]["retrieval_metrics"]["mrr"]
        == result["metric"]["generation_metrics"]["exact_match"]
        == 1
    )
    assert result["summary"]["stage_latency_ms"]["first_token"] > 0
    assert (dead["task"]["status"], dead["scored"]) == ("STATUS_FAILED", {})
    assert "LightRAG could not run the query" in dead["task"]["error"]


async def test_the_order_is_the_searchs_and_not_that_of_the_references(model):
    body = {"query": QUESTION, "include_chunk_content": True}
    settings = {"body": body | {"query": "{{question}}"}, "retrieved": "references", "chunk_id": "file_path"}
    plain = HttpBackend(url=f"{model.lightrag}/query/stream", headers={"X-API-Key": KEY}, **settings)
    async with hosted(build(plain)) as as_listed, model.bridge() as system:
        listed, ranked, cut = (
            await as_listed.ask(QUESTION),
            await system.ask(QUESTION),
            await system.ask(QUESTION, top_k=1, search_top_k=1),
        )
    assert [one.passage_id for one in listed.search.chunks] == ["manual.md", "manual.md", "warranty.md"]
    assert [one.passage_id for one in ranked.search.chunks] == ["warranty.md", "manual.md", "manual.md"]
    assert [one.text for one in cut.search.chunks] == [FILES["warranty.md"]]


async def test_history_a_true_miss_a_dying_model_and_a_wrong_key(model):
    history = [{"role": "user", "content": "I am Ann."}, {"role": "assistant", "content": "Hello Ann."}]
    async with model.bridge(body={"mode": "naive"}) as system:
        assert (await system.ask(QUESTION, history=history)).answer == "Two years."
        assert [call.body["messages"][1:3] for call in model.calls if call.body.get("stream")][-1] == history
        miss = await system.ask("Zebras gallop quickly")
        assert (miss.answer[-12:], miss.HasField("search"), len(miss.search.chunks)) == (
            "[no-context]",
            True,
            0,
        )
        model.state = "dying"
        assert re.search("there is an error|cut off", (await failure(system.ask(QUESTION)))[1])
    async with model.bridge(api_key="another-key") as system:
        assert "HTTP 403" in (await failure(system.ask(QUESTION)))[1]
