"""Small inputs that once cost gigabytes, against a server whose memory is capped."""

import gzip
import resource
import tracemalloc

import psutil
import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.metrics import scorer
from ragmeter import Status
from ragmeter.backend.v1 import session_pb2
from tests.judge.scripted import row
from tests.support.backend import chunks
from tests.support.model_server import Reply
from tests.support.service import refusal, start_numbered

ROOM = 600 * 2**20


@pytest.fixture
def capped(cli, backend, model_server):
    cli.configure(backend.toml() + f'[backends.web]\nurl = "{model_server.url}/ask"\nattempts = 1')
    server = cli.serve()
    client = cli.client(server)
    start_numbered(client, 20).wait()
    client.process = psutil.Process(server.pid)
    # Scoring processes inherit it.
    resource.prlimit(server.pid, resource.RLIMIT_DATA, (client.process.memory_info().data + ROOM,) * 2)
    return client


@pytest.mark.slow
def test_what_would_cost_too_much_is_refused_at_its_limit(capped):
    def scoring(metrics=(), tags=None, **fields):
        one = row("a", "x", **fields)
        one["question"]["tags"] = tags or {}
        return str(refusal(capped.score, [one], metrics=metrics))

    assert "limits.references" in scoring(references=[str(n) for n in range(10_000)])
    assert "limits.retrieved_chunks" in scoring(retrieved=[str(n) for n in range(30_000)])
    assert "limits.text_characters" in scoring(retrieved=["x" * 2_000_000])
    assert "limits.text_characters" in scoring(tags={"topic": "x" * 2_000_000})
    assert "over 512 characters" in scoring(tags={"x" * 600: "y"})
    assert "over 100 tags" in scoring(tags={str(n): "y" for n in range(200)})
    assert "at most 100" in scoring([f"recall@{n}" for n in range(1, 5000)])
    assert "80%" in str(refusal(capped.start, params={"chunk_size": 60_000, "chunk_overlap": 59_999}))


def test_memory_does_not_grow_with_references_times_the_answers_length():
    question = Question("q", references=tuple(f"word{n} and word{n + 1}" for n in range(200)))
    pair = PairResult(0, question, Output(" ".join(f"word{n}" for n in range(600))))
    scorer.compute(["rouge2"], None, [PairResult(0, question, Output("warm"))])
    tracemalloc.start()
    scorer.compute(["rouge2"], None, [pair])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # One pointer for each reference and word of the answer.
    assert peak < 200 * 600 * 8


@pytest.mark.slow
def test_the_longest_list_costs_little_and_a_longer_one_fails_its_pair(capped, backend):
    def run(ids):
        backend.reply = lambda _: session_pb2.KnowledgeQAResponse(search=chunks(*ids))
        return start_numbered(capped, 1, params={"top_k": 30_000}).wait().task

    before = capped.process.cpu_times().user
    assert run(f"unknown {n}" for n in range(10_000)).status is Status.SUCCEEDED
    assert "limits.retrieved_chunks" in run(map(str, range(30_000))).error
    assert "ids together" in run(["x" * 2_000_000]).error
    assert capped.process.cpu_times().user - before < 3


@pytest.mark.slow
def test_a_packed_or_deep_reply_fails_its_pair_with_the_cause(capped, model_server):
    once = gzip.compress(b" " * 2**24) * 200
    replies = [
        Reply(gzip.compress(once), headers={"Content-Encoding": "gzip, gzip"}),
        Reply(gzip.compress(once), headers={"Content-Encoding": "gzip"}),
        Reply(once, headers={"Content-Encoding": "gzip"}),
        *(Reply(b'{"answer": "x", "retrieved": %s}' % (b"[" * n + b"]" * n)) for n in (400, 900, 100_000)),
        *(Reply(b'{"error": %s1%s}' % (b'{"a":' * n, b"}" * n)) for n in (400, 900, 100_000)),
    ]
    model_server.script("/v1/ask", *replies)

    task = start_numbered(capped, len(replies), backend="web", concurrency=1)

    assert task.wait().task.finished == len(replies)
    assert all(pair.error and "Unexpected" not in pair.error for pair in task.pairs())
