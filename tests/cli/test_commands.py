import json
import os
import pty
import re
import subprocess

import pytest
from grpc import StatusCode

from tests.support.backend import failing
from tests.support.processes import COMMAND, free_address


def test_a_task_from_run_to_delete(cli):
    run = cli.run("run", "-m", "NDCG@10", "-m", "rouge-l", "--top-k", "3", "--limit", "12", "--name", "first")
    [listed] = cli.json("list")["evaluations"]
    task_id, ndcg = listed["task"]["id"], listed["metric"]["retrieval_metrics"]["ndcg10"]

    assert f"Task {task_id} succeeded: 12 of 12 pairs" in run.stdout
    assert [line.split()[2] for line in run.stdout.splitlines() if "ndcg10" in line] == [f"{ndcg:.4f}"]
    assert "p95" in run.stdout
    assert "12/12 pairs" in run.stderr
    assert (listed["scored"], listed["params"]["top_k"]) == ({"ndcg10": 12, "rougel": 12}, 3)
    assert (
        listed["task"].items() >= {"dataset_id": "default", "status": "STATUS_SUCCEEDED", "failed": 0}.items()
    )
    assert cli.json("show", task_id).items() >= listed.items()
    watch = cli.run("watch", task_id, "--json")
    assert (watch.json(), watch.stderr.count("| means:")) == (listed, 12)

    cli.run("delete", task_id)
    assert "There is no task" in cli.run("show", task_id, status=2).stderr


def test_a_terminal_shows_a_progress_bar_with_live_means(cli):
    controller, terminal = pty.openpty()
    options = {
        "cwd": cli.folder,
        "env": cli.env | {"TERM": "xterm", "COLUMNS": "120"},
        "stdout": subprocess.DEVNULL,
    }
    with (
        subprocess.Popen([COMMAND, "run"], stderr=terminal, **options) as process,
        os.fdopen(controller, "rb", 0) as screen,
    ):
        os.close(terminal)
        shown = b""
        while b"60/60 pairs  ndcg10 0." not in shown:
            shown += screen.read(4096)

        assert "━" in shown.decode(errors="ignore")
        assert process.wait() == 0


def test_a_partial_task_exits_1_and_users_text_cannot_drive_the_terminal(cli, backend):
    cli.configure(backend.toml())
    (cli.folder / "q.csv").write_text("question,contexts\nquestion 1,one\nquestion 2,two\n")
    backend.before["KnowledgeQA"] = failing(StatusCode.INTERNAL, times=1, message="\x1b[2J[/bold]gone")

    run = cli.run("run", "q.csv", status=1, FORCE_COLOR="")

    assert "partial: 2 of 2 pairs, 1 failed" in run.stdout
    assert "\ufffd[2J[/bold]gone" in run.stdout
    assert "To continue: ragmeter resume ev-" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "missing.csv"], "missing.csv"),
        (["run", "ds-unknown"], "There is no dataset 'ds-unknown'"),
        (["run", "q.csv", "-m", "bleu9"], "Known metrics"),
        (["run", "q.csv", "--chat-model", "gpt"], "Choose from: extractive"),
        (["run", "--knowledge-base", "nope"], "no knowledge base 'nope'"),
        (["run", "--param", "temprature=0"], "no parameter 'temprature'"),
        (["run", "--param", "seed=many"], "not a number"),
        (["run", "--concurrency", "0"], "--concurrency"),
        (["export", "ev-0", "--format", "xml"], "jsonl, csv"),
        (["list", "--server", free_address()], "Cannot reach Ragmeter"),
        (["--config", "missing.toml", "list"], "missing.toml"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_exits_2_with_its_cause_and_stores_nothing(cli, arguments, words):
    (cli.folder / "q.csv").write_text("question,contexts\nWhy?,Because.\n")

    refused = cli.run(*arguments, status=2)

    assert (words in refused.stderr, refused.stdout) == (True, "")
    assert "Storing" not in refused.stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[limits\n", "not valid TOML"),
        ("[limits]\nwatcher = 1\n", "limits.watcher: there is no such setting"),
        ('[backends.a]\napi_key = "hunter2"\n', "backends.a.address: Field required"),
        ('default_backend = "b"\n', "no [backends.b]"),
    ],
)
def test_a_bad_configuration_is_named_without_its_secrets(cli, content, words):
    cli.configure(content)

    stderr = cli.run("list", status=2).stderr

    assert (words in stderr, "hunter2" in stderr) == (True, False)


def test_a_variable_beats_the_file_which_may_come_from_notepad(cli):
    (cli.folder / "ragmeter.toml").write_bytes(
        'database = ":memory:"\r\n[limits]\r\nconcurrency = 2\r\n'.encode("utf-8-sig")
    )

    result = cli.json("run", "--limit", "1", RAGMETER_LIMITS__CONCURRENCY=3)

    assert result["task"]["concurrency"] == 3
    assert not cli.data_dir.exists()


def test_a_path_is_uploaded_to_a_server_once(cli):
    (cli.folder / "q.jsonl").write_text(json.dumps({"question": "Why?", "contexts": ["Why? Because."]}))
    address = cli.serve(RAGMETER_DATA_DIR="server-data").address

    first, second = (cli.run("run", "q.jsonl", "--server", address) for _ in range(2))

    assert ("Storing" in first.stderr, "Storing" in second.stderr) == (True, False)
    assert not cli.data_dir.exists()


@pytest.mark.parametrize("command", [[], ["run"], ["gate"], ["dataset", "sample"]])
def test_help_shows_no_python_types(cli, command):
    assert not re.search(r"<(bool|str|int|path)>", cli.run(*command, "--help").stdout)
