"""`ragmeter dataset`, and datasets in the other commands, through real processes."""

import shlex
import sqlite3
from contextlib import closing

import grpc
import pytest

from evaluation_server.datasets import read_dataset, read_outputs, read_sample
from ragmeter.table import flat_scores
from tests.support.backend import failing, number_of, numbered_dataset
from tests.support.docs import code
from tests.support.processes import eventually
from tests.support.scoring import Scorer

ROWS = [
    {
        "question": "How long is the ferry?",
        "answer": "80 minutes",
        "context": "It takes 80 minutes.",
        "topic": "a",
    },
    {"question": "周日发货吗？", "context": "仓库周日不发货。"},
    {"question": "Who knows?"},
]


def counts(document):
    return tuple(document[name] for name in ("questions", "passages", "answered", "judged"))


def test_check_reports_counts_and_languages_and_stores_nothing(cli, save):
    path = save("q.xlsx", ROWS)
    report = cli.json("dataset", "check", path)
    assert counts(report) == (3, 2, 1, 2)
    assert report["languages"]["questions"] == {"Latin script": 2, "Chinese": 1}
    assert (report["tags"], report["problems"]) == (["topic"], [])
    assert "Latin script 67%, Chinese 33%" in cli.run("dataset", "check", path, LC_ALL="C").stdout
    assert not cli.data_dir.exists()


def test_check_shows_the_columns_and_the_first_row_in_any_encoding(cli, save):
    path = save("q.csv", "问题,truth,answer,topic\n周日发货吗？,no,yes,a\n")
    [columns] = (report := cli.json("dataset", "check", path))["columns"]
    assert (columns["fields"], columns["tags"], columns["unused"]) == (
        {"question": ["问题"], "references": ["truth"]},
        ["topic"],
        ["answer"],
    )
    assert report["first"]["references"] == ["no"]
    shown = cli.run("dataset", "check", path, PYTHONIOENCODING="cp1252")
    assert "references from 'truth'; tags from 'topic'; unused: 'answer'." in shown.stderr
    assert r"\u5468\u65e5" in shown.stdout


def test_bad_input_is_listed_at_once_and_creates_nothing(cli, save):
    questions = save("q.csv", "id,question,relevant\n1,A,\x1b[2Jx\n1,B,d\n")
    files = (questions, "--corpus", save("c.csv", "id,text\nd,one\nd,two\n"))
    problems = cli.json("dataset", "check", *files, status=2)["problems"]
    assert [(each["file"][-5:], each["place"]) for each in problems] == [
        ("c.csv", "line 3"),
        ("q.csv", "line 2"),
        ("q.csv", "line 3"),
    ]
    for command in (["dataset", "add"], ["run"]):
        message = cli.run(*command, *files, status=2).stderr
        assert all(each["cause"] in message and each["remedy"] in message for each in problems)
        assert "\x1b" not in message
    assert not cli.data_dir.exists()


def test_a_dataset_is_stored_once_whatever_its_format(cli, save):
    server = ("--server", cli.serve().address)
    stored = cli.json("dataset", "add", save("q.csv", ROWS), "--name", "[red]ours", *server)
    assert counts(stored) == (3, 2, 1, 2)
    again = cli.run("run", save("q.parquet", ROWS), "--json", *server)
    assert "Storing" not in again.stderr
    assert again.json()["task"]["dataset_id"] == stored["id"]
    assert again.json()["scored"]["mrr"] == 2
    assert cli.json("dataset", "show", stored["id"], *server) == stored
    assert cli.json("dataset", "list", *server) == {"datasets": [stored]}
    assert "[red]ours" in cli.run("dataset", "list", *server).stdout
    cli.run("dataset", "remove", stored["id"], *server)
    assert "There is no dataset" in cli.run("dataset", "show", stored["id"], *server, status=2).stderr


