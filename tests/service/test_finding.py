"""Finding a task by its name, its age, its dataset and its tags."""

import subprocess

from tests.analysis.recorded import row, score
from tests.support.backend import numbered_dataset
from tests.support.service import refusal


def test_a_name_or_latest_goes_where_an_id_does(client):
    first, second, third = (score(client, [row(0)], name=name) for name in ("main", "fix/ranking", "main"))

    found = [client.handle(one).result().task.id for one in ("main", "fix/ranking", "latest", "latest~2")]

    assert found == [third, second, third, first]
    [comparison] = client.compare("latest~1", "latest")
    assert (comparison.baseline.task_id, comparison.candidate.task_id) == (second, third)
    for absent in ("latest~3", "other", ""):
        assert refusal(client.handle(absent).result).reason == "TASK_NOT_FOUND"


def test_a_handle_stays_with_its_task_and_a_shared_name_deletes_nothing(client):
    first, handle = score(client, [row(0)], name="main"), client.handle("main")
    assert list(handle.watch())
    score(client, [row(1)], name="main")

    assert handle.result().task.id == handle.id == first
    assert "Several tasks" in str(refusal(client.handle("main").delete))
    handle.delete()
    client.handle("main").delete()
    assert not list(client.evaluations())


def test_tasks_are_listed_by_dataset_name_and_tag(client):
    dataset = client.upload(*numbered_dataset(2), name="faq")
    nightly = client.start(dataset.id, tags=["nightly", "env=ci"], name="a").wait().task.id
    plain = client.start(dataset.id, tags=["env=ci"], name="b").wait().task.id
    scored = score(client, [row(0)], name="a", tags=["nightly"])

    def listed(**wanted):
        return [one.task.id for one in client.evaluations(**wanted)]

    assert listed(dataset="faq") == listed(dataset=dataset.id) == listed(tags=["env=ci"]) == [plain, nightly]
    assert listed(name="a") == listed(tags=["nightly"]) == [scored, nightly]
    assert listed(tags=["nightly", "env=ci"]) == listed(name="a", dataset="faq") == [nightly]


def test_a_request_that_is_sent_again_from_another_commit_gives_the_same_task(client):
    ids = {client.start(request_id="once", limit=1, commit=commit).id for commit in ("a", "b")}

    assert [client.handle(one).result().task.commit for one in ids] == ["a"]


def test_a_run_records_its_commit_and_its_tags(cli, program):
    def git(*args):
        command = [program("git"), "-c", "user.name=x", "-c", "user.email=x@example.com", *args]
        return subprocess.run(command, cwd=cli.folder, check=True, capture_output=True, text=True).stdout

    (cli.folder / "outputs.csv").write_text("question,answer,reference\nWhen?,Monday,Monday\n")
    for args in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(*args)

    task = cli.json("score", "outputs.csv", "--tag", "nightly", "--name", "first try")["task"]

    assert (task["commit"], task["tags"]) == (git("rev-parse", "HEAD").strip(), ["nightly"])
    assert "#nightly" in cli.run("list", "--tag", "nightly").stdout
    assert cli.json("compare", "first try", "latest")["comparisons"][0]["verdict"] == "identical"
