"""ragmeter cancel"""

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect_to_task
from evaluation_server.cli.summary import print_evaluation

app = typer.Typer()


@app.command()
def cancel(task_id: options.TaskId, *, server: options.Server = None, as_json: options.Json = False) -> None:
    with connect_to_task(server, task_id) as handle:
        handle.cancel()
        print_evaluation(handle.wait(), as_json)
