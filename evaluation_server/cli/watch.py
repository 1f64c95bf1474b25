"""ragmeter watch"""

from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect
from evaluation_server.cli.following import conclude
from evaluation_server.cli.output import excerpt, note
from evaluation_server.cli.summary import headline, state_of
from ragmeter import Event, EventKind
from ragmeter.table import flat_scores

app = typer.Typer()


@app.command()
def watch(
    task_id: options.TaskId,
    *,
    after: Annotated[
        int, typer.Option(min=0, max=options.LARGEST, help="Start after the event with this number.")
    ] = 0,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    """Follow a task, pair by pair. Ctrl-C leaves it running."""
    with connect(server) as client:
        handle = client.handle(task_id)
        for event in handle.watch(after):
            if event.progress.interrupted:
                break
            if event.kind is not EventKind.HEARTBEAT:
                note(f"{event.sequence}: {_describe(event)}")
        conclude(handle.result(), as_json, server=server)


def _describe(event: Event) -> str:
    progress, pair = event.progress, event.pair
    if pair is None:
        ingested = (
            f" {progress.ingested:,}/{progress.passages:,} passages" if progress.phase == "ingesting" else ""
        )
        return (progress.phase or state_of(progress)) + ingested
    outcome = f"failed: {excerpt(pair.error, 200)}" if pair.error else headline(flat_scores(pair.metric))
    means = headline(flat_scores(event.metric))
    return (
        f"{progress.finished:,}/{progress.total:,} {excerpt(pair.question.id)}  {outcome}  | means: {means}"
    )
