"""Keyword search against published figures, scored by trec_eval."""

import asyncio
import csv
import json
import random
from statistics import fmean

import pytest
import pytrec_eval

from tests.builtin.hosting import hosted


def scifact(folder):
    def rows(name):
        return map(json.loads, (folder / name).read_bytes().splitlines())

    qrels = {}
    for row in csv.DictReader((folder / "qrels/test.tsv").read_text().splitlines(), delimiter="\t"):
        qrels.setdefault(row["query-id"], {})[row["corpus-id"]] = int(row["score"])
    passages = {row["_id"]: f"{row['title']}\n{row['text']}" for row in rows("corpus.jsonl")}
    return passages, {row["_id"]: row["text"] for row in rows("queries.jsonl") if row["_id"] in qrels}, qrels


def squad(path):
    passages, questions, qrels = {}, {}, {}
    for article in json.loads(path.read_bytes())["data"]:
        for paragraph in article["paragraphs"]:
            passage_id = str(len(passages))
            passages[passage_id] = paragraph["context"]
            for pair in paragraph["qas"]:
                questions[pair["id"]], qrels[pair["id"]] = pair["question"], {passage_id: 1}
    return passages, questions, qrels


async def rankings(backend, base, questions, at_once=16):
    slots = asyncio.Semaphore(at_once)

    async def ask(question):
        async with slots:
            return [(c.passage_id, c.score) for c in (await backend.ask(question, base)).search.chunks]

    return dict(zip(questions, await asyncio.gather(*map(ask, questions.values())), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "lowest", "highest"),
    [
        ("scifact", 0.679 - 0.015, 0.679 + 0.015),
        ("xquad/xquad.en.json", 0.95, 1),
        ("xquad/xquad.zh.json", 0.95, 1),
        ("cmrc2018/cmrc2018_dev.json", 0.95, 1),
    ],
)
async def test_ndcg10(tmp_path, shared_data, name, lowest, highest):
    passages, questions, qrels = (scifact if name == "scifact" else squad)(shared_data / name)
    async with hosted(tmp_path) as backend:
        await backend.fill(passages)
        found = await rankings(backend, "kb", questions)
    run = {id: {passage: -rank for rank, (passage, _) in enumerate(hits)} for id, hits in found.items()}
    scores = pytrec_eval.RelevanceEvaluator(qrels, {"ndcg_cut_10"}).evaluate(run)
    ndcg10 = fmean(scores.get(id, {}).get("ndcg_cut_10", 0) for id in questions)
    print(f"{name}: {ndcg10:.4f}")
    assert lowest <= ndcg10 <= highest


async def test_order_of_passages_and_concurrency_change_no_bit_of_any_score(tmp_path, shared_data):
    passages, questions, _ = scifact(shared_data / "scifact")
    shuffled = random.Random(1).sample(list(passages.items()), len(passages))
    questions = dict(list(questions.items())[:100])
    async with hosted(tmp_path) as backend:
        await backend.fill(passages, "in order")
        await backend.fill(dict(shuffled), "shuffled")
        expected = await rankings(backend, "in order", questions, at_once=1)
        assert await rankings(backend, "shuffled", questions, at_once=64) == expected
