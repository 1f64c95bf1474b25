"""Every feature through every interface that has it, on a small sheet and a large one."""

import base64
import json
import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import httpx

import ragmeter
from benchmarks.speed import sheets
from benchmarks.speed.measuring import Row, fresh_cli, in_turns, seconds_of, to_its_end
from tests.support.processes import Process, Ragmeter, eventually

SMALL, LARGE = 100, 10_000
MOST_GROWTH = 11
_PART_BYTES = 2**20

# Each takes a place to work in and two sheets, and yields each feature with the call that does it.
Steps = Iterator[tuple[str, Callable[[], object]]]


def _tenth_of(sheet: Path) -> int:
    return sheet.read_bytes().count(b"\n") // 10


def command_line(cli: Ragmeter, first: Path, second: Path, **options: object) -> Steps:
    ids: list[str] = []

    def command(*arguments: object) -> Callable[[], Process]:
        return lambda: to_its_end(cli.spawn(*arguments, **options))

    def score(sheet: Path) -> None:
        ids[1:] = [command("score", sheet, "--json")().json()["task"]["id"]]

    score(first)
    yield "score", lambda: score(second)
    yield "rescore", command("rescore", ids[0], "-m", "hit1")
    yield "compare", command("compare", *ids)
    yield "gate", command("gate", ids[1], "--baseline", ids[0], "--max-drop", "mrr=1")
    yield "report", command("report", *ids)
    yield "export", command("export", ids[0], "-o", "export.csv")
    yield "show", command("show", ids[0])
    yield "list", command("list")
    yield "watch", command("watch", ids[0])
    yield "dataset add", command("dataset", "add", second)
    yield "run", command("run", first)
    yield "sweep", command("sweep", first, "--vary", "top_k=3,5", "--limit", _tenth_of(first))
    yield "delete", command("delete", ids[1])


def grpc(cli: Ragmeter, first: Path, second: Path) -> Steps:
    client = cli.client(cli.serve())
    tasks = [client.handle(client.score_file(first).wait().task.id)]

    def export() -> None:
        with (cli.folder / "export.csv").open("wb") as file:
            tasks[0].export(file, "csv")

    def sweep() -> None:
        client.sweep(client.upload_file(first).id, vary={"top_k": [3, 5]}, limit=_tenth_of(first)).wait()

    yield "score", lambda: tasks.append(client.handle(client.score_file(second).wait().task.id))
    yield "rescore", lambda: tasks[0].rescore(["hit1"]).wait()
    yield "compare", lambda: client.compare(tasks[0].id, tasks[1].id)
    yield "gate", lambda: tasks[1].gate(baseline=tasks[0].id, max_drops={"mrr": 1})
    yield "report", lambda: client.report(tasks[0].id, tasks[1].id)
    yield "export", export
    yield "show", lambda: (tasks[0].result(), tasks[0].diagnose())
    yield "list", lambda: list(client.evaluations())
    yield "pairs", lambda: list(tasks[0].pairs())
    yield "watch", lambda: list(tasks[0].watch())
    yield "overview", lambda: (client.overview(tasks[0].id), next(client.questions(tasks[0].id)))
    yield "dataset add", lambda: client.upload_file(second)
    yield "run", lambda: client.start(client.upload_file(first).id).wait()
    yield "sweep", sweep
    yield "delete", tasks[1].delete


