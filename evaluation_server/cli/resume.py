"""ragmeter resume"""

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect_to_task
from evaluation_server.cli.following import follow

app = typer.Typer()


@app.command()
def resume(
    task_id: options.TaskId,
    *,
    url: options.Url = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    with connect_to_task(server, task_id, url) as handle:
        handle.resume()
        follow(handle, as_json, server)
