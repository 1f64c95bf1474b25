"""ragmeter sweep"""

import re
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated, Any

import typer

from evaluation_server.cli import options
from evaluation_server.cli.blocks import print_blocks
from evaluation_server.cli.connection import open_client, with_backend, with_judge
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.following import wait_for
from evaluation_server.cli.grid import REQUEST_FIELDS, Setting, parse_grid
from evaluation_server.cli.output import excerpt, note, print_json
from evaluation_server.cli.params import parse_params
from evaluation_server.cli.ranking import rank, ranking_blocks
from evaluation_server.cli.sources import read_options, read_source, start_on
from evaluation_server.compare.comparability import canonical
from evaluation_server.config.settings import load_settings
from evaluation_server.datasets import Dataset
from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.metrics import catalog
from ragmeter import Client, Evaluation, NotFoundError, Status

app = typer.Typer()

_LONGEST_NAME = 200
_NO_DATASET = "ds-none"
_INDEX_SETTINGS = ("knowledge_base_id", "embedding_model_id", "chunk_size", "chunk_overlap")


@app.command()
def sweep(
    dataset: options.DatasetSource = "default",
    *,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=A,B",
            help="Values to try of a parameter, chat_model, rerank_model or embedding_model. Repeatable. "
            "The first values make the baseline.",
        ),
    ],
    by: Annotated[
        str, typer.Option(metavar="METRIC", help="Rank by it. Default: the lead metrics' mean.")
    ] = "",
    metrics: options.Metrics = None,
    concurrency: options.Concurrency = None,
    limit: options.Limit = None,
    url: options.Url = None,
    backend: options.Backend = None,
    knowledge_base: options.KnowledgeBase = "",
    in_place: options.InPlace = False,
    chat_model: options.Model = "",
    rerank_model: options.Model = "",
    embedding_model: options.Model = "",
    params: options.Params = None,
    corpus: options.Corpus = None,
    columns: options.Columns = None,
    split: options.Split = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    judge_url: options.JudgeUrl = None,
    judge_model: options.JudgeModel = None,
    judge_embedding_model: options.JudgeEmbeddingModel = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    grid, keys = parse_grid(vary), _ranking_metrics(by, metrics or ())
    judged = with_judge(load_settings(server=server), judge_url, judge_model, judge_embedding_model)
    settings, backend_name = with_backend(judged, backend, url)
    fixed = (chat_model, rerank_model, embedding_model, knowledge_base)
    request = dict(zip(REQUEST_FIELDS.values(), fixed, strict=True)) | {
        "params": parse_params(params),
        "metrics": metrics or (),
        "backend": backend_name,
        "in_place": in_place,
        "concurrency": concurrency or 0,
        "limit": limit or 0,
        "ingestion_group": f"sweep-{uuid.uuid4()}",
    }
    source = read_source(dataset, read_options(columns, sheet, encoding, corpus, split))
    with open_client(settings) as client:
        evaluations = _evaluate(client, source, [_request(request, setting) for setting in grid])
        ranking = rank(client, grid, evaluations, keys)
    if as_json:
        print_json(ranking._asdict())
    else:
        print_blocks(ranking_blocks(ranking))
    if unsound := [one.task for one in evaluations if one.task.status is not Status.SUCCEEDED]:
        for task in unsound:
            note(f"Task {task.id} ({task.name}) is {task.status.name.lower()}. {task.error}", "red")
        raise typer.Exit(DID_NOT_PASS)


def _ranking_metrics(by: str, metrics: Sequence[str]) -> tuple[str, ...]:
    # Whether a rubric or a plugin exists is for the service to say.
    added = [re.sub(r"[- ]", "_", name.strip().lower()) for name in metrics]
    scored = catalog.resolve(metrics, lambda: added)
    keys = canonical(by, scored) if by else ()
    if not set(keys) <= set(scored):
        raise InvalidInput(
            f"--by {by} is not among the metrics to score: {', '.join(scored)}. Add it with -m."
        )
    return keys


def _request(shared: dict[str, Any], setting: Setting) -> dict[str, Any]:
    fields = {REQUEST_FIELDS[name]: value for name, value in setting.items() if name in REQUEST_FIELDS}
    params = {name: value for name, value in setting.items() if name not in REQUEST_FIELDS}
    label = " ".join(f"{name}={excerpt(str(value), 40)}" for name, value in setting.items())
    return shared | fields | {"params": shared["params"] | params, "name": label[:_LONGEST_NAME]}


def _check(client: Client, request: dict[str, Any]) -> None:
    """The service looks for the dataset last, so this shows a bad setting before any time is spent."""
    try:
        client.start(_NO_DATASET, **request)
    except NotFoundError as error:
        if error.reason != Reason.DATASET_NOT_FOUND:
            raise


def _evaluate(client: Client, source: Dataset | str, requests: Sequence[dict[str, Any]]) -> list[Evaluation]:
    """One index at a time, since tasks that ran side by side would add to each other's latency."""
    for request in requests:
        _check(client, request)
    groups: dict[tuple[Any, ...], list[int]] = {}
    for at, request in enumerate(requests):
        values = request | request["params"]
        groups.setdefault(tuple(map(values.get, _INDEX_SETTINGS)), []).append(at)
    results: dict[int, Evaluation] = {}
    for members in groups.values():
        with ExitStack() as unfinished:
            # All of a group wait in the queue, which keeps its knowledge base from being deleted.
            handles = {}
            for at in members:
                handles[at] = start_on(client, source, **requests[at])
                unfinished.callback(handles[at].cancel)
            for at, handle in handles.items():
                note(f"Setting {len(results) + 1} of {len(requests)}: {requests[at]['name']}")
                results[at] = wait_for(handle)
                if results[at].task.status is Status.CANCELLED:
                    note("The sweep was cancelled. `ragmeter list` shows the tasks that it finished.")
                    raise typer.Exit(DID_NOT_PASS)
    return [results[at] for at in range(len(requests))]
