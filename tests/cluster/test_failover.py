import base64
import json
import re
import signal
from collections import Counter

import pytest
from grpc import StatusCode

from ragmeter import Status, UnavailableError
from tests.support.backend import failing, number_of
from tests.support.cluster import needs_cluster
from tests.support.processes import eventually, free_address
from tests.support.service import pair_events, refusal, start_numbered

pytestmark = needs_cluster


@pytest.fixture
def cluster(cli, backend, cluster_settings):
    cli.env |= cluster_settings
    cli.configure(backend.toml())
    return cli


def start_workers(cluster, count, **options):
    """Each has a data folder of its own, as on separate machines."""
    workers = [cluster.spawn("worker", RAGMETER_DATA_DIR=f"worker-{n}", **options) for n in range(count)]
    for worker in workers:
        worker.wait_for_log("working")
    return workers


def workflows(temporal, task):
    listed = temporal.ask(
        "workflow", "list", "--query", f'WorkflowId STARTS_WITH "{task.id}"', "--output", "json"
    )
    return json.loads(listed.stdout)


def test_killing_a_worker_and_then_the_watched_replica_loses_nothing(cluster, backend, temporal, client):
    embedded = start_numbered(client, 3000).wait()
    first, second = cluster.serve(RAGMETER_DATA_DIR="a"), cluster.serve(RAGMETER_DATA_DIR="b")
    workers = start_workers(cluster, 2, RAGMETER_CLUSTER__WORKER_SLOTS=16)
    backend.delay, backend.most_in_flight = 0.02, 0
    release = backend.hold_questions()
    task = start_numbered(cluster.client(first), 3000, concurrency=24)
    eventually(lambda: backend.in_flight == 24)
    release.set()
    events = []

    def watch_until(watcher, finished):
        while not events or events[-1].progress.finished < finished:
            events.append(next(watcher))

    watcher = cluster.client(first, reconnect_for=0).handle(task.id).watch()
    watch_until(watcher, 400)
    workers[0].kill()
    watch_until(watcher, 900)
    first.kill()
    with pytest.raises(UnavailableError):
        events.extend(watcher)
    assert events[-1].progress.finished < 3000
    task = cluster.client(second).handle(task.id)
    events += task.watch(events[-1].sequence)

    result = task.result()
    assert (result.task.status, result.metric, result.scored) == (
        Status.SUCCEEDED,
        embedded.metric,
        embedded.scored,
    )
    assert sorted(event.pair.position for event in pair_events(events)) == list(range(3000))
    assert [pair.position for pair in task.pairs()] == list(range(3000))
    assert backend.most_in_flight == 24
    assert backend.knowledge_bases == backend.knowledge == {}
    assert any("CONTINUED_AS_NEW" in run["status"] for run in workflows(temporal, task))


def test_a_task_accepted_just_before_its_replica_dies_still_starts(cluster, backend):
    doomed = cluster.serve(RAGMETER_CLUSTER__TEMPORAL=free_address())
    task_id = start_numbered(cluster.client(doomed), 10).id
    doomed.wait_for_log("Temporal cannot be reached")
    doomed.kill()

    start_workers(cluster, 1)

    assert cluster.client(cluster.serve()).handle(task_id).wait().task.status is Status.SUCCEEDED


@pytest.mark.parametrize("ending", ["terminated", "timed out"])
def test_the_sweeper_cleans_up_after_a_workflow_that_ran_no_last_step(cluster, backend, temporal, ending):
    start_workers(cluster, 1)
    timeout = 8 if ending == "timed out" else 600
    release = backend.hold_questions(allowed=5)
    task = start_numbered(cluster.client(cluster.serve(RAGMETER_CLUSTER__TASK_TIMEOUT=timeout)), 40)
    eventually(lambda: task.result().task.finished == 5)
    if ending == "terminated":
        workflow_id = eventually(lambda: workflows(temporal, task))[0]["execution"]["workflowId"]
        temporal.ask("workflow", "terminate", "--workflow-id", workflow_id).check_returncode()

    ended = task.wait().task

    assert (ended.status, ended.error) == (Status.FAILED, f"Its workflow ended early: {ending}.")
    assert backend.knowledge_bases == backend.knowledge == {}
    release.set()
    task.resume()
    assert task.wait().task.status is Status.SUCCEEDED


