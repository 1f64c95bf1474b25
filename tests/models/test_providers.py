"""What real providers do differently, through the whole service. The error texts are theirs."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from evaluation_server.config.settings import Settings
from evaluation_server.metrics.judge.replies import Unusable, read_reply
from ragmeter import Status
from tests.judge.scripted import ScriptedJudge, finished, row
from tests.support.model_server import CHAT, EMBEDDINGS, RERANK, Reply, completion
from tests.support.service import start_numbered


def refused(message, status=400):
    return Reply({"error": {"message": message}}, status)


@pytest.fixture
def with_model(start_service, model_server):
    return lambda kind: start_service(f'[models.m]\ntype = "{kind}"\nurl = "{model_server.url}"')


def answers(client, server, replies, concurrency=16, **params):
    """Each question gets its own replies, of which the last repeats."""

    def chat(body):
        mine = replies[int(body["messages"][-1]["content"].split()[-1])]
        return mine.pop(0) if len(mine) > 1 else mine[0]

    server.chat = chat
    return finished(start_numbered(client, len(replies), params=params, concurrency=concurrency))


def test_only_a_whole_answer_is_scored(with_model, model_server):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Who"}, {"text": "le"}]
    passing = [
        completion("Half", "insufficient_system_resource"),
        completion("Half", "aborted"),
        Reply({"error": {"code": 429, "message": "Rate limited upstream"}}),
        Reply({"choices": [{"message": {"content": "Half"}, "error": {"code": 502, "message": "down"}}]}),
        completion(parts),
    ]
    final = {
        "content filter": completion("Half", "content_filter"),
        "before it answered": completion("<think>Let me see", "length"),
        "server's own token limit": completion("Half", "length"),
        "No credits": Reply({"error": {"code": 402, "message": "No credits"}}),
    }
    replies = [[one, completion("Whole")] for one in passing] + [[one] for one in final.values()]
    result, pairs = answers(with_model("chat"), model_server, replies)

    assert [pairs[f"q{at}"].output.answer for at in range(5)] == ["Whole"] * 5
    for at, cause in enumerate(final, 5):
        assert cause in pairs[f"q{at}"].error
    assert (result.task.status, result.scored["rougel"]) == (Status.PARTIAL, 5)


def test_an_answer_cut_by_the_users_limit_is_scored_and_counted(with_model, model_server):
    model_server.script(
        CHAT,
        refused("Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        refused("parameter.enable_thinking must be set to false for non-streaming calls"),
    )
    replies = [[completion("item 0", "length")], [completion("Whole")], [completion(None, "length")]]
    # One at a time, so that the last request to arrive was made after both refusals.
    result, pairs = answers(with_model("chat"), model_server, replies, concurrency=1, max_tokens=2)

    assert (result.scored["rougel"], result.summary.usage.cut_answers) == (2, 1)
    assert "max_tokens cut 1 of the answers short" in result.summary.warnings[0]
    assert (pairs["q0"].output.usage.cut_answers, bool(pairs["q2"].error)) == (1, True)
    assert {"max_completion_tokens": 2, "enable_thinking": False}.items() <= model_server.bodies(CHAT)[
        -1
    ].items()


@pytest.mark.parametrize("kept", [4096, 2050])
def test_a_prompt_that_ollama_cut_gives_no_verdict_and_none_is_cached(start_service, model_server, kept):
    judge, context = ScriptedJudge(model_server), 4096

    def ollama(body):
        tokens = sum(len(re.findall(r"\w+|[^\w\s]", one["content"])) for one in body["messages"])
        said = "OK" if body.get("max_tokens") == 16 else judge.reply(body)
        return completion(said, prompt_tokens=tokens if tokens <= context else kept)

    model_server.chat = ollama
    texts = {"short": "word " * 3000, "just over": "word, " * 2100, "far over": "word " * 9000}
    rows = [row(name, "word", contexts=[text]) for name, text in texts.items()]
    handle = start_service(judge.toml()).score(rows, metrics=["faithfulness"])
    result, pairs = finished(handle)

    assert result.scored == {"faithfulness": 1}
    assert all(
        "OLLAMA_CONTEXT_LENGTH" in pairs[name].metric_errors["faithfulness"] for name in list(texts)[1:]
    )
    context, asked = 16384, judge.calls
    handle.resume()
    assert (handle.wait().scored, judge.calls) == ({"faithfulness": 3}, asked + 2)


def test_a_prompt_that_happens_to_count_as_a_power_of_two_is_scored(with_model, model_server):
    model_server.script(CHAT, completion("Whole", prompt_tokens=2048), completion("", prompt_tokens=2072))
    assert start_numbered(with_model("chat"), 1).wait().task.status is Status.SUCCEEDED


@pytest.mark.parametrize(
    ("unwanted", "message"),
    [
        ("maxItems", "output_format.schema: For 'array' type, property 'maxItems' is not supported"),
        ("max_tokens", "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum"),
        ("max_tokens", "This model's maximum context length is 4096 tokens. However, you requested 4400"),
    ],
)
def test_the_judge_leaves_out_only_what_is_refused(start_service, model_server, unwanted, message):
    judge = ScriptedJudge(model_server)
    model_server.chat = lambda body: refused(message) if unwanted in json.dumps(body) else judge.reply(body)
    client = start_service(judge.toml("concurrency = 1"))
    rows = [row(f"q{n}", question="x", contexts=[f"x {n}"]) for n in range(3)]

    assert client.score(rows, metrics=["context_relevance"]).wait().scored == {"context_relevance": 3}
    assert (judge.calls, "response_format" in model_server.bodies(CHAT)[-1]) == (4, True)


def test_embedding_batches_shrink_to_fit_and_a_passage_over_the_limit_is_named(with_model, model_server):
    usual, client = model_server._embeddings, with_model("embedding")

    def dashscope(body):
        if len(body["input"]) > 10:
            return refused("batch size is invalid, it should not be larger than 10.")
        return refused("Range of input length") if max(map(len, body["input"])) > 500 else usual(body)

    model_server._embeddings = dashscope
    assert start_numbered(client, 100, limit=2).wait().task.status is Status.SUCCEEDED
    assert sum(len(body["input"]) > 10 for body in model_server.bodies(EMBEDDINGS)) <= 6

    passages = [{"id": f"p{n}", "text": f"new {n} " * (200 if n == 7 else 1)} for n in range(20)]
    dataset = client.upload([{"id": "q", "text": "new", "relevant": {"p1": 1}}], passages)
    assert re.search("Passage 'p7' .* chunk_size", client.start(dataset.id).wait().task.error)


def voyage(body):
    if "top_n" in body:
        return Reply({"detail": "Argument 'top_n' is not supported by our API"}, 400)
    return Reply({"data": [{"index": at, "relevance_score": at} for at in range(len(body["documents"]))]})


def tei(body):
    if "texts" not in body:
        return Reply(b"Failed to deserialize the JSON body: missing field `texts` at line 1", 422)
    return Reply([{"index": at, "score": at} for at in range(len(body["texts"]))])


@pytest.mark.parametrize("provider", [voyage, tei])
def test_other_rerank_shapes(with_model, model_server, provider):
    model_server._rerank = provider
    client = with_model("rerank")
    passages = [{"id": f"p{n}", "text": "car " + "x " * n} for n in range(3)]
    dataset = client.upload(
        [{"id": f"q{n}", "text": "car", "relevant": {"p0": 1}} for n in range(2)], passages
    )
    _, pairs = finished(client.start(dataset.id, concurrency=1))
    assert list(pairs["q1"].output.retrieved) == ["p2", "p1", "p0"]
    assert len(model_server.bodies(RERANK)) == 3


@pytest.mark.parametrize(
    "text",
    [
        """{'reason': 'It\\'s "a",\\n}', 'verdict': ['ok',],}""",
        """Sure: {reason: "It's \\"a\\",\n}", verdict: ["ok"]} That's all.""",
    ],
)
def test_near_json_with_one_reading_is_read(text):
    assert read_reply(text, dict) == {"reason": 'It\'s "a",\n}', "verdict": ["ok"]}


@pytest.mark.parametrize("text", ['{"verdict": "ok"', "{'reason': 'it's', 'verdict': 'ok'}", '{"a": b c}'])
def test_near_json_that_needs_a_guess_is_not(text):
    with pytest.raises(Unusable):
        read_reply(text, dict)


def test_the_recipes_are_valid_settings():
    page = (Path(__file__).parents[2] / "docs/providers.md").read_text()
    models = Settings(**tomllib.loads(page.split("```toml")[1].split("```")[0])).models
    assert {"ollama", "vllm", "openai", "azure", "deepseek", "qwen"} <= models.keys()
