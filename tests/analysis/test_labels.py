"""Stages, languages and slices."""

import pytest

from evaluation_server.analysis.diagnosis import stage_of
from evaluation_server.analysis.slices import slices_of
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output, PairResult, Scores
from evaluation_server.matching.languages import language_of


@pytest.mark.parametrize(
    ("output", "answer_scores", "stage"),
    [
        (None, {}, "backend_error"),
        (Output(retrieved=()), {"rougel": 1}, "not_found_by_search"),
        (Output(retrieved=("judged-irrelevant",), search=("a",)), {}, "not_found_by_search"),
        (Output(retrieved=("a",), search=("a", "gold")), {}, "dropped_by_reranker"),
        (Output(retrieved=("a", "b", "c", "gold")), {"rougel": 0}, "ranked_low"),
        (Output(retrieved=("a", "a", "a", "b", "gold")), {}, "ok"),
        (Output(retrieved=("gold",)), {"rougel": 0.2, "contains": 0, "faithfulness": 1}, "answered_badly"),
        (Output(retrieved=("gold",)), {"rougel": 0.2, "contains": 1}, "ok"),
        (Output(retrieved=("gold",)), {"rougel": 0.9, "correctness": 0}, "answered_badly"),
        (Output(retrieved=("gold",)), {"rougel": 0.1, "correctness": 1}, "ok"),
        (Output("an answer without a list"), {"faithfulness": 0.2}, "answered_badly"),
        (Output("an answer without a list"), {}, "not_judged"),
    ],
)
def test_a_pair_is_labelled_with_the_first_stage_that_failed_it(output, answer_scores, stage):
    question = Question("q", relevant={"gold": 2, "judged-irrelevant": 0})

    assert stage_of(PairResult(0, question, output, Scores(generation_metrics=answer_scores))) == stage


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Amazon Web Services Elastic Load Balancer 是什么？", "zh"),
        ("kubectl get pods 报错", "zh"),
        ("如何配置 the Lord of the Rings", "zh"),
        ("The Lord of the Rings 的作者是谁？", "zh"),
        ("iPhone 15 Pro Max价格", "zh"),
        ("What does 中华人民共和国 mean?", "en"),
        ("What is 道?", "en"),
        ("Tell me about the history of 北京 please", "en"),
        ("What’s the value of π?", "en"),
        ("Google Cloud Storage 設定方法は", "ja"),
        ("Samsung Galaxy 가격은?", "ko"),
        ("Где купить Apple Watch?", "ru"),
        ("2 + 2?", ""),
    ],
)
def test_a_question_has_the_language_of_its_frame(text, language):
    assert language_of(text) == language


def names(languages, **tags):
    labels = (
        (at, one, tuple((name, tag(at)) for name, tag in tags.items())) for at, one in enumerate(languages)
    )
    return list(slices_of(labels))


def test_tags_with_a_value_for_every_few_questions_or_one_for_all_give_no_slices():
    found = names(
        ["en"] * 1000, id=str, page=lambda at: str(at // 5), set=lambda _: "a", odd=lambda at: str(at % 2)
    )

    assert found == ["odd=0", "odd=1"]


def test_a_tag_called_language_adds_only_what_the_script_does_not_tell():
    languages = ["zh", "zh", "en", "en", "en", "en"]

    assert names(languages, language=languages.__getitem__) == ["language=en", "language=zh"]
    assert names(languages, language=[*languages[:4], "fr", "fr"].__getitem__) == [
        "language=en",
        "language=zh",
        "language=fr",
        "tag:language=en",
    ]
