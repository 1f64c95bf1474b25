"""ragmeter show"""

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect
from evaluation_server.cli.summary import print_evaluation

app = typer.Typer()


@app.command()
def show(task_id: options.TaskId, *, server: options.Server = None, as_json: options.Json = False) -> None:
    with connect(server) as client:
        print_evaluation(client.handle(task_id).result(), as_json)
