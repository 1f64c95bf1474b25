"""ragmeter compare"""

import gc
from enum import StrEnum, auto
from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.blocks import as_markdown, print_blocks
from evaluation_server.cli.connection import connect
from evaluation_server.cli.findings import comparison_blocks
from evaluation_server.cli.output import destination, print_json

app = typer.Typer()

_REGRESSIONS_TO_READ = 5

SharedMetrics = Annotated[
    list[str] | None, typer.Option("--metric", "-m", help="Compare only this metric or set. Repeatable.")
]


class Format(StrEnum):
    TEXT = auto()
    MARKDOWN = auto()
    JSON = auto()


@app.command()
def compare(
    baseline: Annotated[str, typer.Argument(help="The id of the task to compare against.")],
    candidates: Annotated[list[str], typer.Argument(help="The ids of the tasks to judge.")],
    *,
    metrics: SharedMetrics = None,
    regressions: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=options.LARGEST,
            help=f"Questions that got worse to list. Default: {_REGRESSIONS_TO_READ}, or all in JSON.",
        ),
    ] = None,
    chosen: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Markdown suits a pull request.")
    ] = Format.TEXT,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    as_json = as_json or chosen is Format.JSON
    limit = regressions or (0 if as_json else _REGRESSIONS_TO_READ)
    # Pairs hold no cycles, and looking for some, now or at exit, takes a quarter of a large comparison.
    gc.disable()
    with connect(server) as client:
        comparisons = client.compare(baseline, *candidates, metrics=metrics or (), regression_limit=limit)
    gc.freeze()
    blocks = (block for one in comparisons for block in comparison_blocks(one, len(comparisons)))
    if as_json:
        print_json({"comparisons": comparisons})
    elif chosen is Format.MARKDOWN:
        with destination(None) as stdout:
            stdout.write(as_markdown(blocks).encode())
    else:
        print_blocks(blocks)
