"""Nothing is asked or scored for a metric that cannot apply, and scores that mislead say so."""

import json
from pathlib import Path

import pytest

import ragmeter
from ragmeter import Status
from tests.systems.harness import Endpoint

CASES = Path(__file__).parents[1] / "datasets" / "cases"
TEXT = "Every device sold in our store comes with a warranty that lasts for two full years."


@pytest.fixture
def system(cli):
    """Writes a function that gives one reply to every question, and counts its calls in a file."""

    def write(reply):
        (cli.folder / "sut.py").write_text(
            f"def ask(question):\n    with open('calls', 'a') as file:\n"
            f"        file.write('.')\n    return {reply!r}\n"
        )
        return "--backend", "sut:ask"

    return write


def table(cli, rows):
    (cli.folder / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "q.jsonl"


@pytest.mark.slow
def test_a_run_that_can_score_nothing_is_refused_before_the_system_is_asked(cli, system):
    run = ("run", table(cli, [{"question": "Q", "Lösung": "a"}]), *system("a"))

    assert "--column 'references=Lösung'" in cli.run(*run, status=2).stderr
    named = cli.run(*run, "-m", "contains", status=2).stderr
    assert "contains needs a reference answer" in named
    assert "'Lösung' may hold" in named
    assert not (cli.folder / "calls").exists()

    assert "only collects outputs" in cli.run(*run, "--column", "references=none").stdout
    assert cli.json(*run, "--column", "references=Lösung")["metric"]["generation_metrics"]["contains"] == 1


@pytest.mark.slow
def test_the_key_that_frameworks_give_their_contexts_is_scored(cli, system):
    path = table(cli, [{"question": "How long?", "reference_contexts": TEXT, "answer": "two years"}])
    reply = {"answer": "Two years.", "context": [{"text": TEXT}]}
    result = cli.json("run", path, *system(reply), "-m", "hit", "-m", "contains")
    assert result["metric"] == {"retrieval_metrics": {"hit": 1}, "generation_metrics": {"contains": 1}}


@pytest.mark.parametrize("count", [1, 300])
def test_a_run_stops_when_its_first_replies_hold_nothing_for_a_metric(cli, system, count):
    path = table(cli, [{"question": f"Q{n}", "relevant": "d", "answer": "a"} for n in range(count)])
    reply = {"answer": "a", "fundstellen": ["d"]}
    task = cli.json(
        "run", path, *system(reply), "-m", "hit", "-m", "contains", "--concurrency", "2", status=1
    )["task"]

    assert task["status"] == "STATUS_FAILED"
    assert "hit needs a retrieved list" in task["error"]
    assert "The keys found are: answer, fundstellen." in task["error"]
    assert len((cli.folder / "calls").read_text()) <= 12


@pytest.mark.parametrize(
    ("metric", "lack"),
    [
        ("mrr", "a relevant passage"),
        ("grounding", "retrieved texts"),
        ("evidence_recall", "a quote"),
        ("abstention", "a question that"),
    ],
)
def test_recorded_outputs_and_rescores_need_what_a_named_metric_reads(client, tmp_path, metric, lack):
    (path := tmp_path / "o.csv").write_text("question,reference,response,Fundort\nQ,a,a,d\n")
    scored = client.score_file(path, metrics=["default", "contains"])
    assert scored.wait().task.status is Status.SUCCEEDED

    with pytest.raises(ragmeter.InvalidArgumentError, match=f"{metric} needs {lack}.*'Fundort'") as raised:
        client.score_file(path, metrics=["contains", metric])
    assert raised.value.reason == "METRIC_NOT_APPLICABLE"
    with pytest.raises(ragmeter.InvalidArgumentError, match=f"{metric} needs {lack}"):
        scored.rescore([metric])
    assert len(list(client.evaluations())) == 1


def test_ids_of_another_kind_are_shown_beside_a_label(client, tmp_path):
    result = client.score_file(CASES / "retrieved-ids-mismatch/o.jsonl", metrics=["recall"]).wait()
    [warning] = result.summary.warnings
    assert result.metric.retrieval_metrics == {"recall": 0}
    assert "one retrieved id is 'returns.md#2', and one label is 'returns.md'" in warning

    (path := tmp_path / "o.csv").write_text("id,retrieved,relevant\n1,a,b\n2,b,a\n")
    assert not client.score_file(path).wait().summary.warnings


def test_joined_contexts_are_said_to_have_no_ranks(client):
    result = client.score_file(CASES / "joined-contexts/outputs.jsonl", metrics=["mrr", "ndcg10"]).wait()
    assert "Ranks cannot be told" in result.summary.warnings[0]


@pytest.mark.parametrize("corpus", [[], ["--corpus", "c.csv"]])
@pytest.mark.slow
def test_a_run_shows_ids_of_another_kind_too(cli, system, corpus):
    (cli.folder / "c.csv").write_text("id,text\nreturns,Returns are free.\n")
    path = table(cli, [{"question": "Q", "relevant": "returns"}])
    warnings = cli.json("run", path, *corpus, *system(["chunk-81"]))["summary"]["warnings"]
    assert "one retrieved id is 'chunk-81', and one label is 'returns'" in warnings[0]


@pytest.mark.slow
def test_an_endpoints_own_keys_are_shown(cli):
    with Endpoint(lambda body: {"answer": "a", "fundstellen": ["d"]}) as endpoint:
        path = table(cli, [{"question": "Q", "relevant": "d"}])
        assert (
            "answer, fundstellen."
            in cli.run("run", path, "--url", endpoint.url, "-m", "hit", status=1).stdout
        )


def test_a_caller_with_files_can_have_a_dataset_without_ground_truth_refused(client, tmp_path):
    (path := tmp_path / "q.csv").write_text("question,Lösung\nQ,a\n")
    with pytest.raises(ragmeter.InvalidArgumentError, match=r"options\.columns 'references=Lösung'"):
        client.upload_file(path, needs_truth=True)
    assert client.upload_file(path).answered == 0
    assert (
        client.upload_file(CASES / "sheet-per-category/questions.xlsx", sheets=["退货", "配送"]).answered == 2
    )
