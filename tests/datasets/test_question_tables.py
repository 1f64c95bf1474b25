import json

import pytest

from evaluation_server.datasets import ReadOptions, parse_columns, read_dataset
from evaluation_server.domain.dataset import Passage, Question
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.matching.languages import count_languages


def questions(path, **options):
    return list(read_dataset(path, ReadOptions(**options)).questions())


def test_every_format_gives_the_same_questions(save, extension):
    rows = [
        {"ID": "007", "Question": "Line one\nline two", "Answer": "NA", "Relevant": "a; b", "Topic": "x"},
        {"ID": "7", "Question": '"Null" is, what?', "Answer": "null", "Relevant": '{"b": 2}'},
        {"ID": "8", "Question": "哪一年？", "Answer": "1990"},
        {"ID": "9", "Question": "Unanswered?"},
    ]
    corpus = save(f"c.{extension}", [{"doc_id": "a", "content": "A"}, {"doc_id": "b", "content": "B"}])
    assert questions(save(f"q.{extension}", rows), corpus=corpus) == [
        Question("007", "Line one\nline two", ("NA",), {"a": 1, "b": 1}, {"Topic": "x"}),
        Question("7", '"Null" is, what?', ("null",), {"b": 2}),
        Question("8", "哪一年？", ("1990",)),
        Question("9", "Unanswered?"),
    ]


@pytest.mark.parametrize(
    "header",
    [
        "query,ground_truth",
        "USER_INPUT,Reference",
        "问题,答案",
        "问题（必填）,参考答案",
        "input,Expected Output",
    ],
)
def test_usual_column_names(save, header):
    [question] = questions(save("q.csv", f"{header}\nQ,A\n"))
    assert (question.text, question.references, question.tags) == ("Q", ("A",), {})


def test_a_systems_answer_is_not_taken_for_the_reference(save):
    row = {"question": "Q", "answer": "said", "ground_truth": "true", "retrieved_contexts": ["seen"]}
    [question] = questions(save("q.jsonl", [row]))
    assert (question.references, question.relevant, question.tags) == (("true",), {}, {})


def test_columns_can_be_named(save, refusal):
    path = save("q.csv", "Ask,Gold Text,question\nQ,A,other\n")
    [question] = questions(path, columns=parse_columns(["question=ask", "answer=Gold Text"]))
    assert (question.text, question.references) == ("Q", ("A",))
    assert "no column 'Asked'" in refusal(questions, path, columns={"question": "Asked"})[0]
    assert "--column question=NAME" in refusal(questions, save("two.csv", "query,user_input\na,b\n"))[0]


@pytest.mark.parametrize("flags", [["question"], ["questoin=A"], ["id=A", "id=B"]])
def test_bad_column_flags(flags):
    with pytest.raises(InvalidInput, match="--column"):
        ReadOptions(columns=parse_columns(flags))


@pytest.mark.parametrize(
    ("cell", "references"),
    [
        ('["a", "b"]', ("a", "b")),
        ("['a', \"it's\"]", ("a", "it's")),
        ("['a'\n 'b']", ("a", "b")),
        ("[]", ()),
        ("[1, 2]", ("[1, 2]",)),
        ("[citation needed]", ("[citation needed]",)),
        ('{"text": "a"}', ("a",)),
        ("a; b", ("a; b",)),
    ],
)
def test_lists_of_references_in_a_cell(save, cell, references):
    assert questions(save("q.csv", [{"question": "Q", "answer": cell}]))[0].references == references


def test_references_in_numbered_columns_and_repeated_rows(save):
    path = save("q.csv", "id,question,answer 1,answer 2,relevant\n1,Q,a,b,x\n1,Q,c,,y\n")
    assert questions(path) == [Question("1", "Q", ("a", "b", "c"), {"x": 1, "y": 1})]


