"""The built-in BM25, as `ragmeter serve-backend`, beside bm25s. Run as a module, it is the bm25s side."""

import json
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.speed import texts
from benchmarks.speed.measuring import Row, fresh_cli, in_turns, peak_mb, seconds_of

PASSAGES = 100_000
LEAST_AGREEMENT = 0.8


def questions() -> list[str]:
    return [json.loads(line)["text"] for line in (texts.DATA / "scifact/queries.jsonl").open()][:300]


def write_corpus(path: Path) -> None:
    """Each passage is five sentences of SciFact's abstracts."""
    sentences = [sentence for passage in texts.passages("English") for sentence in passage.split(". ")]
    chance = random.Random(0)
    path.write_text(
        "".join(json.dumps(". ".join(chance.choices(sentences, k=5))) + "\n" for _ in range(PASSAGES))
    )


def with_bm25s(corpus: Path) -> dict:
    import bm25s
    import Stemmer

    def tokens(batch: list[str]) -> object:
        return bm25s.tokenize(batch, stopwords="en", stemmer=stemmer, show_progress=False)

    def top(question: str) -> list[int]:
        return index.retrieve(tokens([question]), k=10, show_progress=False).documents[0].tolist()

    stemmer, index, rankings = Stemmer.Stemmer("english"), bm25s.BM25(k1=1.2), []
    build = seconds_of(lambda: index.index(tokens(list(map(json.loads, corpus.open()))), show_progress=False))
    query = seconds_of(lambda: rankings.extend(map(top, questions())))
    return {"figures": (build, 1000 * query / len(rankings), peak_mb(os.getpid())), "rankings": rankings}


def with_built_in(corpus: Path) -> dict:
    import grpc

    from ragmeter.backend.v1 import knowledge_base_pb2 as bases
    from ragmeter.backend.v1 import (
        knowledge_base_pb2_grpc,
        knowledge_pb2,
        knowledge_pb2_grpc,
        session_pb2,
        session_pb2_grpc,
    )
    from ragmeter.messages import batches

    def top(question: str) -> list[int]:
        request = session_pb2.KnowledgeQARequest(
            knowledge_base_id="kb", question=question, params={"search_top_k": 10}
        )
        return [int(chunk.passage_id) for chunk in session.KnowledgeQA(request).search.chunks]

    with fresh_cli() as cli:
        server, rankings = cli.serve(command="serve-backend"), []
        channel = grpc.insecure_channel(server.address)
        session = session_pb2_grpc.SessionServiceStub(channel)
        create = bases.CreateKnowledgeBaseRequest(knowledge_base={"id": "kb"})
        knowledge_base_pb2_grpc.KnowledgeBaseServiceStub(channel).CreateKnowledgeBase(create)
        passages = ({"id": str(n), "text": json.loads(line)} for n, line in enumerate(corpus.open()))
        kind = knowledge_pb2.CreateKnowledgeRequest
        requests = (
            kind(knowledge_base_id="kb", knowledge_id="k", passages=batch.passages)
            for batch in batches(kind, "passages", passages)
        )
        build = seconds_of(lambda: knowledge_pb2_grpc.KnowledgeServiceStub(channel).CreateKnowledge(requests))
        query = seconds_of(lambda: rankings.extend(map(top, questions())))
        return {"figures": (build, 1000 * query / len(rankings), peak_mb(server.pid)), "rankings": rankings}


def rows() -> Iterator[Row]:
    with fresh_cli() as cli:
        corpus, rankings = cli.folder / "corpus.jsonl", {}
        write_corpus(corpus)

        def turn(name: str, result: dict) -> tuple[float, ...]:
            rankings[name] = result["rankings"]
            return tuple(result["figures"])

        ours, theirs = in_turns(
            3,
            lambda: turn("ours", with_built_in(corpus)),
            lambda: turn("theirs", cli.run("-m", __name__, corpus, program=sys.executable).json()),
        )
    # Their tokenizers differ in details, so the rankings are alike rather than equal.
    agreement = fmean(len(set(one) & set(other)) / 10 for one, other in zip(*rankings.values(), strict=True))
    if agreement < LEAST_AGREEMENT:
        sys.exit(f"The two share only {agreement:.0%} of their top ten, so the times do not compare.")
    for what, unit, mine, other in zip(
        ("build", "query", "peak memory"), ("s", "ms", "MB"), ours, theirs, strict=True
    ):
        beside = f"bm25s: {other:.3g} {unit}" + (
            f"; {agreement:.0%} of the top ten agree" if what == "query" else ""
        )
        target, met = ("", None) if what == "query" else ("> 1", other > mine)
        yield Row(
            f"BM25, {PASSAGES:,} passages, {what}", f"{mine:.3g} {unit}", beside, other / mine, target, met
        )


if __name__ == "__main__":
    print(json.dumps(with_bm25s(Path(sys.argv[1]))))
