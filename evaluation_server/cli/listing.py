"""ragmeter list"""

from itertools import islice
from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import connect
from evaluation_server.cli.output import excerpt, note, print_json, results, table
from evaluation_server.cli.summary import headline, state_of
from ragmeter import Evaluation
from ragmeter.table import flat_scores

app = typer.Typer()


@app.command("list")
def list_tasks(
    *,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the newest N.")] = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    with connect(server) as client:
        evaluations = list(islice(client.evaluations(), limit))
    if as_json:
        print_json({"evaluations": evaluations})
    elif evaluations:
        listing = table(
            ("ID", "Created", "Status", "Pairs", "Name", "Means"), map(_row, evaluations), right=["Pairs"]
        )
        listing.columns[0].no_wrap = True
        results.print(listing)
    else:
        note("No tasks yet. `ragmeter run` evaluates the bundled sample.")


def _row(evaluation: Evaluation) -> tuple[str, ...]:
    task = evaluation.task
    return (
        task.id,
        f"{task.created_at.astimezone():%Y-%m-%d %H:%M}" if task.created_at else "",
        state_of(task) + (", not cleaned up" if task.cleanup_error else ""),
        f"{task.finished - task.failed:,}/{task.total:,}",
        excerpt(task.name or task.dataset_name or task.dataset_id, 40),
        headline(flat_scores(evaluation.metric)),
    )
