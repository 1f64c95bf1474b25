import random
import resource
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from ragmeter import Status
from tests.support.backend import number_of, numbered_dataset
from tests.support.processes import eventually, free_address
from tests.support.service import pair_events, refusal, start_numbered


def committed(cli, task_id):
    with closing(sqlite3.connect(cli.data_dir / "ragmeter.db")) as db:
        return dict(db.execute("SELECT position, sequence FROM pairs WHERE task_id = ?", [task_id]))


@pytest.fixture
def held_run(cli, backend):
    """A `ragmeter run` that has stored 10 of 30 pairs and waits for the rest."""
    cli.configure(backend.toml())
    questions, passages = numbered_dataset(30)
    (cli.folder / "questions.csv").write_text(
        "id,question,relevant\n"
        + "".join(f"{one['id']},{one['text']},{min(one['relevant'])}\n" for one in questions)
    )
    (cli.folder / "corpus.csv").write_text(
        "id,text\n" + "".join(f"{one['id']},{one['text']}\n" for one in passages)
    )
    release = backend.hold_questions(allowed=10)
    run = cli.spawn("run", "questions.csv", "--corpus", "corpus.csv", "--json")
    run.task_id = eventually(lambda: [word for word in run.stderr.split() if word.startswith("ev-")])[0]
    eventually(lambda: len(committed(cli, run.task_id)) == 10 and len(backend.asked) == 26)
    run.release = release.set
    return run


@pytest.mark.slow
def test_20_kills_lose_nothing_store_nothing_twice_and_leave_nothing(cli, backend):
    cli.configure(backend.toml())
    address, moments = free_address(), random.Random(20)
    server = cli.serve(address)
    client = cli.client(server)
    undisturbed = start_numbered(client, 150).wait()
    backend.delay = 0.03
    for method in ("CreateKnowledgeBase", "CreateKnowledge", "DeleteKnowledge", "DeleteKnowledgeBase"):
        backend.before[method] = backend.after[method] = lambda *_: time.sleep(0.05)

    tasks, survivors, phases = [], {}, Counter()
    for _ in range(20):
        if not tasks or tasks[-1].result().task.finished_at:
            tasks.append(start_numbered(client, 150, concurrency=8))
        time.sleep(moments.uniform(0, 0.45))
        phases[tasks[-1].result().task.phase] += 1
        server.kill()
        stored = committed(cli, tasks[-1].id)
        assert survivors.get(tasks[-1].id, {}).items() <= stored.items()
        survivors[tasks[-1].id] = stored
        server = cli.serve(address)

    for task in tasks:
        result = task.wait()
        assert (result.task.status, result.metric) == (Status.SUCCEEDED, undisturbed.metric)
        assert result.scored == undisturbed.scored
        assert survivors[task.id].items() <= committed(cli, task.id).items()
        assert sorted(event.pair.position for event in pair_events(task.watch())) == list(range(150))
    assert min(phases["ingesting"], phases["evaluating"]) >= 2, phases
    assert backend.knowledge_bases == backend.knowledge == {}


def test_sigterm_drains_and_a_restart_continues_under_a_watcher(cli, backend):
    cli.configure(backend.toml())
    server = cli.serve(free_address())
    release = backend.hold_questions(allowed=20)
    client = cli.client(server)
    task = start_numbered(client, 100)
    watcher = task.watch()
    events = [next(watcher)]
    eventually(lambda: len(backend.asked) == 36)

    server.send(signal.SIGTERM).wait_for_log("draining")
    assert refusal(cli.client(server, retry_for=0).start).reason == "SHUTTING_DOWN"
    release.set()
    server.finish()
    assert len(committed(cli, task.id)) == 36
    cli.serve(server.address)
    events += watcher

    assert sorted(event.pair.position for event in pair_events(events)) == list(range(100))
    assert sorted(map(number_of, backend.asked)) == list(range(100))
    assert (len(backend.created), backend.knowledge_bases) == (1, {})


