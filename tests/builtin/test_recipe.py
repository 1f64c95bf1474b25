"""Runs the recipe in docs/built-in-backend.md, with its models served on loopback."""

import re
import shlex
from contextlib import closing

import pytest

from tests.support.docs import code
from tests.support.model_server import CHAT, EMBEDDINGS, RERANK
from tests.support.processes import Ragmeter


def block(language):
    return code("docs/built-in-backend.md", language)[0]


def test_the_recipe(tmp_path, model_server):
    first, second = (shlex.split(line)[1:] for line in block("sh").splitlines())
    with closing(Ragmeter(tmp_path)) as ragmeter:
        ragmeter.configure(re.sub(r'https?://[^"]+', model_server.url, block("toml")))
        reranked = ragmeter.json(*first, OPENAI_API_KEY="sk-recipe")
        assert [len(model_server.bodies(path)) for path in (RERANK, CHAT)] == [60, 60]
        keys = {(r.path, r.headers.get("authorization")) for r in model_server.requests}
        assert keys == {(EMBEDDINGS, "Bearer sk-recipe"), (RERANK, None), (CHAT, None)}
        model_server.requests.clear()
        plain = ragmeter.json(*second, OPENAI_API_KEY="sk-recipe")
    # Only the fixed sentence is embedded again: to find the cache, and to confirm the model.
    assert [len(model_server.bodies(path)) for path in (EMBEDDINGS, RERANK, CHAT)] == [2, 0, 60]
    assert (
        reranked["metric"]["search_metrics"]["ndcg3"] == plain["metric"]["retrieval_metrics"]["ndcg3"] > 0.3
    )
    assert plain["summary"]["usage"]["cost"] == pytest.approx(60 * (100 * 0.15 + 10 * 0.60) / 1e6)
    assert [path.name for path in (ragmeter.data_dir / "builtin").iterdir()] == ["embeddings"]