def test_a_worker_that_is_told_to_stop_hands_over_without_asking_twice(cluster, backend):
    [leaving] = start_workers(cluster, 1)
    release = backend.hold_questions(allowed=20)
    task = start_numbered(cluster.client(cluster.serve()), 200)
    eventually(lambda: len(backend.asked) == 36)

    leaving.send(signal.SIGTERM).wait_for_log("draining")
    backend.delay = 0.2
    release.set()
    leaving.finish()
    assert len(backend.asked) < 200
    backend.delay = 0
    start_workers(cluster, 1)

    assert task.wait().task.status is Status.SUCCEEDED
    assert set(Counter(map(number_of, backend.asked)).values()) == {1}


def test_a_run_survives_a_restart_of_postgresql(cluster, backend, postgres):
    start_workers(cluster, 1)
    release = backend.hold_questions(allowed=20)
    task = start_numbered(cluster.client(cluster.serve()), 100)
    eventually(lambda: task.result().task.finished == 20)

    postgres.stop()
    release.set()
    assert refusal(task.result).reason == "STORE_FAILED"
    postgres.start()

    assert (task.wait().task.status, task.result().task.finished) == (Status.SUCCEEDED, 100)


def test_temporal_is_given_ids_and_no_text(cluster, backend, temporal):
    start_workers(cluster, 1)
    backend.before["CreateKnowledge"] = failing(StatusCode.INTERNAL, message="confidential")
    task = start_numbered(
        cluster.client(cluster.serve()), 4, name="confidential", params={"prompt": "confidential"}
    )
    assert "confidential" in task.wait().task.error

    workflow_id = eventually(lambda: workflows(temporal, task))[0]["execution"]["workflowId"]
    history = temporal.ask("workflow", "show", "--workflow-id", workflow_id, "--output", "json").stdout
    history += "".join(base64.b64decode(data).decode() for data in re.findall(r'"data": *"([^"]+)"', history))

    assert "heartbeat_seconds" in history
    assert "confidential" not in history


def test_a_worker_that_would_score_differently_refuses_the_task(cluster):
    (cluster.folder / "words.txt").write_text("云杉港\n")
    start_workers(cluster, 1, RAGMETER_USER_DICTIONARY="words.txt")

    task = start_numbered(cluster.client(cluster.serve()), 4).wait().task

    assert (task.status, task.finished, "its dictionary changed" in task.error) == (Status.FAILED, 0, True)


def test_the_built_in_backend_of_another_data_folder_is_another_system(cluster):
    start_workers(cluster, 1)

    task = cluster.client(cluster.serve()).start(backend="builtin").wait().task

    assert (task.status, "Give both the same settings" in task.error) == (Status.FAILED, True)


@pytest.mark.parametrize(
    ("setting", "status", "words"),
    [
        ({"RAGMETER_DATABASE": ""}, 2, "needs two settings"),
        ({"RAGMETER_DATABASE": "mysql://me:hunter2@127.0.0.1/x"}, 2, "must be postgresql://"),
        ({"RAGMETER_DATABASE": "postgresql://me:hunter2@{unused}/x"}, 2, "Check that the server is up"),
        ({"RAGMETER_CLUSTER__TEMPORAL": "{unused}"}, 1, "Cannot use Temporal"),
        ({"RAGMETER_CLUSTER__NAMESPACE": "missing"}, 1, "Cannot use Temporal"),
    ],
)
def test_a_worker_says_what_is_wrong_with_its_settings(cluster, setting, status, words):
    setting = {name: value.format(unused=free_address()) for name, value in setting.items()}

    stderr = cluster.run("worker", status=status, **setting).stderr

    assert words in stderr
    assert "hunter2" not in stderr
