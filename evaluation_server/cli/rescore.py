"""ragmeter rescore"""

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect
from evaluation_server.cli.following import follow

app = typer.Typer()


@app.command()
def rescore(
    task_id: options.TaskId,
    *,
    metrics: options.Metrics = None,
    name: options.Name = "",
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    with connect(server) as client:
        follow(client.handle(task_id).rescore(metrics or (), name=name), as_json, server)
