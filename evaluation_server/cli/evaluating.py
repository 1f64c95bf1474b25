"""The commands that make scores: run, score, rescore, resume and sweep."""

import csv
import functools
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from evaluation_server.app.choices import with_backend
from evaluation_server.cli import options
from evaluation_server.cli.connection import connect_to_task, open_client, settings_for
from evaluation_server.cli.following import conclude, follow_sweep, wait_for
from evaluation_server.cli.options import grouped, option
from evaluation_server.cli.sources import read_source, reading, start_on
from evaluation_server.domain.backend import parse_param
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import with_repeats
from evaluation_server.support.messages import as_fields


@grouped
def run(
    dataset: options.DatasetSource = "default",
    *,
    asked: options.Run,
    files: options.Files,
    service: options.Service,
) -> None:
    settings, backend = with_backend(
        settings_for(service, service.server), asked.backend, asked.url, asked.preset
    )
    request, source = _request(asked, backend), read_source(dataset, files, not asked.metrics)
    with open_client(settings) as client:
        handle = start_on(client, source, lambda dataset_id: client.start(dataset_id, **request))
        conclude(client, wait_for(handle), service)


@grouped
def score(
    outputs: Annotated[
        Path, typer.Argument(metavar="OUTPUTS", help="A table with a row for each question, or a TREC run.")
    ],
    *,
    metrics: options.Metrics = None,
    qrels: Annotated[Path | None, option("Relevance judgements, in TREC or BEIR form.", "FILE")] = None,
    refusals: options.Refusals = None,
    name: options.Name = "",
    tags: options.Tags = None,
    table: options.Table,
    service: options.Service,
) -> None:
    from evaluation_server.datasets import read_outputs

    settings = settings_for(service, service.server)
    with reading(table, not metrics) as chosen:
        rows = read_outputs(outputs, chosen, qrels)
    recorded, labels = map(as_fields, with_repeats(rows)), _labels(name or outputs.name, tags, refusals)
    with open_client(settings) as client:
        conclude(client, wait_for(client.score(recorded, metrics=metrics or (), **labels)), service)


@grouped
def rescore(
    task_id: options.TaskId,
    *,
    metrics: options.Metrics = None,
    dataset: Annotated[str, option("A corrected dataset to score against.", "PATH|ID")] = "",
    refusals: options.Refusals = None,
    name: options.Name = "",
    tags: options.Tags = None,
    files: options.Files,
    service: options.Service,
) -> None:
    source, labels = read_source(dataset or "default", files), _labels(name, tags, refusals)
    with open_client(settings_for(service, service.server)) as client:
        again = functools.partial(client.handle(task_id).rescore, metrics or (), **labels)
        handle = (
            start_on(client, source, lambda dataset_id: again(dataset_id=dataset_id)) if dataset else again()
        )
        conclude(client, wait_for(handle), service)


@grouped
def resume(task_id: options.TaskId, *, url: options.Url = None, service: options.Service) -> None:
    with connect_to_task(settings_for(service, service.server), task_id, url) as client:
        handle = client.handle(task_id)
        handle.resume()
        conclude(client, wait_for(handle), service)


@grouped
def sweep(
    dataset: options.DatasetSource = "default",
    *,
    vary: Annotated[
        list[str],
        option(
            "Values to try of a parameter, chat_model, rerank_model or embedding_model. Repeatable. "
            "The first values make the baseline.",
            "NAME=A,B",
        ),
    ],
    by: Annotated[str, option("Rank by it. Default: the lead metrics' mean.", "METRIC")] = "",
    asked: options.Run,
    files: options.Files,
    service: options.Service,
) -> None:
    settings, backend = with_backend(
        settings_for(service, service.server), asked.backend, asked.url, asked.preset
    )
    request: dict[str, Any] = _request(asked, backend) | {"vary": parse_vary(vary), "rank_by": by}
    source = read_source(dataset, files, not asked.metrics)
    if settings.server and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        # A terminal that closes ends this command, and leaves the sweep to the server.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with open_client(settings) as client:
        handle = start_on(client, source, lambda dataset_id: client.sweep(dataset_id, **request))
        follow_sweep(client, handle, service.as_json)


def _request(asked: options.Run, backend: str) -> dict[str, Any]:
    params = dict(parse_param(*flag.partition("=")[::2]) for flag in asked.params or ())
    return {
        "metrics": asked.metrics or (),
        "params": params | ({"top_k": asked.top_k} if asked.top_k else {}),
        "backend": backend,
        "knowledge_base_id": asked.knowledge_base,
        "in_place": asked.in_place,
        "chat_model_id": asked.chat_model,
        "rerank_model_id": asked.rerank_model,
        "embedding_model_id": asked.embedding_model,
        "concurrency": asked.concurrency or 0,
        "limit": asked.limit or 0,
        "repeats": asked.repeats or 0,
        "first_turns_only": asked.first_turns,
        **_labels(asked.name, asked.tags, asked.refusals),
    }


def _labels(name: str, tags: list[str] | None, refusals: list[str] | None) -> dict[str, Any]:
    return {"name": name, "tags": tags or (), "refusals": refusals or ()}


def parse_vary(flags: Sequence[str]) -> dict[str, list[str]]:
    """Reads the values of `--vary NAME=A,B`."""
    axes: dict[str, list[str]] = {}
    for flag in flags:
        name, _, listed = flag.partition("=")
        try:
            values = [
                value.strip() for value in next(csv.reader([listed], skipinitialspace=True, strict=True))
            ]
        except csv.Error:
            values = []
        if not values or not all(values):
            raise InvalidInput(
                f"--vary {name} needs values with commas between them. "
                "Put one that has a comma or a line break in double quotes."
            )
        axes.setdefault(name, []).extend(values)
    return axes
