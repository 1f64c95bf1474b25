"""The protocol against a real server. Its model is far too small to judge, so no verdict is held right."""

import pytest

from tests.judge.scripted import finished, row

pytestmark = pytest.mark.slow


def test_llama_cpp_accepts_the_schemas_and_its_replies_are_read(start_service, llama_chat, llama_embedding):
    client = start_service(f"""
[judge]
model = "chat"
embedding_model = "embedding"
attempts = 1
max_tokens = 120
models.chat = {{type = "chat", url = "{llama_chat}"}}
models.embedding = {{type = "embedding", url = "{llama_embedding}"}}
""")
    fact = "Paris is the capital of France."
    rows = [row("a", fact, "What is the capital of France?", [fact], [fact])]
    metrics = ["correctness", "answer_relevance", "context_relevance", "faithfulness", "semantic_similarity"]
    result, pairs = finished(client.score(rows, metrics=metrics))

    # The grammar that the server makes of a schema leaves a small model only these ways to fail.
    for error in pairs["a"].metric_errors.values():
        assert any(cause in error for cause in ("cut off", "calls the answer", "by number")), error
    assert result.metric.generation_metrics["semantic_similarity"] == pytest.approx(1, abs=1e-3)
    assert {verdict.metric for verdict in pairs["a"].verdicts} - {"semantic_similarity"}
    assert result.summary.judge_usage.completion_tokens > 0
