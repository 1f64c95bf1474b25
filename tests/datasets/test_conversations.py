"""Columns for unanswerable questions, conversations and repeats."""

import pytest

from evaluation_server.datasets import read_dataset, read_outputs, write_dataset
from evaluation_server.domain.dataset import Turn
from tests.support.service import running_service

WHO, WHEN = "Who was Einstein?", "When did he die?"
HISTORY = (Turn("user", WHO), Turn("assistant", "A physicist."))
SHEET = [
    {"conversation": "a", "turn": 2, "question": WHEN, "reference": "1955", "answerable": "yes"},
    {"conversation": "b", "turn": 1, "question": "Who won in 2099?", "reference": "", "answerable": "否"},
    {"conversation": "a", "turn": 1, "question": WHO, "reference": "A physicist.", "answerable": ""},
]


def test_turns_are_put_in_order_and_given_their_history(save, extension):
    questions = read_dataset(save(f"sheet.{extension}", SHEET)).questions()

    assert [(one.text, one.answerable, one.history, one.tags) for one in questions] == [
        (WHO, None, (), {}),
        ("Who won in 2099?", False, (), {}),
        (WHEN, True, HISTORY, {}),
    ]


@pytest.mark.parametrize(
    "history",
    [
        [{"role": "user", "content": WHO}, {"role": "assistant", "content": "A physicist."}],
        [{"type": "human", "content": WHO}, {"type": "ai", "content": "A physicist."}],
        [{"question": WHO, "answer": "A physicist."}],
        [[WHO, "A physicist."]],
        [WHO, "A physicist.", WHEN],
        f"User: {WHO}\nAssistant: A physicist.",
        f"用户：{WHO}\n助手：A physicist.",
    ],
)
@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_history_is_read_as_people_write_it_and_joins_its_first_turn(save, history, ending):
    rows = [{"question": WHEN, "history": history}, {"question": WHO}, {"question": "Why?"}]

    first, later, other = read_dataset(save(f"sheet.{ending}", rows)).questions()

    assert (first.history, later.history, other.conversation) == ((), HISTORY, "")
    assert first.conversation == later.conversation != ""


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"question": WHO, "answerable": "maybe"}], "neither yes nor no"),
        ([{"question": WHO, "history": "He was born in Ulm."}], "does not say who speaks"),
        ([{**one, "turn": 1} for one in SHEET], "two questions as turn 1"),
        ([{**SHEET[0], "turn": ""}, *SHEET[1:]], "have a turn"),
    ],
)
def test_unclear_marks_are_refused(save, refusal, rows, cause):
    assert cause in "".join(refusal(read_dataset, save("sheet.csv", rows)))


def test_a_first_turn_that_was_sorted_to_the_end_stays_the_first(save):
    later = {"conversation": "a", "question": WHEN, "history": [WHO, "A physicist."]}

    questions = read_dataset(save("sheet.csv", [later, {"conversation": "a", "question": WHO}])).questions()

    assert [one.history for one in questions] == [HISTORY, ()]


def test_a_turn_without_a_conversation_stays_a_tag(save):
    [question] = read_dataset(save("sheet.csv", [{"question": WHO, "turn": "left"}])).questions()

    assert (question.tags, question.later_truth) == ({"turn": "left"}, ())


def test_squads_impossible_questions_are_unanswerable(save):
    paragraph = {"context": "Oslo is cold.", "qas": [{"question": "Why?", "is_impossible": True}]}

    assert read_dataset(save("squad.json", [{"paragraphs": [paragraph]}])).info.unanswerable == 1


def test_the_five_files_keep_them(save, tmp_path):
    dataset = read_dataset(save("sheet.csv", SHEET))
    write_dataset(dataset, tmp_path / "five")

    assert read_dataset(tmp_path / "five").info.hash == dataset.info.hash


def test_mtrags_tasks_are_read_as_published(shared_data):
    dataset = read_dataset(shared_data / "mtrag/un_reference.jsonl")

    questions = list(dataset.questions())
    assert (len(questions), dataset.info.unanswerable) == (507, 97)
    assert all(len(one.history) == 2 * (int(one.id.partition("<::>")[2]) - 1) for one in questions)
    assert all(one.references and one.id.startswith(one.conversation) for one in questions)


@pytest.fixture(scope="module")
def repeated(tmp_path_factory):
    """A task with conversations, an unanswerable question and two repeats."""
    folder = tmp_path_factory.mktemp("repeated")
    rows = ["conversation,question,reference,answerable,repeat,response"]
    for repeat, last in enumerate(("I do not know.", "Norway")):
        said = [f"a,{WHO},A physicist.,,{repeat},A physicist", f"a,{WHEN},1955,yes,{repeat},1955"]
        rows += [*said, f"b,Who won in 2099?,,no,{repeat},{last}"]
    (folder / "outputs.csv").write_text("\n".join(rows))
    with running_service(folder / "data") as client:
        handle = client.score_file(folder / "outputs.csv")
        handle.wait()
        yield handle


def test_a_table_of_outputs_has_them_too(repeated):
    evaluation = repeated.result()

    assert (evaluation.task.repeats, evaluation.metric.generation_metrics["abstention"]) == (2, 0.5)
    assert [one.question for one in evaluation.summary.unstable] == ["Who won in 2099?"]
    assert [len(pair.question.history) for pair in repeated.pairs()] == [0, 2, 0] * 2


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_export_keeps_them_as_a_dataset_and_as_outputs(repeated, tmp_path, ending):
    with (path := tmp_path / f"export.{ending}").open("wb") as file:
        repeated.export(file, ending)

    questions = list(read_dataset(path).questions())

    assert [(one.answerable, one.conversation, one.history, one.tags) for one in questions] == [
        (None, "a", (), {}),
        (True, "a", HISTORY, {}),
        (False, "b", (), {}),
    ]
    assert [question for question, _ in read_outputs(path)] == questions * 2
