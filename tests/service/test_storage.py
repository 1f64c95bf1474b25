"""The store when it is full, locked or restarted, and what is left after a delete."""

import logging
import random
import resource
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import grpc
import psutil
import pytest

from evaluation_server.app import logs
from evaluation_server.store import database, disk
from ragmeter import Status
from tests.judge.scripted import ScriptedJudge, row
from tests.support.backend import failing, numbered_dataset, standard_reply
from tests.support.cluster import both_runners
from tests.support.model_server import EMBEDDINGS
from tests.support.processes import eventually
from tests.support.service import pair_events, refusal, start_numbered

QUESTION = [{"id": "q", "text": "question 0"}]
SECRET = "xyzzyplugh"


def corpus(megabytes):
    return ({"id": str(n), "text": f"{n} " + "x" * 50_000} for n in range(20 * megabytes))


def count(file, table):
    with closing(sqlite3.connect(file)) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@pytest.mark.slow
def test_an_upload_that_fills_the_disk_leaves_nothing_and_blocks_no_delete(cli, backend):
    cli.configure(backend.toml())
    server = cli.serve()
    client = cli.client(server)
    (task := start_numbered(client, 3)).wait()
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (8 * 2**20,) * 2)

    assert "the disk has room" in str(refusal(client.upload, QUESTION, corpus(20)))
    assert count(cli.data_dir / "ragmeter.db", "passages") == 4
    task.delete()
    assert client.upload(QUESTION, corpus(2)).passages == 40


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts the bytes that a process writes")
def test_a_corpus_with_ids_in_no_order_is_stored_whole_and_written_only_a_few_times(cli):
    server, rng = cli.serve(), random.Random(0)
    passages = [{"id": f"{rng.getrandbits(128):x}", "text": f"{n:<500}"} for n in range(100_000)]

    dataset = (client := cli.client(server)).upload(QUESTION, passages)

    file = cli.data_dir / "ragmeter.db"
    assert psutil.Process(server.pid).io_counters().write_chars < 4 * file.stat().st_size
    with closing(sqlite3.connect(file)) as db:
        stored = db.execute("SELECT position, id FROM passages ORDER BY position").fetchall()
    assert stored == list(enumerate(one["id"] for one in passages))
    client.delete_dataset(dataset.id)
    assert count(file, "passages") == 0


def test_the_last_of_the_disk_is_kept_for_deleting(client, monkeypatch):
    dataset = client.upload(*numbered_dataset(3))
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: SimpleNamespace(total=2**40, free=2**24))

    assert "nearly full" in str(refusal(client.upload, QUESTION, corpus(1)))
    client.delete_dataset(dataset.id)
    assert list(client.datasets()) == []


@both_runners
def test_a_tenant_stores_no_more_than_its_quota(start_service, backend):
    client = start_service(backend.toml() + "[limits]\ntenant_bytes = 2_500_000")
    first = client.upload(QUESTION, corpus(2))
    assert "limits.tenant_bytes" in str(refusal(client.upload, QUESTION, corpus(1)))

    backend.reply = lambda request: type(standard_reply(request))(answer="word " * 1500)
    task = start_numbered(client, 100)
    assert "limits.tenant_bytes" in task.wait().task.error

    client.delete_dataset(first.id)
    task.resume()
    assert task.wait().task.status is Status.SUCCEEDED


def test_corrections_count_towards_the_quota(start_service, backend):
    client = start_service(backend.toml() + "[limits]\ntenant_bytes = 150_000")
    task = start_numbered(client, 2)
    first, second = (pair.question.id for pair in client.handle(task.wait().task.id).pairs())
    task.correct(first, add_references=["word " * 20_000])

    assert "limits.tenant_bytes" in str(refusal(task.correct, second, add_references=["word " * 20_000]))
    assert [one.question.id for one in task.corrections()] == [first]


def test_a_task_outwaits_a_process_that_holds_the_lock(client, backend, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0)
    release = backend.hold_questions()
    task = start_numbered(client, 20)
    eventually(lambda: backend.asked)
    with closing(sqlite3.connect(tmp_path / "data/ragmeter.db")) as stopped:
        stopped.execute("BEGIN IMMEDIATE")
        release.set()
        assert "stopped process" in str(refusal(client.upload, *numbered_dataset(1)))
        time.sleep(1.2)

    assert task.wait().task.status is Status.SUCCEEDED


