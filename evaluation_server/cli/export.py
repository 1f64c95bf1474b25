"""ragmeter export"""

from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect
from evaluation_server.cli.export_formats import WRITERS
from evaluation_server.cli.output import destination, note, results
from evaluation_server.cli.summary import state_of
from evaluation_server.domain.errors import InvalidInput
from ragmeter import Status

app = typer.Typer()


@app.command()
def export(
    task_id: options.TaskId,
    *,
    file_format: Annotated[
        str | None,
        typer.Option("--format", help=f"{', '.join(WRITERS)}. Default: the file's ending, or jsonl."),
    ] = None,
    output: options.OutputFile = None,
    server: options.Server = None,
) -> None:
    ending = output.suffix.removeprefix(".").lower() if output else ""
    chosen = (file_format or (ending if ending in WRITERS else "jsonl")).lower()
    if chosen not in WRITERS:
        raise InvalidInput(f"There is no format {chosen!r}. Choose from: {', '.join(WRITERS)}.")
    if chosen == "parquet" and output is None and results.is_terminal:
        raise InvalidInput("Parquet is not text. Name a file with -o.")
    with connect(server) as client:
        handle = client.handle(task_id)
        evaluation = handle.result()
        task = evaluation.task
        pairs = handle.pairs(include_contexts=chosen not in ("trec", "qrels"))
        with destination(output) as file:
            WRITERS[chosen](evaluation, pairs, file)
    if task.status is not Status.SUCCEEDED:
        complete = f"{task.finished - task.failed:,} of {task.total:,} pairs are complete"
        note(f"Task {task.id} is {state_of(task)}: {complete}.", "yellow")
