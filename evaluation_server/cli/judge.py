"""ragmeter judge"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from evaluation_server.authoring.checking import agreement_with, read_rated
from evaluation_server.authoring.labels import Scale
from evaluation_server.cli import options
from evaluation_server.cli.connection import open_client, settings_for
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.following import wait_for
from evaluation_server.cli.options import option
from evaluation_server.cli.output import note, print_json, say
from evaluation_server.cli.sources import reading
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.messages import as_fields
from ragmeter import Status
from ragmeter.table import flat_scores

app = typer.Typer(no_args_is_help=True)


@app.callback()
def _group() -> None:
    pass


@app.command(help="Score labelled outputs with one metric, and say how well it agrees with the labels.")
@options.grouped
def check(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table as for `ragmeter score`, with labels.")
    ],
    *,
    metric: Annotated[
        str, option("The metric to measure. Default: correctness.", "METRIC", "--metric", "-m")
    ] = "correctness",
    label: Annotated[str | None, option("The column of labels.", "NAME")] = None,
    scale: Annotated[str | None, option("The worst and the best label. Default: 0:1.", "LOW:HIGH")] = None,
    threshold: Annotated[float, option("A value or label above it passes. Default: 0.5.", "VALUE")] = 0.5,
    limit: Annotated[int | None, options.count("Use only the first N labelled rows.")] = None,
    table: options.Table,
    service: options.Service,
) -> None:
    settings = settings_for(service, service.server)
    if not 0 <= threshold < 1:
        raise InvalidInput("Give a --threshold from 0 to below 1.")
    with reading(table) as given:
        rows = read_rated(file, metric, label, _scale(scale), given)
    chosen = [row for row in rows if row.label is not None][:limit]
    with open_client(settings) as client:
        recorded = (as_fields({"question": row.question, "output": row.output}) for row in chosen)
        handle = client.score(recorded, metrics=[metric], name=f"judge check of {file.name}")
        evaluation = wait_for(handle)
        task, (name,) = evaluation.task, evaluation.signature.metrics
        scores = {pair.question.id: flat_scores(pair.metric).get(name) for pair in handle.pairs()}
    values = {row: value for row, value in scores.items() if value is not None}
    counts = {
        "failed": task.failed,
        "unfinished": task.total - task.finished,
        "not_applicable": task.finished - task.failed - len(values),
        "unlabelled": sum(row.label is None for row in rows),
    }
    if not values and task.status is Status.SUCCEEDED:
        raise InvalidInput(
            f"{name} applies to no row of {file}. Add the columns it needs, or choose with -m."
        )
    found = agreement_with(rows, values, threshold)
    judge = evaluation.signature.judges.get(name, "")
    if service.as_json:
        figures = msgspec.to_builtins(found) if found else {"compared": 0}
        about = {"task_id": task.id, "metric": name, "judge": judge, "threshold": threshold}
        print_json({**about, **figures, **counts, "judge_usage": evaluation.summary.judge_usage})
    else:
        say(
            f"{name}{f' by {judge}' if judge else ''} against the labels of {file.name} (task {task.id})",
            "bold",
        )
        left_out = [f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.items() if count]
        say(", ".join([f"{len(values):,} rows compared", *left_out]))
        for line in _lines(found, threshold) if found else ():
            say(line)
    if task.status is not Status.SUCCEEDED:
        note(f"{task.error}\nRun the same command again to repeat only what is missing.".strip(), "bold red")
        raise typer.Exit(DID_NOT_PASS)


def _scale(text: str | None) -> Scale | None:
    if text is None:
        return None
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise InvalidInput(f"--scale takes the lowest and the highest label, such as 1:5, not {text!r}.")
    return low, high


def _lines(found: Any, threshold: float) -> Iterator[str]:
    def figure(value: float | None) -> str:
        return "undefined, since labels or values do not vary" if value is None else f"{value:.3f}"

    yield ""
    yield f"Agreement         {found.agreement:.3f} (by chance {found.chance_agreement:.3f})"
    yield f"Cohen's kappa     {figure(found.kappa)}"
    yield f"Rank correlation  {figure(found.spearman)}"
    yield f"Mean              {found.mean_value:.3f} (labels {found.mean_label:.3f})"
    yield ""
    yield (
        f"Above {threshold:g} passes. Both pass {found.both_pass:,} and both fail {found.both_fail:,}; "
        f"only the metric passes {found.only_judge_passes:,}, only the label {found.only_label_passes:,}."
    )
