"""ragmeter delete"""

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect_to_task
from evaluation_server.cli.output import print_json, say

app = typer.Typer()


@app.command()
def delete(task_id: options.TaskId, *, server: options.Server = None, as_json: options.Json = False) -> None:
    with connect_to_task(server, task_id) as handle:
        handle.delete()
    if as_json:
        print_json({"deleted": task_id})
    else:
        say(f"Deleted {task_id}")
