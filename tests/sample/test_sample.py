import math
from collections import Counter
from statistics import fmean

import pyarrow.parquet as pq
import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output
from evaluation_server.matching.tokens import Tokenizer
from scripts.build_sample import DATASET, tables
from tests.support.scoring import Scorer


def rows(name):
    return pq.read_table(DATASET / "samples" / f"{name}.parquet").to_pylist()


@pytest.mark.parametrize("name", ["queries", "corpus", "answers", "qrels", "qas"])
def test_parquet_files_hold_the_source(name):
    assert rows(name) == tables()[name].to_pylist(), "run `python -m scripts.build_sample`"


def test_every_question_has_an_answer_and_a_passage_that_gives_it():
    questions = {row["id"] for row in rows("queries")}
    assert Counter(row["language"] for row in rows("queries")) == {"en": 30, "zh": 30}
    assert {row["qid"] for row in rows("qas")} == questions
    assert {row["aid"] for row in rows("qas")} == {row["id"] for row in rows("answers")}
    assert {row["qid"] for row in rows("qrels") if row["score"] == 2} == questions
    assert {row["pid"] for row in rows("qrels")} <= {row["id"] for row in rows("corpus")}


def test_passages_are_distinct():
    corpus = rows("corpus")
    assert len({row["id"] for row in corpus}) == len({row["text"] for row in corpus}) == len(corpus)


def test_keyword_search_leaves_room_to_improve():
    def words(text):
        return Counter(Tokenizer()(text).without_punctuation().tokens)

    passages = {row["id"]: words(row["text"]) for row in rows("corpus")}
    having = Counter(word for passage in passages.values() for word in passage)
    mean_length = fmean(passage.total() for passage in passages.values())

    def bm25(query, passage):
        damping = 1.2 * (0.25 + 0.75 * passage.total() / mean_length)
        return sum(
            math.log((len(passages) + 1) / (having[word] + 0.5)) * passage[word] / (passage[word] + damping)
            for word in query
        )

    def ndcg(row):
        query = words(row["text"])
        ranking = sorted(passages, key=lambda id_: -bm25(query, passages[id_]))
        question = Question(
            row["id"], relevant={r["pid"]: r["score"] for r in qrels if r["qid"] == row["id"]}
        )
        return (
            Scorer(["ndcg10"]).score(question, Output(retrieved=tuple(ranking))).retrieval_metrics["ndcg10"]
        )

    qrels = rows("qrels")
    assert 0.75 < fmean(map(ndcg, rows("queries"))) < 0.9