def http(cli: Ragmeter, first: Path, second: Path) -> Steps:
    server = cli.serve("127.0.0.1:0", "--http", "127.0.0.1:0")
    session = httpx.Client(base_url=server.url, trust_env=False, timeout=None)

    def call(method: str, service: str = "Evaluation", **fields: object) -> httpx.Response:
        path, as_file = f"/ragmeter.v1.{service}Service/{method}", {"Accept": "application/octet-stream"}
        return session.post(path, json=fields, headers=as_file).raise_for_status()

    def send(method: str, sheet: Path) -> dict:
        content = sheet.read_bytes()
        parts = (
            base64.b64encode(content[at : at + _PART_BYTES]) for at in range(0, len(content), _PART_BYTES)
        )
        lines = (
            json.dumps({"files": [{"name": sheet.name, "content": one.decode()}]}) + "\n" for one in parts
        )
        headers = {"Content-Type": "application/x-ndjson"}
        return session.post(f"/ragmeter.v1.{method}", content=map(str.encode, lines), headers=headers).json()

    def ended(started: dict) -> str:
        task_id = started["task"]["id"]
        eventually(lambda: "finished_at" in call("EvaluationResult", task_id=task_id).json()["task"], 600)
        return task_id

    def upload(sheet: Path) -> str:
        return send("DatasetService/UploadDataset", sheet)["dataset"]["id"]

    def pairs() -> None:
        page = {"next_page_token": ""}
        while "next_page_token" in page:
            token = page["next_page_token"]
            page = call("ListPairResults", task_id=ids[0], page_size=1000, page_token=token).json()

    def sweep() -> None:
        base = {"dataset_id": upload(first), "limit": _tenth_of(first)}
        started = call("StartSweep", base=base, vary=[{"name": "top_k", "values": ["3", "5"]}]).json()
        for task_id in started["sweep"]["task_ids"]:
            ended({"task": {"id": task_id}})
        call("GetSweep", sweep_id=started["sweep"]["id"])

    ids = [ended(send("EvaluationService/ScoreOutputs", first))]
    limits = [{"metric": "mrr", "value": 1}]
    yield "score", lambda: ids.append(ended(send("EvaluationService/ScoreOutputs", second)))
    yield "rescore", lambda: ended(call("RescoreEvaluation", task_id=ids[0], metrics=["hit1"]).json())
    yield "compare", lambda: call("CompareEvaluations", baseline_task_id=ids[0], candidate_task_ids=ids[1:])
    yield "gate", lambda: call("GateEvaluation", task_id=ids[1], baseline_task_id=ids[0], max_drops=limits)
    yield "report", lambda: call("ReportEvaluations", task_ids=ids)
    yield "export", lambda: call("ExportEvaluation", task_id=ids[0], format="csv")
    yield (
        "show",
        lambda: [call(method, task_id=ids[0]) for method in ("EvaluationResult", "DiagnoseEvaluation")],
    )
    yield "list", lambda: call("ListEvaluations")
    yield "pairs", pairs
    yield "watch", lambda: call("WatchEvaluation", task_id=ids[0])
    yield (
        "overview",
        lambda: [call(method, "Review", task_ids=ids[:1]) for method in ("GetOverview", "ListQuestions")],
    )
    yield "dataset add", lambda: upload(second)
    yield "run", lambda: ended(call("Evaluation", dataset_id=upload(first)).json())
    yield "sweep", sweep
    yield "delete", lambda: call("DeleteEvaluation", task_id=ids[1])
    session.close()


def in_process(cli: Ragmeter, first: Path, second: Path) -> Steps:
    with patch.dict(os.environ, RAGMETER_DATA_DIR=str(cli.data_dir)):
        results = [ragmeter.score(first, progress=False)]
        yield "score", lambda: results.append(ragmeter.score(second, progress=False))
        yield "rescore", lambda: results[0].rescore(["hit1"], progress=False)
        yield "compare", lambda: ragmeter.compare(*results)
        yield "gate", lambda: results[1].gate(baseline=results[0], max_drops={"mrr": 1})
        comparison = ragmeter.compare(*results)
        yield "report", lambda: comparison.report(cli.folder / "report.html")
        yield "export", lambda: results[0].export(cli.folder / "export.csv")
        yield "show", lambda: str(results[0])
        yield "pairs", results[0].pairs
        yield "run", lambda: ragmeter.evaluate(dataset=first, progress=False)


INTERFACES = {"command line": command_line, "gRPC": grpc, "HTTP": http, "Python": in_process}


def times_of(interface: Callable[..., Steps], count: int) -> dict[str, float]:
    with fresh_cli() as cli:
        files = [sheets.write(cli.folder / f"sheet-{seed}.jsonl", count, seed) for seed in (11, 12)]
        return {feature: seconds_of(work) for feature, work in interface(cli, *files)}


def rows() -> Iterator[Row]:
    """The ratio is the growth from a tenth of the large sheet, through gRPC, where no start-up hides it."""
    logging.getLogger("ragmeter").setLevel(logging.ERROR)
    times = {name: [times_of(one, count) for count in (SMALL, LARGE)] for name, one in INTERFACES.items()}
    turns = (lambda count=count: tuple(times_of(grpc, count).values()) for count in (LARGE // 10, LARGE))
    for feature, tenth, whole in zip(times["gRPC"][0], *in_turns(3, *turns), strict=True):
        small, large = (
            ", ".join(
                f"{both[size][feature]:.2f}" if feature in both[size] else "–" for both in times.values()
            )
            for size in (0, 1)
        )
        growth = whole / tenth
        figures = f"{LARGE:,} rows: {large}", f"{SMALL} rows: {small}"
        yield Row(f"`{feature}`, seconds", *figures, growth, f"≤ {MOST_GROWTH}", growth <= MOST_GROWTH)