@pytest.mark.slow
@pytest.mark.cluster
def test_a_task_and_its_watch_outlast_a_restart_of_postgresql(cli, backend, postgres):
    cli.configure(backend.toml())
    cli.env["RAGMETER_DATABASE"] = postgres.new_database()
    # The second would delete the knowledge base if it took the first for dead.
    client, _ = cli.client(cli.serve(), retry_for=0, reconnect_for=0), cli.serve()
    backend.delay, events = 0.1, []
    task = start_numbered(client, 600, concurrency=4)
    watcher = threading.Thread(target=lambda: events.extend(task.watch()))
    watcher.start()
    eventually(lambda: len(backend.asked) > 20)

    postgres.stop()
    time.sleep(2)
    postgres.start()

    watcher.join()
    assert (task.result().task.status, len(backend.asked)) == (Status.SUCCEEDED, 600)
    assert len(pair_events(events)) == 600


@pytest.mark.slow
@pytest.mark.cluster
def test_a_wrong_encoding_or_namespace_is_named(cli, backend, postgres, cluster_settings):
    for encoding in ("LATIN1", "SQL_ASCII"):
        address = postgres.new_database(f"ENCODING '{encoding}' TEMPLATE template0")
        assert f"encoding {encoding}" in cli.run("list", status=2, RAGMETER_DATABASE=address).stderr

    cli.configure(backend.toml())
    cli.env |= cluster_settings | {"RAGMETER_CLUSTER__NAMESPACE": "nowhere"}
    assert "no namespace 'nowhere'" in cli.run("worker", status=1).stderr
    assert "no namespace 'nowhere'" in start_numbered(cli.client(cli.serve()), 1).wait().task.error


def holding_the_secret(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if SECRET.encode() in path.read_bytes()]


@pytest.mark.slow
def test_deleted_text_is_in_no_file_and_no_log_while_the_server_runs(cli, backend, model_server):
    judge = ScriptedJudge(model_server)
    cli.configure(backend.toml() + judge.toml())
    server = cli.serve()
    client = cli.client(server)
    kept = client.score([row("a", "other", contexts=["other"])], metrics=["faithfulness"])
    judged = client.score([row("a", SECRET, contexts=[SECRET * 9000])], metrics=["faithfulness"])
    questions = [{"id": f"{SECRET}{n}", "text": f"{SECRET} {n}"} for n in range(200)]
    dataset = client.upload(questions, [{"id": "p", "text": SECRET}])
    backend.before["KnowledgeQA"] = failing(grpc.StatusCode.INTERNAL, times=1, message=SECRET)
    asked = client.start(dataset.id)
    assert [one.wait().task.failed for one in (kept, judged, asked)] == [0, 0, 1]
    assert holding_the_secret(cli.data_dir)

    judged.delete()
    asked.delete()
    client.delete_dataset(dataset.id)

    assert holding_the_secret(cli.data_dir) == []
    assert SECRET not in server.stderr
    assert count(cli.data_dir / "ragmeter.db", "verdicts") == 2


def test_a_removed_dataset_takes_only_its_own_embeddings_along(start_service, model_server, tmp_path):
    client = start_service(f'[models.m]\ntype = "embedding"\nurl = "{model_server.url}"')
    shared, own = {"id": "a", "text": "shared"}, {"id": "b", "text": SECRET}
    removed, kept = client.upload(QUESTION, [shared, own]), client.upload(QUESTION, [shared])
    for dataset in (removed, kept):
        client.start(dataset.id).wait()
    (cache,) = (tmp_path / "data/builtin/embeddings").glob("*.sqlite")
    assert count(cache, "vectors") == 3

    client.delete_dataset(removed.id)

    calls = len(model_server.bodies(EMBEDDINGS))
    client.start(kept.id).wait()
    sent = {text for body in model_server.bodies(EMBEDDINGS)[calls:] for text in body["input"]}
    assert (count(cache, "vectors"), sent & {"shared", "question 0"}) == (2, set())


@pytest.mark.slow
def test_the_folders_of_a_killed_process_go_and_those_of_a_live_one_stay(cli):
    # A short path, as a socket needs.
    with tempfile.TemporaryDirectory() as name:
        cli.env |= {"TMPDIR": name, "RAGMETER_DATABASE": ":memory:"}
        (other := Path(name, "ragmeter-notes")).mkdir()
        cli.serve()
        live = set(Path(name).iterdir())
        cli.serve().kill()
        assert other in live < set(Path(name).iterdir())

        cli.run("list")

        assert set(Path(name).iterdir()) == live


def test_a_logged_traceback_has_no_message():
    with pytest.raises(ExceptionGroup) as raised:
        raise ExceptionGroup(SECRET, [KeyError(SECRET)])
    record = logging.makeLogRecord({"exc_info": (raised.type, raised.value, raised.tb)})

    line = logs._JsonFormatter().format(record)

    assert (SECRET in line, "KeyError" in line, "test_storage.py" in line) == (False, True, True)
