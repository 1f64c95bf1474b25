"""ragmeter show"""

from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.blocks import print_blocks
from evaluation_server.cli.connection import connect
from evaluation_server.cli.findings import diagnosis_blocks
from evaluation_server.cli.output import print_json, say
from evaluation_server.cli.summary import print_evaluation
from ragmeter import to_dict

app = typer.Typer()


@app.command()
def show(
    task_id: options.TaskId,
    *,
    worst: Annotated[int, typer.Option(min=1, max=100, help="How many of the worst questions to list.")] = 10,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    with connect(server) as client:
        handle = client.handle(task_id)
        evaluation, diagnosis = handle.result(), handle.diagnose(worst)
    if as_json:
        print_json(to_dict(evaluation) | {"diagnosis": diagnosis})
        return
    print_evaluation(evaluation, as_json=False)
    say("")
    print_blocks(diagnosis_blocks(diagnosis))
