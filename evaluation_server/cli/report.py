"""ragmeter report"""

from pathlib import Path
from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.compare import SharedMetrics
from evaluation_server.cli.connection import connect
from evaluation_server.cli.html.page import render
from evaluation_server.cli.output import destination, note

app = typer.Typer()


@app.command()
def report(
    task_ids: Annotated[
        list[str], typer.Argument(metavar="ID...", help="One task, or a baseline and then its candidates.")
    ],
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("report.html"),
    metrics: SharedMetrics = None,
    server: options.Server = None,
) -> None:
    with connect(server) as client:
        page = render(client, task_ids, metrics or ()).encode()
    with destination(output) as file:
        file.write(page)
    note(f"Wrote {output} ({len(page) / 1e6:.1f} MB).")
