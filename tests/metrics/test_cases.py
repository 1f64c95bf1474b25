"""Inputs on which other tools go wrong, and the edges of our own definitions."""

import pickle
import random
import subprocess
import sys
import tracemalloc

import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output, Scores
from tests.support.scoring import Scorer

RETRIEVAL = ["precision", "recall", "ndcg3", "ndcg10", "mrr", "map"]
ANSWER = ["bleu1", "bleu2", "bleu4", "rouge1", "rouge2", "rougel", "exact_match", "contains"]


def rank(relevant, returned, metrics=()):
    question = Question("q", relevant=dict.fromkeys(relevant, 1))
    return Scorer(metrics).score(question, Output(retrieved=tuple(returned))).retrieval_metrics


def answer(text, *references, metrics=()):
    return Scorer(metrics).score(Question("q", references=references), Output(text)).generation_metrics


@pytest.mark.parametrize(
    ("relevant", "returned", "expected"),
    [
        ("1", "7891", {"precision": 0.25, "mrr": 0.25, "map": 0.25, "ndcg3": 0, "ndcg10": 0.4307}),
        ("1234", "1789", {"map": 0.25}),
        ("123", "1", {"ndcg10": 0.4693}),
        ("1", "11", dict.fromkeys(RETRIEVAL, 1)),
        ("1", "771", {"mrr": 0.5}),
        ("1", "", dict.fromkeys(RETRIEVAL, 0)),
    ],
)
def test_rankings(relevant, returned, expected):
    assert rank(relevant, returned, list(expected)) == pytest.approx(expected, abs=5e-5)


def test_a_question_with_no_results_stays_in_the_mean():
    assert [rank("1", returned)["mrr"] for returned in ("1", "")] == [1, 0]


@pytest.mark.parametrize(
    ("text", "reference", "expected"),
    [
        ("London.", "Paris.", dict.fromkeys(ANSWER, 0)),
        ("Oslo", "oslo.", {"bleu4": 1, "rouge1": 1, "exact_match": 1}),
        ("Yes. London was wrong.", "Yes. Paris is right.", {"bleu4": 0.3195, "rouge1": 0.25}),
        ("It is 3.99", "It is 3.14", {"rouge1": 0.6667}),
        ("the the the the cat", "the cat", {"rouge1": 0.5714}),
        ("仓库周日不发货", "仓库周日不发货。", {"bleu4": 1, "rougel": 1}),
        ("退货需要3天。", "保修期为3年。", {"rougel": 0.25}),
        (
            "中华人民共和国的首都是北京。",
            "北京是中华人民共和国的首都。",
            {"bleu4": 0.5623, "rouge2": 0.5, "rougel": 0.6},
        ),
        ("Москва — столица", "Москва — столица", {"rouge1": 1}),
        ("서울은 수도입니다", "서울은 수도입니다", {"rouge1": 1}),
        ("ありがとう", "ありがとう", {"rouge1": 1}),
        ("The shop is not open on Sunday", "The shop is open on Sunday", {"rouge1": 0.9231}),
        (".", "Paris", dict.fromkeys(ANSWER, 0)),
        ("", "Paris", dict.fromkeys([*ANSWER, "rougelsum", "bleu4(smoothing=add_one_all)"], 0)),
        ("<think>Paris?</think>London", "Paris", dict.fromkeys(ANSWER, 0)),
        ("<think>It must be Paris", "Paris", dict.fromkeys(ANSWER, 0)),
    ],
)
def test_answers(text, reference, expected):
    assert answer(text, reference, metrics=list(expected)) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("text", "reference", "exact", "contains"),
    [
        ("The Eiffel Tower.", "an eiffel tower", 1, 1),
        ("It is the Eiffel Tower", "Eiffel Tower", 0, 1),
        ("Tower of Eiffel", "Eiffel Tower", 0, 0),
        ("a party", "art", 0, 0),
        ("It costs 50", "5", 0, 0),
        ("It is -5", "5", 0, 0),
        ("A.", "a", 1, 1),
        ("The answer is A", "A", 0, 1),
        ("B", "A", 0, 0),
        ("the", "A", 0, 0),
        ("", "The", 0, 0),
        ("Vitamin C", "vitamin A", 0, 0),
        ("Vitamin A is the one", "the vitamin A", 0, 1),
        ("首都是北京", "北京", 0, 1),
    ],
)
def test_exact_match_and_contains(text, reference, exact, contains):
    scores = answer(text, reference)
    assert (scores["exact_match"], scores["contains"]) == (exact, contains)


def test_the_best_reference_counts():
    scores = answer("red fox", "blue whale", "Red fox", "")
    assert scores == dict.fromkeys(["answer_match", *ANSWER], 1)


def test_whitespace_tokens_are_taken_as_they_are():
    name = "rouge1(tokenizer=whitespace)"
    assert answer("Oslo <think> .", "oslo <think> .", metrics=[name]) == {name: pytest.approx(2 / 3)}


def test_what_does_not_apply_is_absent():
    full = Question("q", references=("yes",), relevant={"1": 1})
    assert Scorer([]).score(full, Output()) == Scores()
    for empty in (Question("q"), Question("q", references=("", " ?", "—"), relevant={"1": 0, "2": -1})):
        assert Scorer([]).score(empty, Output("yes", ("1",), ("1",))) == Scores()
    assert rank("1", "1", ["map", "map(min_grade=2)"]) == {"map": 1}


def test_the_search_list_is_scored_apart():
    scores = Scorer(["mrr"]).score(Question("q", relevant={"1": 1}), Output(retrieved=(), search=("2", "1")))
    assert scores == Scores({"mrr": 0}, {}, {"mrr": 0.5})
    assert pickle.loads(pickle.dumps(scores)) == scores


def test_english_scoring_imports_nothing_heavy():
    program = (
        "import sys; from tests.support.scoring import Scorer; from evaluation_server.domain.pair import *;"
        "Scorer([]).score(Question('q', references=('café',)), Output('café'));"
        "print({'jieba', 'rjieba', 'scipy', 'pyarrow', 'charset_normalizer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize("unit", ["w{} ", "w{}. ", "{}", "<think>x", "甲乙", "\u0301\u0323"])
@pytest.mark.parametrize("huge_side", ["answer", "reference"])
def test_a_million_characters(unit, huge_side):
    huge = "red fox " + "".join(
        unit.format(number) for number in range(1_000_000 // len(unit.format(99_999)))
    )
    pair = (huge, "red fox") if huge_side == "answer" else ("red fox", huge)
    stat = "recall" if huge_side == "answer" else "precision"
    names = [f"{kind}(stat={stat})" for kind in ("rouge2", "rougel", "rougelsum")]
    assert answer(*pair, metrics=names) == dict.fromkeys(names, 1)


def test_a_long_reference_takes_little_memory():
    words = [f"w{number}" for number in range(60_000)]
    tracemalloc.start()
    scores = answer(" ".join(sorted(random.Random(0).sample(words, 50), key=words.index)), " ".join(words))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores["rougel"] == pytest.approx(100 / 60_050)
    assert peak < 40_000_000  # One mask for each word would take 240 MB.


def test_rougelsum_refuses_two_huge_texts():
    pair = Scorer(["rougelsum"]).result(Question(references=("word " * 40_000,)), Output("word " * 40_000))
    assert "Use rougel" in pair.metric_errors["rougelsum"]


def test_a_scoring_process_imports_neither_the_settings_nor_grpc():
    program = "import sys, evaluation_server.run.computing; print({'pydantic', 'grpc'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