def test_resume_works_straight_after_a_kill_and_rebuilds_a_lost_knowledge_base(cli, backend, held_run):
    held_run.kill()
    done = committed(cli, held_run.task_id)
    assert cli.json("list")["evaluations"][0]["task"]["interrupted"]
    cli.run("watch", held_run.task_id, status=1)
    assert len(backend.asked) == 26
    backend.knowledge_bases.clear()
    # The task reads its stored copy, whatever becomes of the file.
    (cli.folder / "questions.csv").write_text("question\nquestion 99\n")
    held_run.release()

    resumed = cli.json("resume", held_run.task_id)["task"]

    assert (resumed["status"], resumed["finished"]) == ("STATUS_SUCCEEDED", 30)
    assert sorted([*map(number_of, backend.asked[26:]), *done]) == list(range(30))
    assert (len(backend.created), backend.knowledge_bases, backend.knowledge) == (2, {}, {})


def test_the_next_run_cleans_up_after_a_crash_but_does_not_resume(cli, backend, held_run):
    held_run.kill()
    held_run.release()

    cli.run("run", "questions.csv", "--corpus", "corpus.csv", "--limit", "1")

    assert backend.knowledge_bases == {}
    assert len(committed(cli, held_run.task_id)) == 10


def test_ctrl_c_cancels_cleans_up_and_says_how_to_resume(backend, held_run):
    held_run.send(signal.SIGINT).finish(status=1)

    task = held_run.json()["task"]
    assert (task["status"], task["finished"]) == ("STATUS_CANCELLED", 10)
    assert f"ragmeter resume {task['id']}" in held_run.stderr
    assert backend.knowledge_bases == backend.knowledge == {}


def test_nobody_takes_or_cleans_up_a_live_task_of_another_process(cli, backend, held_run):
    client = cli.client(cli.serve())
    watcher = client.handle(held_run.task_id).watch()
    assert "is running" in cli.run("resume", held_run.task_id, status=2).stderr
    cli.run("run", "--backend", "builtin", "--limit", "2")
    assert (len(backend.asked), len(backend.knowledge_bases)) == (26, 1)

    held_run.release()

    assert (
        held_run.finish().json()["task"]["finished"] == len(pair_events(watcher)) == len(backend.asked) == 30
    )


@pytest.mark.parametrize("killed", [False, True])
def test_another_process_can_cancel(cli, backend, held_run, killed):
    if killed:
        held_run.kill()

    assert cli.json("cancel", held_run.task_id)["task"]["status"] == "STATUS_CANCELLED"
    assert backend.knowledge_bases == {}


def test_a_resume_is_refused_when_scores_would_change_their_meaning(cli, held_run):
    held_run.kill()
    (cli.folder / "words.txt").write_text("云杉港\n")

    refused = cli.run("resume", held_run.task_id, status=2, RAGMETER_USER_DICTIONARY="words.txt")

    assert "its dictionary changed" in refused.stderr


def test_two_first_runs_can_create_one_store_at_once(cli):
    runs = [cli.spawn("run", "--json") for _ in range(2)]

    first, second = (run.finish().json() for run in runs)

    assert first["metric"] == second["metric"]
    assert len(cli.json("list")["evaluations"]) == 2


def test_a_full_disk_is_a_clear_error_and_the_task_resumes_later(cli, backend, held_run):
    # The process can write no page of the store any more, as on a full disk.
    resource.prlimit(held_run.pid, resource.RLIMIT_FSIZE, (12_000, 12_000))
    held_run.release()

    task = held_run.finish(status=1).json()["task"]
    assert (task["finished"], "Check that the disk has room" in task["error"]) == (10, True)
    assert backend.knowledge_bases == {}
    assert cli.json("show", held_run.task_id)["task"]["finished"] == 10
    assert cli.json("resume", held_run.task_id)["task"]["finished"] == 30


def test_an_unusable_data_folder_is_named(cli):
    (cli.folder / "file").touch()

    assert "Cannot write to the data folder" in cli.run("run", status=2, RAGMETER_DATA_DIR="file/data").stderr
