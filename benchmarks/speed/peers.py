"""The same metrics, as a careful user of the usual libraries would compute them.

`python -m benchmarks.speed.peers score FILE` and `ask ADDRESS COUNT` print their means as JSON.
"""

import json
import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean

import jieba
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from benchmarks.speed.trec_peer import retrieval_means

ORDERS = (1, 2, 4)
ROUGES = ["rouge1", "rouge2", "rougeL"]

Scores = Callable[[str, str], list[float]]

jieba.setLogLevel(logging.ERROR)
_jieba_cache = tempfile.TemporaryDirectory()
jieba.dt.tmp_dir = _jieba_cache.name


class Spaces:
    def tokenize(self, text: str) -> list[str]:
        return text.split()


def cutting(scores: Scores, cut: Callable[[str], Iterable[str]]) -> Scores:
    return lambda answer, reference: scores(" ".join(cut(answer)), " ".join(cut(reference)))


def python_six(spaced: bool) -> Scores:
    options = {"effective_order": True, "smooth_method": "add-k", "lowercase": True}
    bleus = [
        sacrebleu.BLEU(max_ngram_order=n, tokenize="none" if spaced else "13a", **options) for n in ORDERS
    ]
    rouge = RougeScorer(ROUGES, tokenizer=Spaces() if spaced else None)

    def scores(answer: str, reference: str) -> list[float]:
        rouges = [score.fmeasure for score in rouge.score(reference, answer).values()]
        return [bleu.sentence_score(answer, [reference]).score / 100 for bleu in bleus] + rouges

    return scores


def rust_six(spaced: bool) -> Scores:
    import bleuscore
    from rouge_score_rs import rouge_scorer

    rouge = rouge_scorer.RougeScorer(ROUGES, tokenizer=Spaces() if spaced else None)

    def scores(answer: str, reference: str) -> list[float]:
        rouges = rouge.score(reference, answer)
        bleus = [bleuscore.compute([[reference]], [answer], max_order=n, smooth=True)["bleu"] for n in ORDERS]
        return bleus + [rouges[name].fmeasure for name in ROUGES]

    return scores


def python_lsum(spaced: bool) -> Scores:
    rouge = RougeScorer(["rougeLsum"], tokenizer=Spaces() if spaced else None)

    def scores(answer: str, reference: str) -> list[float]:
        lines = (text.replace("。", "\n").replace(". ", "\n") for text in (reference, answer))
        return [rouge.score(*lines)["rougeLsum"].fmeasure]

    return scores


def means(rows: Iterable[dict]) -> dict[str, float]:
    english, chinese = python_six(False), cutting(python_six(True), jieba.cut)
    qrels, run, texts = {}, {}, []
    for row in rows:
        qrels[row["id"]] = row["relevant"]
        run[row["id"]] = {passage: -rank for rank, passage in enumerate(row["retrieved"])}
        scores = (
            chinese if any("\u4e00" <= character <= "\u9fff" for character in row["answer"][:40]) else english
        )
        texts.append(scores(row["answer"], row["references"][0]))
    return retrieval_means(run, qrels) | {"rougel": fmean(scores[-1] for scores in texts)}


def ask_serially(address: str, count: int) -> dict[str, float]:
    import grpc

    from benchmarks.speed import texts
    from ragmeter.backend.v1 import session_pb2, session_pb2_grpc

    stub = session_pb2_grpc.SessionServiceStub(grpc.insecure_channel(address))
    references = [texts.mixed_pair(number)[1] for number in range(count)]

    def asked(number: int) -> dict:
        reply = stub.KnowledgeQA(session_pb2.KnowledgeQARequest(question=f"question {number}"))
        truth = {"id": str(number), "references": [references[number]], "relevant": texts.relevant(number)}
        return truth | {
            "answer": reply.answer,
            "retrieved": [chunk.passage_id for chunk in reply.search.chunks],
        }

    jieba.initialize()
    started = time.process_time()
    return means(map(asked, range(count))) | {"cpu_seconds": time.process_time() - started}


if __name__ == "__main__":
    if sys.argv[1] == "score":
        with Path(sys.argv[2]).open("rb") as lines:
            print(json.dumps(means(map(json.loads, lines))))
    else:
        print(json.dumps(ask_serially(sys.argv[2], int(sys.argv[3]))))