def test_remove_is_refused_while_a_task_needs_the_dataset(cli, backend):
    cli.configure(backend.toml())
    server = cli.serve()
    client, release = cli.client(server), backend.hold_questions()
    dataset = client.upload(*numbered_dataset(4))
    handle = client.start(dataset.id, backend="scripted")
    cli.run("dataset", "remove", dataset.id, "--server", server.address, status=2)
    release.set()
    assert handle.wait().task.finished == 4
    assert cli.json("dataset", "remove", dataset.id, "--server", server.address) == {"removed": dataset.id}


def stored_passages(cli):
    with closing(sqlite3.connect(next(cli.data_dir.glob("*.db")), timeout=30)) as database:
        return database.execute("select count(*) from passages").fetchone()[0]


@pytest.mark.slow
def test_an_interrupted_upload_leaves_nothing(cli, save):
    server = cli.serve()
    corpus = save("c.jsonl", [{"id": number, "text": f"{number} " * 40} for number in range(100_000)])
    questions = save("q.csv", "question,relevant\nQ,1\n")
    upload = cli.spawn("dataset", "add", questions, "--corpus", corpus, "--server", server.address)
    eventually(lambda: stored_passages(cli))
    upload.kill()
    eventually(lambda: not stored_passages(cli))
    assert list(cli.client(server).datasets()) == []


def test_convert_keeps_the_hash_and_replaces_nothing(cli, save):
    path = save("q.csv", ROWS)
    written = cli.json("dataset", "convert", path, "-o", "five")
    folder = cli.folder / "five"
    assert sorted(file.stem for file in folder.iterdir()) == ["answers", "corpus", "qas", "qrels", "queries"]
    assert written["hash"] == read_dataset(folder).info.hash == read_dataset(path).info.hash
    assert "already exists" in cli.run("dataset", "convert", "default", "-o", "five", status=2).stderr
    assert read_dataset(folder).info.hash == written["hash"]


def test_sample_writes_a_smaller_dataset(cli):
    cli.run("dataset", "sample", "default", "-o", "small", "-n", 5, "--distractors", 3, "--seed", 9)
    small = read_dataset(cli.folder / "small")
    judged = {name for question in small.questions() for name in question.relevant}
    assert (small.info.questions, small.info.passages, small.info.model_labelled) == (
        5,
        len(judged) + 3,
        True,
    )
    assert all(question in list(read_sample().questions()) for question in small.questions())


@pytest.mark.parametrize("reranks", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_every_export_scores_again_to_the_same_values(cli, backend, reranks):
    standard = backend.reply

    def reply(request):
        response = standard(request)
        response.answer = {0: "", 1: "=item 1 is fine"}.get(number_of(request), response.answer)
        if reranks:
            response.rerank.SetInParent()
            response.rerank.chunks.extend(response.search.chunks[1:])
        return response

    backend.reply = reply
    backend.before["KnowledgeQA"] = failing(
        grpc.StatusCode.INVALID_ARGUMENT, when=lambda asked: number_of(asked) == 5
    )
    cli.configure(backend.toml())
    server = cli.serve()
    client = cli.client(server)
    handle = client.start(client.upload(*numbered_dataset(8)).id, backend="scripted")
    evaluation = handle.wait()
    expected = [(pair.question.id, flat_scores(pair.metric)) for pair in handle.pairs()]
    assert evaluation.task.failed == 1
    scorer = Scorer(evaluation.signature.metrics)
    for form in ("jsonl", "csv", "parquet"):
        path = cli.folder / f"export.{form}"
        cli.run("export", evaluation.task.id, "--format", form, "-o", path, "--server", server.address)
        pairs = read_outputs(path)
        assert [(pair[0].id, dict(scorer.score(*pair).items())) for pair in pairs] == expected, form
        assert not any(question.tags for question, _ in pairs)


def test_the_manuals_example_of_paths(cli):
    (cli.folder / "cases.json").write_text(code("docs/columns.md", "json")[0])
    [command] = code("docs/columns.md", "sh")
    first = cli.json(*shlex.split(command)[1:])["first"]
    assert (first["text"], first["references"]) == ("How long is the return window?", ["30 days"])
