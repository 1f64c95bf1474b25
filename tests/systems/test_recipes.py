"""Runs the recipes as the pages print them, with only the addresses changed."""

import shlex
import socket
import sys

import pytest

from tests.support.docs import code, samples
from tests.support.processes import eventually, free_address
from tests.systems.harness import Endpoint
from tests.systems.platforms import KEY, Dify

SYSTEMS = "docs/your-system.md"


def follow(cli, page, heading, addresses=None, before_commands=lambda: None, **env):
    """Returns the JSON of each command."""
    (cli.folder / "questions.jsonl").write_text(code(SYSTEMS, "json")[0])
    results = []
    for language, text in samples(page, heading, addresses):
        if language == "sh":
            before_commands()
            results += [cli.json(*shlex.split(line)[1:], **env) for line in text.splitlines()]
        else:
            (cli.folder / text.split()[1]).write_text(text)
    return results


def listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) == 0


def test_http(cli):
    def answer(body):
        if "question" in body:
            return {"answer": "On weekdays.", "retrieved": [{"id": "shipping", "text": "We ship."}]}
        sources = [{"metadata": {"doc_id": name}, "content": "…"} for name in ("shipping", "warranty")]
        return {"output": {"text": "Two years.", "sources": sources}}

    with Endpoint(answer) as endpoint:
        addresses = {"http://localhost:8000/ask": endpoint.url}
        plain, check, shaped = follow(cli, SYSTEMS, "An HTTP endpoint", addresses, SHOP_KEY="sk-shop")
    assert plain["metric"]["retrieval_metrics"]["mrr"] == 0.5
    assert "a final list of 2 (2 with an id, 2 with a text)" in check["checks"][-1]["detail"]
    assert shaped["metric"]["retrieval_metrics"]["mrr"] == 0.75
    assert shaped["metric"]["generation_metrics"]["exact_match"] == 0.5
    assert endpoint.requests[-1].body["k"] == 5
    assert endpoint.requests[-1].headers["authorization"] == "Bearer sk-shop"


def test_python(cli):
    check, result = follow(cli, SYSTEMS, "Python code")
    assert len((cli.folder / "my_rag.py").read_text().splitlines()) < 20
    assert len(check["checks"]) == 11
    assert result["scored"]["ndcg10"] >= 50
    assert 0.2 < result["metric"]["retrieval_metrics"]["ndcg10"] < 0.9


def test_grpc(cli):
    address = free_address()

    def start():
        cli.spawn("server.py", program=sys.executable)
        eventually(lambda: listens(address))

    check, result = follow(cli, SYSTEMS, "A gRPC backend", {"127.0.0.1:50052": address}, start)
    assert check["passed"]
    assert (result["task"]["in_place"], result["metric"]["retrieval_metrics"]["recall"]) == (True, 0.5)


@pytest.mark.slow
def test_weknora(cli, weknora):
    addresses = {"http://localhost:8080": weknora.url}
    check, result = follow(cli, "docs/weknora.md", "Evaluate WeKnora", addresses, WEKNORA_API_KEY=weknora.key)
    assert len(check["checks"]) == 11
    assert (result["task"]["rerank_model_id"], result["scored"]["rougel"]) == (weknora.rerank, 10)
    assert result["metric"]["search_metrics"]["recall"] >= result["metric"]["retrieval_metrics"]["recall"] > 0
    assert result["summary"]["chunks"]["unmatched"] == 0
    assert weknora.contents() == []


@pytest.mark.slow
def test_a_platform(cli):
    with Dify() as dify:
        addresses = {"http://localhost": dify.url}
        check, plain, changed = follow(
            cli, "docs/platforms.md", None, addresses, DIFY_API_KEY=KEY, SHOP_KEY=KEY
        )
    assert "a final list of 2 (2 with an id, 2 with a text)" in check["checks"][-1]["detail"]
    assert plain["task"]["backend"] == f"dify+{dify.url}/v1"
    assert plain["metric"]["generation_metrics"]["exact_match"] == 0.5
    assert (changed["metric"], dify.asked()[-1]["inputs"]) == (plain["metric"], {"region": "Oslo"})
    assert dify.conversations == {}
