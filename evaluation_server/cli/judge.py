"""ragmeter judge"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from evaluation_server.app.labels import Scale, read_labelled
from evaluation_server.app.mtrag import read_mtrag
from evaluation_server.cli import options
from evaluation_server.cli.connection import open_client, with_judge
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.following import wait_for
from evaluation_server.cli.output import note, print_json, say
from evaluation_server.cli.sources import read_options
from evaluation_server.config.settings import load_settings
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.judge.agreement import Agreement, measure_agreement
from evaluation_server.metrics.catalog import SETS
from evaluation_server.wire.values import as_fields
from ragmeter import Status
from ragmeter.table import flat_scores

app = typer.Typer(no_args_is_help=True)


@app.callback()
def _group() -> None:
    pass


@app.command(help="Score labelled outputs with one metric, and say how well it agrees with the labels.")
def check(
    file: Annotated[Path, typer.Argument(help="A table as for `ragmeter score`, with a column of labels.")],
    *,
    metric: Annotated[str, typer.Option("--metric", "-m", help="The metric to measure.")] = "correctness",
    label: Annotated[str | None, typer.Option(metavar="NAME", help="The column of labels.")] = None,
    scale: Annotated[
        str | None, typer.Option(metavar="LOW:HIGH", help="The worst and the best label. Default: 0:1.")
    ] = None,
    threshold: Annotated[float, typer.Option(help="From 0 to 1; a value or label above it passes.")] = 0.5,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only the first N labelled rows.")] = None,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    judge_url: options.JudgeUrl = None,
    judge_model: options.JudgeModel = None,
    judge_embedding_model: options.JudgeEmbeddingModel = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    settings = with_judge(load_settings(server=server), judge_url, judge_model, judge_embedding_model)
    if metric.strip().lower() in SETS or not 0 <= threshold < 1:
        raise InvalidInput("Give one metric rather than a set, and a --threshold from 0 to below 1.")
    rows = read_mtrag(file, label or metric) or read_labelled(
        file, metric, label, _scale(scale), read_options(columns, sheet, encoding)
    )
    labels = {row.question.id: row.label for row in rows if row.label is not None}
    if not (chosen := [row for row in rows if row.label is not None][:limit]):
        raise InvalidInput(f"No row of {file} has a label. Fill some in, or choose a column with --label.")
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
        "unlabelled": len(rows) - len(labels),
    }
    if not values and task.status is Status.SUCCEEDED:
        raise InvalidInput(
            f"{name} applies to no row of {file}. Add the columns it needs, or choose with -m."
        )
    found = (
        measure_agreement(list(values.values()), [labels[row] for row in values], threshold)
        if values
        else None
    )
    judge = evaluation.signature.judges.get(name, "")
    if as_json:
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


def _lines(found: Agreement, threshold: float) -> Iterator[str]:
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
