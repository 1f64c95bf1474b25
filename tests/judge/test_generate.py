import pytest

from evaluation_server.authoring.excerpts import draw_excerpts
from evaluation_server.datasets import read_dataset
from evaluation_server.domain.dataset import Passage
from tests.judge.scripted import USUAL
from tests.support.model_server import Reply
from tests.support.processes import eventually

GENERATE = ("dataset", "generate", "-o", "out")


def write_documents(cli, texts):
    (cli.folder / "docs").mkdir()
    for name, text in texts.items():
        (cli.folder / "docs" / f"{name}.md").write_text(text)


def written(cli):
    dataset = read_dataset(cli.folder / "out")
    return dataset.info, {one.text: (one.references, one.relevant) for one in dataset.questions()}


def test_questions_from_a_corpus_without_what_is_unfit(cli, judge):
    odd = {
        "Moon is cheese": {"possible": True, "question": "Moon?", "answer": "rock"},
        "Contents": {"possible": False, "question": "", "answer": ""},
        "长城 很 长": {"possible": True, "question": "How long is it?", "answer": "长"},
    }
    texts = {
        "tea": "Tea is hot",
        "copy": "Tea is hot",
        "zh": "仓库 周日 不发货",
        "a": "Ice cold",
        "b": "ICE, cold",
    }
    write_documents(cli, texts | {f"odd{at}": text for at, text in enumerate(odd)})
    judge.replies["question"] = lambda data: odd.get(data["passage"]) or USUAL["question"](data)

    report = cli.json(*GENERATE, "docs", *judge.flags, status=1)
    info, questions = written(cli)

    assert (info.id, info.model_labelled, info.questions, info.passages) == (report["id"], True, 3, 8)
    assert questions["Tea?"] == (("hot",), {"tea": 1, "copy": 1})
    assert questions["仓库?"] == (("不发货",), {"zh": 1})
    assert (report["tried"], report["written"], list(report["dropped"].values())) == (7, 3, [1, 1, 1])
    (failure,) = report["failures"]
    assert failure["id"] == "odd2"
    assert "not in the language of the passage" in failure["error"]

    calls = judge.calls
    assert "already exists" in cli.run(*GENERATE, "docs", *judge.flags, status=2).stderr
    assert (written(cli), judge.calls) == ((info, questions), calls)


def test_a_question_records_its_quote_as_the_document_has_it(cli, judge):
    filler = "The shop opens at nine. Parking is behind the station."
    quotes = {
        "Kettles": "Kettles have a warranty of two years.",
        "Fans": "Fans can be sent back for thirty days.",
    }
    write_documents(cli, {name: f"{name} first. {filler} {text} Ask us." for name, text in quotes.items()})
    said = quotes | {"Fans": "Fans may be sent back for thirty days"}
    judge.replies["question"] = lambda data: (
        USUAL["question"](data) | {"quote": said[data["passage"].split()[0]]}
    )

    report = cli.json(*GENERATE, "docs", *judge.flags)
    dataset = read_dataset(cli.folder / "out")

    assert {one.text[:-1]: one.quotes for one in dataset.questions()} == {
        name: (text,) for name, text in quotes.items()
    }
    assert dataset.info.id == report["id"]


def test_answers_are_added_only_where_they_are_missing_and_supported(cli, judge):
    (cli.folder / "set.csv").write_text(
        "question,answer,context\nA?,,It is red\nB?,mine,Big\nC?,,Cold\nD?,,\n"
    )
    judge.replies["answer"] = lambda _: {"possible": True, "answer": "red"}

    shown = cli.run(*GENERATE, "set.csv", *judge.flags).stdout
    info, questions = written(cli)

    assert [references for references, _ in questions.values()] == [("red",), ("mine",), (), ()]
    assert info.model_labelled
    assert "1 dropped: the passages do not support the answer" in shown


@pytest.mark.slow
def test_it_continues_after_a_kill_and_after_an_outage(cli, judge):
    (cli.folder / "passages.csv").write_text("id,text\n" + "".join(f"p{n},w{n} is {n}\n" for n in range(40)))
    cli.configure(judge.toml("concurrency = 1"))
    command = (*GENERATE, "passages.csv", "-n", 10)

    judge.server.chat = lambda body: Reply(delay=60) if judge.calls > 6 else judge.reply(body)
    process = cli.spawn(*command)
    eventually(lambda: judge.calls == 7)
    process.kill()

    judge.server.chat = lambda body: Reply({}, 503) if judge.calls > 11 else judge.reply(body)
    assert "the model is down" in cli.run(*command, status=1).stderr
    assert not (cli.folder / "out").exists()

    judge.server.chat, calls = judge.reply, judge.calls
    assert cli.json(*command)["written"] == written(cli)[0].questions == 10
    assert judge.calls == calls + 10


def test_long_documents_are_cut_between_paragraphs_and_nothing_is_lost():
    paragraphs = [f"Paragraph {n}. " + "word " * 60 + "end" for n in range(40)]
    excerpts = draw_excerpts(lambda: [Passage("long", "\n\n".join(paragraphs))], 100, seed=0)
    assert sorted(part for one in excerpts for part in one.text.split("\n\n")) == sorted(paragraphs)
    assert max(len(one.text) for one in excerpts) <= 2000