@pytest.mark.parametrize("cell", ["a, b c", "a\nb c", "a|b c", "a；b c", "['a', 'b c']", "[a, b c]"])
def test_lists_of_ids_in_a_cell(save, cell):
    assert questions(save("q.csv", [{"question": "Q", "relevant": cell}]))[0].relevant == {"a": 1, "b c": 1}


def test_the_corpus_settles_how_ids_split(save):
    corpus = save("c.jsonl", [{"id": name, "text": name} for name in ("Smith, J", "a", "b")])
    path = save("q.csv", [{"question": "1", "relevant": "Smith, J"}, {"question": "2", "relevant": "a b"}])
    assert [list(each.relevant) for each in questions(path, corpus=corpus)] == [["Smith, J"], ["a", "b"]]


def test_made_up_ids_survive_format_order_and_growth(save):
    rows = [
        {"question": "A", "answer": "1"},
        {"question": "B", "answer": "2"},
        {"question": "B", "answer": "3"},
    ]
    before = questions(save("q.csv", [*rows, rows[0]]))
    after = questions(save("q.jsonl", [{"question": "New"}, *reversed(rows)]))
    assert len({question.id for question in before}) == len(before) == 3
    assert before == after[:0:-1]


@pytest.mark.parametrize("column", ["contexts", "reference_contexts", "relevant_passages"])
def test_inline_passages_become_the_corpus(save, column):
    texts = ["The ferry takes, in summer, an hour.", "The bus is slower than that."]
    dataset = read_dataset(
        save("q.csv", [{"question": "A", column: texts}, {"question": "B", column: texts[1]}])
    )
    assert [(list(each.quotes), each.relevant) for each in dataset.questions()] == [
        (texts, {}),
        (texts[1:], {}),
    ]
    assert [passage.text for passage in dataset.passages()] == texts


def test_a_folder_of_documents(save, tmp_path):
    save("docs/returns.md", "# Returns\r\nWithin 30 days.\r\n")
    save("docs/zh/发货.txt", "仓库周日不发货，其他时间当天发货。".encode("gb18030"))
    save("docs/.hidden/x.md", "no")
    folder = tmp_path / "docs"
    rows = [
        {"question": "A", "relevant": "returns.md; zh/发货"},
        {"question": "B", "contexts": "within  30 days"},
        {"question": "C", "contexts": "仓库周日不发货"},
    ]
    dataset = read_dataset(save("q.csv", rows), ReadOptions(corpus=folder))
    assert list(dataset.passages()) == [
        Passage("returns", "# Returns\nWithin 30 days."),
        Passage("zh/发货", "仓库周日不发货，其他时间当天发货。"),
    ]
    assert [(*each.relevant, *each.quotes) for each in dataset.questions()] == [
        ("returns", "zh/发货"),
        ("within  30 days",),
        ("仓库周日不发货",),
    ]
    assert dataset.warnings == []
    [warning] = read_dataset(save("bad.csv", "question,contexts\nQ,Within 3\n"), ReadOptions(folder)).warnings
    assert "bad.csv, line 2: the quote 'Within 3' is not in docs" in warning


@pytest.mark.parametrize(
    "document",
    [
        {"name": "set", "questions": [{"question": "A", "answer": "1"}, {"question": "B", "answer": None}]},
        {"question": ["A", "B"], "answer": [1, float("nan")]},
        {"question": {"0": "A", "1": "B"}, "answer": {"0": 1.0, "1": None}},
    ],
)
def test_shapes_of_json(save, document):
    found = questions(save("q.json", json.dumps(document, indent=2)))
    assert [(each.text, each.references) for each in found] == [("A", ("1",)), ("B", ())]


def test_languages_are_counted():
    texts = [
        "Why?",
        "Où ça?",
        "NFL 的冠军是谁？",
        "What does the sign 道 mean?",
        "首都はどこですか",
        "Где это?",
    ]
    assert count_languages(texts) == {"Latin script": 3, "Chinese": 1, "Japanese": 1, "Cyrillic script": 1}
