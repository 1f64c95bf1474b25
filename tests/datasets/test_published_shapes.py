"""The shapes in which people publish test sets and results. The texts in `cases` are model-written."""

from pathlib import Path

import pytest

from evaluation_server.datasets import InvalidDataset, ReadOptions, read_dataset, read_outputs
from tests.support.scoring import Scorer

CASES = Path(__file__).parent / "cases"
RETURNS = "Returns are free within thirty days of delivery."
SHIPPING = "Parcels leave the depot every weekday at noon."


def dataset(path, corpus=None, sheet=None, **columns):
    options = ReadOptions(corpus=corpus and (CASES / path).with_name(corpus), columns=columns, sheet=sheet)
    return read_dataset(CASES / path, options)


def truth(found):
    """For each question, its references and the texts that should be retrieved."""
    texts = {passage.id: passage.text for passage in found.passages()}
    return [
        (
            list(one.references),
            list(one.quotes) or [texts[name] for name, grade in one.relevant.items() if grade],
        )
        for one in found.questions()
    ]


def scores(path, metric, qrels=None, **columns):
    pairs = read_outputs(
        CASES / path, ReadOptions(columns=columns), qrels and (CASES / path).with_name(qrels)
    )
    return [dict(Scorer([metric]).score(*pair).items()).get(metric) for pair in pairs]


BOTH = [(["30 days"], [RETURNS])]
LABELS = [([], [RETURNS])]
TWO_ANSWERS = [(["30 days"], []), (["At noon"], [])]
CLAPNQ = [(["30 days"], [RETURNS]), (["At noon"], [SHIPPING])]


@pytest.mark.parametrize(
    ("path", "options", "passages", "expected"),
    [
        ("autorag-parquet", {}, 2, BOTH),
        ("autorag-parquet/qa.parquet", {"corpus": "corpus.parquet"}, 2, BOTH),
        (
            "autorag-parquet/qa.parquet",
            {"corpus": "corpus.parquet", "references": "generation_gt", "relevant": "retrieval_gt"},
            2,
            BOTH,
        ),
        ("columns-json-ignores-flag/qa.json", {}, 0, TWO_ANSWERS),
        ("columns-json-ignores-flag/qa.json", {"question": "questions"}, 0, TWO_ANSWERS),
        ("graded-objects/questions.jsonl", {}, 3, BOTH),
        ("hotpotqa/dev.json", {}, 2, [(["30 days"], [f"Returns\n{RETURNS}"])]),
        ("labels-become-tags/questions.json", {"corpus": "corpus.jsonl"}, 3, BOTH),
        ("labels-become-tags/questions.tsv", {"corpus": "corpus.jsonl"}, 3, BOTH),
        ("list-of-objects-in-csv/questions.csv", {}, 0, LABELS),
        ("llamaindex-qa-json/qa.json", {}, 2, LABELS),
        ("llamaindex-qa-json/qa.json", {"question": "queries"}, 2, LABELS),
        ("mteb-folder/mteb", {}, 1, LABELS),
        ("mteb-folder/msmarco", {}, 1, LABELS),
        ("nested-answers/clapnq.jsonl", {}, 2, CLAPNQ),
        ("nested-answers/clapnq.jsonl", {"references": "output"}, 2, CLAPNQ),
        ("nested-answers/clapnq.jsonl", {"references": "output[].answer"}, 2, CLAPNQ),
        ("nested-answers/evidence.jsonl", {}, 0, BOTH),
        ("nested-answers/evidence.jsonl", {"reference_contexts": "evidence"}, 1, BOTH),
        ("nested-answers/musique.jsonl", {}, 2, [(["30 days", "thirty days"], [RETURNS])]),
        (
            "nested-answers/rgb.json",
            {},
            4,
            [(["May 3 2019", "3 May 2019"], ["It opened on 3 May 2019."]), *BOTH],
        ),
        ("old-answer-becomes-reference/results.jsonl", {}, 0, TWO_ANSWERS),
        ("promptfoo-expected/tests.csv", {}, 0, [(["thirty days"], []), ([], [])]),
        ("q-a-headers/fastgpt.csv", {}, 0, [(["三十天"], [])]),
        ("q-a-headers/fastgpt.csv", {"question": "q"}, 0, [(["三十天"], [])]),
        ("q-a-headers/sheet.csv", {}, 0, [(["三十天"], [])]),
        ("sheet-per-category/questions.xlsx", {}, 0, [(["三十天"], []), (["不发货"], [])]),
    ],
)
def test_a_test_set_keeps_its_ground_truth(path, options, passages, expected):
    found = dataset(path, **options)
    assert (found.info.passages, truth(found)) == (passages, expected)


@pytest.mark.parametrize(
    ("path", "metric", "qrels", "expected"),
    [
        ("deepeval-pipes/goldens.csv", "mrr", None, [0.5] * 4),
        ("flashrag-output/o.json", "exact_match", None, [1]),
        ("graded-objects/outputs.jsonl", "mrr", None, [0]),
        ("list-of-objects-in-csv/outputs.csv", "mrr", None, [1 / 3]),
        ("list-of-objects-in-csv/outputs.csv", "precision", None, [1 / 3]),
        ("list-of-objects-in-csv/outputs.jsonl", "mrr", None, [1 / 3]),
        ("numpy-int-ids/outputs.csv", "mrr", None, [1, 0.5]),
        ("numpy-int-ids/commas.csv", "mrr", None, [1, 0.5]),
        ("other-run-formats/run.json", "mrr", "qrels.json", [0.5]),
        ("other-run-formats/run.tsv", "mrr", "qrels.txt", [0.5]),
        ("other-run-formats/long.csv", "mrr", "qrels.txt", [0.5]),
        ("printed-reference-lists/outputs.csv", "exact_match", None, [0, 1, 1, 1, 1, 1, 1]),
        ("q-a-headers/sheet.csv", "exact_match", None, [1]),
        ("row-per-passage/outputs.csv", "exact_match", None, [1, 0]),
        ("truth-column-names/azure.jsonl", "exact_match", None, [1]),
        ("truth-column-names/gold-is-answer.jsonl", "exact_match", None, [1]),
        ("truth-column-names/haystack.csv", "exact_match", None, [1]),
        ("truth-column-names/ragchecker.json", "exact_match", None, [1]),
        ("truth-column-names/zh.csv", "exact_match", None, [1]),
    ],
)
def test_recorded_outputs_get_their_true_scores(path, metric, qrels, expected):
    assert scores(path, metric, qrels) == pytest.approx(expected)


def test_hotpotqa_names_its_passages_by_title():
    assert [one.relevant for one in dataset("hotpotqa/dev.json").questions()] == [{"Returns": 1}]


def test_each_sheet_is_a_tag():
    def tags(sheet):
        return [one.tags for one in dataset("sheet-per-category/questions.xlsx", sheet=sheet).questions()]

    assert tags(None) == tags(["退货", "配送"]) == [{"sheet": "退货"}, {"sheet": "配送"}]
    assert tags(["配送"]) == [{}]


def test_assertions_that_state_no_answer_are_named():
    [warning] = dataset("promptfoo-expected/tests.csv").warnings
    assert "'python:file://grade.py'" in warning


def test_a_fraction_is_no_grade():
    with pytest.raises(InvalidDataset, match=r"the grade '0\.5' is not a whole number"):
        scores("other-run-formats/run.txt", "mrr", "float-qrels.txt")


def test_a_joined_context_can_be_split():
    assert scores("joined-contexts/outputs.jsonl", "mrr", contexts=r"split(context, '\n\n')") == [1 / 3]
