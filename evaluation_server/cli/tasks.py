"""The commands about stored tasks: list, show, watch, cancel, delete and export."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect, connect_to_task
from evaluation_server.cli.following import conclude, print_evaluation, print_sweep
from evaluation_server.cli.options import count, option
from evaluation_server.cli.output import (
    destination,
    note,
    print_json,
    print_report,
    print_table,
    results,
    say,
)
from evaluation_server.config.settings import load_settings
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.reporting.exports import FORMATS, format_for
from evaluation_server.support.text import excerpt
from ragmeter import Evaluation, Event, EventKind, Status, to_dict
from ragmeter.progress import headline, state_of

_SWEEP = "sw-"

TaskOrSweep = Annotated[
    str, typer.Argument(metavar="ID", help="A task's id or name, latest, or a sweep's id.")
]


def list_tasks(
    *,
    limit: Annotated[int | None, count("Only the newest N.")] = None,
    dataset: Annotated[str, option("Only those on the dataset with this id or name.", "NAME")] = "",
    name: Annotated[str, option("Only those with this name.", "TEXT")] = "",
    tags: Annotated[
        list[str] | None, option("Only those with this tag. Repeatable.", "TEXT", "--tag")
    ] = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    with connect(server) as client:
        evaluations = list(islice(client.evaluations(dataset=dataset, name=name, tags=tags or ()), limit))
    if as_json:
        print_json({"evaluations": evaluations})
    elif evaluations:
        columns = "ID", "Created", "Status", "Pairs", "Dataset", "Name", "Means"
        print_table(columns, map(_row, evaluations), ["Pairs"])
    elif dataset or name or tags:
        note("No task matches.")
    else:
        note("No tasks yet. `ragmeter run` evaluates the bundled sample.")


def show(
    task_id: TaskOrSweep,
    *,
    worst: Annotated[int, count("How many of the worst questions to list. Default: 10.", most=100)] = 10,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    with connect(server) as client:
        handle = client.handle(task_id)
        if task_id.startswith(_SWEEP):
            print_sweep(client, client.sweep_handle(task_id), as_json)
        elif as_json:
            print_json(to_dict(handle.result()) | {"diagnosis": handle.diagnose(worst)})
        else:
            print_report(client, task_id, question_limit=worst)


def watch(
    task_id: options.TaskId,
    *,
    after: Annotated[int, count("Start after the event with this number.", least=0)] = 0,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    """Follow a task, pair by pair. Ctrl-C leaves it running."""
    with connect(server) as client:
        handle = client.handle(task_id)
        leads: Sequence[str] = ()
        for event in handle.watch(after):
            if event.progress.interrupted:
                break
            if event.pair and event.scored and not leads:
                leads = handle.result().summary.lead_metrics
            if event.kind is not EventKind.HEARTBEAT:
                note(f"{event.sequence}: {_describe(event, leads)}")
        conclude(client, handle.result(), options.Service(server=server, as_json=as_json))


def cancel(task_id: TaskOrSweep, *, server: options.Server = None, as_json: options.Json = False) -> None:
    if task_id.startswith(_SWEEP):
        with connect(server) as client:
            client.sweep_handle(task_id).cancel()
            print_sweep(client, client.sweep_handle(task_id), as_json)
        return
    with connect_to_task(load_settings(server=server), task_id) as client:
        print_evaluation(client, client.handle(client.handle(task_id).cancel().id).wait(), as_json)


def delete(task_id: options.TaskId, *, server: options.Server = None, as_json: options.Json = False) -> None:
    with connect_to_task(load_settings(server=server), task_id) as client:
        client.handle(task_id).delete()
    print_json({"deleted": task_id}) if as_json else say(f"Deleted {task_id}")


def export(
    task_id: options.TaskId,
    *,
    file_format: Annotated[
        str | None, option(f"{', '.join(FORMATS)}. Default: the file's ending, or jsonl.", "NAME", "--format")
    ] = None,
    output: Annotated[
        Path | None, option("Write to this file, not to stdout.", "FILE", "--output", "-o")
    ] = None,
    server: options.Server = None,
) -> None:
    chosen = format_for(output.name if output else "", file_format)
    if not FORMATS[chosen].is_text and output is None and results.is_terminal:
        raise InvalidInput(f"The format {chosen} is not text. Name a file with -o.")
    with connect(server) as client:
        task = client.handle(task_id).result().task
        with destination(output) as file:
            client.handle(task.id).export(file, chosen)
    if task.status is not Status.SUCCEEDED:
        complete = f"{task.finished - task.failed:,} of {task.total:,} pairs are complete"
        note(f"Task {task.id} is {state_of(task)}: {complete}.", "yellow")


def _row(evaluation: Evaluation) -> tuple[str, ...]:
    task = evaluation.task
    return (
        task.id,
        f"{task.created_at.astimezone():%Y-%m-%d %H:%M}" if task.created_at else "",
        state_of(task) + (", not cleaned up" if task.cleanup_error else ""),
        f"{task.finished - task.failed:,}/{task.total:,}",
        excerpt(task.dataset_name or task.dataset_id, 24),
        excerpt(" ".join([task.name, *(f"#{tag}" for tag in task.tags)]).strip(), 40),
        headline(evaluation.metric, evaluation.summary.lead_metrics),
    )


def _describe(event: Event, leads: Sequence[str]) -> str:
    progress, pair = event.progress, event.pair
    if pair is None:
        ingested = (
            f" {progress.ingested:,}/{progress.passages:,} passages" if progress.phase == "ingesting" else ""
        )
        return (progress.phase or state_of(progress)) + ingested
    outcome = f"failed: {excerpt(pair.error, 200)}" if pair.error else headline(pair.metric, leads)
    means = headline(event.metric, leads)
    return (
        f"{progress.finished:,}/{progress.total:,} {excerpt(pair.question.id)}  {outcome}  | means: {means}"
    )
