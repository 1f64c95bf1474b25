"""Runs the commands of the pages whose samples stand on a user's own files and systems."""

import csv

import openpyxl
import pytest

from tests.judge.scripted import ScriptedJudge
from tests.support.docs import code
from tests.support.model_server import model_server  # noqa: F401
from tests.systems.harness import Endpoint

pytestmark = pytest.mark.slow

PASSAGES = {
    "returns": "The return window is 30 days",
    "shipping": "仓库周日不发货",
    "holidays": "Holidays delay every parcel",
}


@pytest.fixture(autouse=True)
def files(cli):
    [table] = code("docs/datasets.md", "csv")
    (cli.folder / "questions.csv").write_text(table)
    workbook = openpyxl.Workbook()
    for row in csv.reader(table.splitlines()):
        workbook.active.append(row)
    workbook.save(cli.folder / "questions.xlsx")
    (cli.folder / "docs").mkdir()
    for name, text in PASSAGES.items():
        (cli.folder / f"docs/{name}.md").write_text(text)


def means(cli):
    """Of each task, oldest first."""
    return [one["metric"] for one in reversed(cli.json("list")["evaluations"])]


def test_datasets_and_metrics(cli, shell):
    (cli.folder / "run.txt").write_text("1 Q0 a 1 2.0 x\n1 Q0 b 2 1.0 x\n")
    (cli.folder / "qrels.txt").write_text("1 0 b 1\n")
    (cli.folder / "words.txt").write_text(code("docs/metrics.md", "text")[0])

    shell("".join(code("docs/datasets.md", "sh")))
    cli.env["RAGMETER_USER_DICTIONARY"] = "words.txt"
    shell("".join(code("docs/metrics.md", "sh", replacing={"DATASET": "default"})))

    workbook, trec, chosen, extended = means(cli)
    assert (workbook["retrieval_metrics"]["mrr"], trec["retrieval_metrics"]["mrr"]) == (1.0, 0.5)
    assert list(chosen["generation_metrics"]) == ["rouge2(stat=recall)"]
    assert {"hit1", "ndcg10"} <= extended["retrieval_metrics"].keys()


def test_quotes(cli, shell):
    (cli.folder / "quotes.csv").write_text(code("docs/evidence.md", "csv")[0])

    output = shell("".join(code("docs/evidence.md", "sh")))

    assert "No problems found" in output
    assert "evidence_precision" in output
    assert means(cli)[1]["retrieval_metrics"]["evidence_recall"] == 1


def test_gate_and_sweep(cli, shell, model_server):  # noqa: F811
    cli.configure(f'[models.my-reranker]\ntype = "rerank"\nurl = "{model_server.url}"\n')
    dataset = cli.json("dataset", "add", "questions.csv", "--corpus", "docs")["id"]

    def answer(body):
        return {"retrieved": ["returns"] if body["question"].isascii() else ["shipping", "holidays"]}

    with Endpoint(answer) as endpoint:
        baseline = cli.json("run", "questions.csv", "--url", endpoint.url)["task"]["id"]
        replacing = {"BASELINE_ID": baseline, "$URL": endpoint.url, "my-dataset": dataset}
        output = shell("".join(code("docs/decisions.md", "sh", replacing=replacing)))

    assert output.count("Passed: ") == 2
    assert 'failures="0"' in (cli.folder / "gate.xml").read_text()
    assert len(means(cli)) == 2 + 8


def test_judging_checking_and_generating(cli, shell, model_server):  # noqa: F811
    flags = ScriptedJudge(model_server).flags
    cli.configure(f'[judge]\nmodel = "j"\n[judge.models.j]\ntype = "chat"\nurl = "{model_server.url}"\n')
    (cli.folder / "rated.csv").write_text(
        "id,answer,references,contexts,label\n1,Oslo,Oslo,Oslo,5\n2,Rome,Oslo,Oslo,1\n"
    )
    task_id = cli.json("score", "rated.csv")["task"]["id"]
    (cli.folder / "questions.csv").write_text(f"question,contexts\nHow long?,{PASSAGES['returns']}\n")
    replacing = {
        " ID ": f" {task_id} ",
        "--judge-url http://127.0.0.1:8080/v1 --judge-model NAME": " ".join(flags),
    }
    replacing |= {"manuals/ -o testset": "docs/ -o from-passages"}

    shell("".join(code("docs/judges.md", "sh", replacing=replacing)))

    assert means(cli)[1]["generation_metrics"] == {"correctness": 0.5, "faithfulness": 0.5}
    written = [cli.json("dataset", "check", folder)["answered"] for folder in ("from-passages", "testset")]
    assert written == [3, 1]
