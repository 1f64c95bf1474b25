import json
import re
from xml.etree import ElementTree

import grpc
import pytest

from tests.analysis.recorded import row, score
from tests.support.backend import failing, number_of
from tests.support.service import refusal, start_numbered


def with_recall(hits, size=50):
    return [row(n, 1 if n < hits else None) for n in range(size)]


@pytest.fixture(scope="module")
def tasks(service):
    return [score(service, with_recall(hits)) for hits in (40, 39)]


@pytest.fixture(scope="module")
def export(command, tasks):
    return command.run("export", tasks[0]).stdout


def test_a_value_at_its_limit_passes_and_one_beyond_fails(command, tasks):
    baseline, candidate = tasks

    command.run(
        "gate", candidate, "--min", "NDCG@10=0.78", "--baseline", baseline, "--max-drop", "recall=0.02"
    )
    missed = command.json(
        "gate", candidate, "--min", "recall=0.780001", "--min", "rouge-l=1", "--junit", "gate.xml", status=1
    )

    assert [(check["metric"], check["result"]) for check in missed["checks"]] == [
        ("recall", "failed"),
        ("rougel", "passed"),
    ]
    suite = ElementTree.parse(command.folder / "gate.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "0.780001" in suite.find("testcase/failure").get("message")


def test_an_export_stands_in_for_the_baseline(command, tasks, export):
    # As a shell on Windows saves what is redirected.
    (command.folder / "baseline.jsonl").write_text(export, encoding="utf-16", newline="\r\n")

    missed = command.run(
        "gate", tasks[1], "--baseline", "baseline.jsonl", "--max-drop", "recall=0.019", status=1
    )

    assert "recall went from 0.8000 to 0.7800" in missed.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Give --min"),
        (("--min", "recall=nan"), "from 0 to 1"),
        (("--min", "recall=0.99", "--min", "rouge2(stat=recall)=0.1"), "has no rouge2(stat=recall)"),
    ],
)
def test_without_a_usable_limit_it_exits_2(command, tasks, arguments, cause):
    assert cause in command.run("gate", tasks[0], *arguments, status=2).stderr


def test_a_partial_task_is_undecided_even_in_the_xml(client, backend, command):
    backend.before["KnowledgeQA"] = failing(
        grpc.StatusCode.INVALID_ARGUMENT, when=lambda asked: number_of(asked) == 3
    )
    partial = start_numbered(client, 8).wait().task.id

    command.run(
        "gate", partial, "--min", "recall=0", "--junit", "partial.xml", "--server", client.address, status=2
    )

    assert "is partial" in ElementTree.parse(command.folder / "partial.xml").find(".//error").text


def test_a_baseline_that_does_not_match_is_undecided(service, command, tasks, export):
    def gate(baseline, candidate=tasks[0]):
        found = command.json("gate", candidate, "--baseline", baseline, "--max-drop", "recall=1", status=2)
        return found["checks"][0]["message"]

    def saved(text):
        (command.folder / "other.jsonl").write_text(text)
        return "other.jsonl"

    lines = export.splitlines(keepends=True)
    assert "45 of its 50 rows" in gate(saved("".join(lines[:45])))
    assert "is running" in gate(saved(export.replace("STATUS_SUCCEEDED", "STATUS_RUNNING")))
    first_only = service.import_export(command.folder / saved(lines[0].replace('"total": 50', '"total": 1')))
    assert "lacks 49 of the baseline's 50 questions" in gate(tasks[0], first_only.id)
    assert "lacks 1 of the baseline's" in gate(tasks[0], score(service, with_recall(40, size=49)))
    unranked = score(service, [row(0, retrieved=None), *with_recall(40)[1:]])
    assert "no recall for 1 question" in gate(tasks[0], unranked)
    assert "No such file" in gate("absent.jsonl")


def test_a_damaged_export_is_refused_with_its_line_and_stores_nothing(service, export, tmp_path):
    path, before = tmp_path / "baseline.jsonl", len(list(service.evaluations()))
    for text, line in ((export[:-40], 50), (export + export, 51), (json.dumps({"id": "a"}), 1)):
        path.write_text(text)
        assert re.match(
            f"baseline.jsonl, line {line}:.*ragmeter export", str(refusal(service.import_export, path))
        )
    assert len(list(service.evaluations())) == before


def test_any_caller_can_gate(service, tasks):
    gate = service.handle(tasks[1]).gate({"recall": 0.5}, baseline=tasks[0], max_drops={"recall": 0.01})

    assert (gate.result, [check.result for check in gate.checks]) == ("failed", ["passed", "failed"])
    assert ElementTree.fromstring(gate.junit).get("failures") == "1"
    for limits in ({}, {"recall": 2}, {"recall": float("nan")}):
        assert refusal(service.handle(tasks[1]).gate, limits).reason == "INVALID_ARGUMENT"


def test_a_limit_for_a_slice_finds_what_the_total_hides(service, command, planted_ids):
    old, new = planted_ids
    minimums = {"hit1": 0.8, "mrr": 0.8, "mrr[language=zh]": 0.8, "mrr[language=fr]": 0, "mrr[turn=first]": 0}

    checks = service.handle(new).gate(minimums, baseline=old, max_drops={"mrr[language=zh]": 0.5}).checks

    assert [(one.result, one.value) for one in checks[1:]] == [
        ("passed", 0.85),
        ("failed", 0.25),
        ("undecided", None),
        ("passed", 0.85),
        ("failed", 0.25),
    ]
    assert (
        "mrr[language=zh] is 0.2500"
        in command.run("gate", new, "--min", "mrr[language=zh]=0.8", status=1).stdout
    )


def test_latency_and_cost_have_maximums_and_are_undecided_where_unknown(service, command, planted_ids):
    rows = [row(n, latency_ms=n + 1, usage={"cost": 0.01}, tags={"half": str(n // 50)}) for n in range(100)]
    task = score(service, rows)
    limits = {"latency_p95_ms": 95, "latency_p99_ms": 95, "cost": 0.9, "cost[half=0]": 0.5}

    checks = service.handle(task).gate(maximums=limits | {"cost_per_question": 0.01}).checks

    assert [(one.result, round(one.value, 9)) for one in checks] == [
        ("passed", 95),
        ("failed", 99),
        ("failed", 1),
        ("passed", 0.5),
        ("passed", 0.01),
    ]
    assert {one.result for one in service.handle(planted_ids[0]).gate(maximums=limits).checks} == {
        "undecided"
    }
    assert "There is no maximum" in str(refusal(service.handle(task).gate, maximums={"mrr": 1}))
    command.run("gate", task, "--max", "latency_p50_ms=49.5", status=1)
