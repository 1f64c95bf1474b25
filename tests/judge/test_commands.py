import json
import shlex

import pytest

from tests.judge.scripted import USUAL, grade
from tests.support.docs import code
from tests.support.model_server import Reply

PLUGIN = """
import os

def brevity(question, output):
    print("noise")
    if output.answer == "raise":
        raise KeyError("oops")
    return {"short": 0.75, "skip": NotImplemented, "big": 2, "nan": float("nan")}.get(output.answer)

async def depth(question, output):
    return len(output.contexts) == 0

depth.group = "retrieval"
"""


def write_rows(cli, rows):
    (cli.folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "rows.jsonl"


def install(folder, entry_points):
    (info := folder / "mine-1.2.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[ragmeter.metrics]\n" + entry_points)


def test_the_printed_hint_resumes_and_only_the_named_key_is_sent(cli, judge):
    file = write_rows(cli, [{"id": 1, "answer": "x", "references": "x"}])
    judge.replies["correctness"] = lambda _: "My key is sk-explicit"
    keys = {"RAGMETER_JUDGE_API_KEY": "sk-explicit", "OPENAI_API_KEY": "sk-ambient"}
    failed = cli.run("score", file, "-m", "correctness", *judge.flags, status=1, **keys)
    assert "failed on 1" in failed.stdout
    assert "sk-explicit" not in failed.stdout + failed.stderr
    assert judge.server.requests[-1].headers["authorization"] == "Bearer sk-explicit"

    judge.replies["correctness"] = USUAL["correctness"]
    hint = shlex.split(failed.stderr.split("To continue: ragmeter ")[1])
    assert cli.json(*hint, OPENAI_API_KEY="sk-ambient")["scored"] == {"correctness": 1}
    assert "authorization" not in judge.server.requests[-1].headers


@pytest.mark.slow
def test_naming_a_judge_does_not_change_the_system_under_test(cli, judge):
    result = cli.json("run", "--limit", 2, "-m", "faithfulness", *judge.flags)
    assert (result["task"]["chat_model_id"], result["scored"]) == ("extractive", {"faithfulness": 2})


@pytest.mark.slow
def test_bad_judge_settings_are_refused(cli, judge):
    assert "own judge" in cli.run("run", *judge.flags, "--server", "unix:absent", status=2).stderr
    assert "needs --judge-model" in cli.run("run", *judge.flags[:2], status=2).stderr
    with_password = judge.server.url.replace("//", "//me:hunter2@")
    assert (
        "hunter2" not in cli.run("run", "--judge-url", with_password, "--judge-model", "m", status=2).stderr
    )
    cli.configure('[judge.rubrics.ndcg10]\ncriteria = "x"')
    assert "Rename the rubric 'ndcg10'" in cli.run("run", status=2).stderr
    assert judge.calls == 0


def test_a_plugin_is_found_and_held_to_the_range(cli, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    install(tmp_path, "My-Brevity = mine:brevity\ndepth = mine:depth\n")
    file = write_rows(
        cli, [{"id": one, "answer": one} for one in ("short", "skip", "big", "nan", "raise", "none")]
    )

    result = cli.json("score", file, "-m", "my_brevity", "-m", "depth", status=1, PYTHONPATH=tmp_path)
    assert result["metric"]["generation_metrics"] == {"my_brevity": 0.75}
    assert result["metric"]["retrieval_metrics"] == {"depth": 1}
    assert result["summary"]["metric_failures"] == {"my_brevity": 4}
    assert result["signature"]["judges"]["my_brevity"] == "mine 1.2"
    assert "depth, my_brevity" in cli.run("score", file, "-m", "x", status=2, PYTHONPATH=tmp_path).stderr


def test_check_measures_agreement_and_counts_what_it_left_out(cli, judge):
    said = [("correct", 5)] * 4 + [("correct", 1)] + [("incorrect", 5)] * 2 + [("incorrect", 1)] * 3
    lines = [f"7,{verdict} {at},x,{label}" for at, (verdict, label) in enumerate(said)]
    lines += ["7,garbled,x,5", "7,correct,,5", "7,correct,x,"]
    (cli.folder / "rated.csv").write_text("\n".join(["id,answer,reference,Human", *lines]))
    judge.replies["correctness"] = lambda data: grade(data["answer"].split()[0])

    assert "--scale 1:5" in cli.run("judge", "check", "rated.csv", *judge.flags, status=2).stderr
    found = cli.json("judge", "check", "rated.csv", "--scale", "1:5", *judge.flags, status=1)
    expected = {
        **{"compared": 10, "failed": 1, "not_applicable": 1, "unlabelled": 1},
        **{"only_judge_passes": 1, "only_label_passes": 2, "agreement": 0.7, "kappa": 0.4},
        # For two yes-or-no variables this is the phi coefficient.
        "spearman": (4 * 3 - 1 * 2) / (5 * 5 * 6 * 4) ** 0.5,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.slow
def test_check_does_not_flatter_a_judge_that_passes_everything(cli, judge, shared_data):
    judge.replies["correctness"] = lambda _: grade("correct")
    (file,) = (shared_data / "mtrag").glob("*.json")
    found = cli.json("judge", "check", file, "--label", "completeness", "--limit", 200, *judge.flags)
    assert (found["compared"], found["kappa"], found["spearman"]) == (200, 0, None)
    assert found["agreement"] == found["chance_agreement"] > 0.5


@pytest.mark.slow
def test_check_has_no_figures_when_the_judge_is_down(cli, judge):
    judge.server.chat = lambda _: Reply({}, 404)
    file = write_rows(cli, [{"answer": "x", "references": "x", "label": True}])
    shown = cli.run("judge", "check", file, *judge.flags, status=1)
    assert "0 rows compared, 1 failed" in shown.stdout
    assert "Agreement" not in shown.stdout


@pytest.mark.slow
def test_the_manual_s_settings_rubric_and_plugin_work(cli, judge, tmp_path):
    page, addresses = (
        "docs/judges.md",
        {f"http://127.0.0.1:{port}/v1": judge.server.url for port in (8080, 8081)},
    )
    *settings, entry_point = code(page, "toml", replacing=addresses)
    cli.configure("\n".join(settings))
    (tmp_path / "my_metrics.py").write_text(code(page, "python")[0])
    install(tmp_path, entry_point.split("\n", 1)[1].replace('"', ""))
    file = write_rows(cli, [{"question": "Q?", "answer": "See [1]", "references": "See [1]"}])

    metrics = {"politeness": 0.5, "cites_source": 1, "semantic_similarity": 1}
    flags = [f"-m{name}" for name in metrics]
    result = cli.json("score", file, *flags, PYTHONPATH=tmp_path, GRADER_KEY="sk-grader")
    assert result["metric"]["generation_metrics"] == metrics
