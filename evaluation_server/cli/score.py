"""ragmeter score"""

from pathlib import Path
from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import JudgeFlags, open_client, with_judge
from evaluation_server.cli.following import follow
from evaluation_server.cli.sources import read_options
from evaluation_server.config.settings import load_settings
from evaluation_server.datasets import read_outputs
from evaluation_server.wire.values import as_fields

app = typer.Typer()


@app.command()
def score(
    outputs: Annotated[Path, typer.Argument(help="A table with a row for each question, or a TREC run.")],
    *,
    metrics: options.Metrics = None,
    qrels: Annotated[Path | None, typer.Option(help="Relevance judgements, in TREC or BEIR form.")] = None,
    name: options.Name = "",
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    judge_url: options.JudgeUrl = None,
    judge_model: options.JudgeModel = None,
    judge_embedding_model: options.JudgeEmbeddingModel = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    judge = JudgeFlags(judge_url, judge_model, judge_embedding_model)
    settings = with_judge(load_settings(server=server), *judge)
    rows = read_outputs(outputs, read_options(columns, sheet, encoding), qrels)
    recorded = (as_fields({"question": question, "output": output}) for question, output in rows)
    with open_client(settings) as client:
        follow(
            client.score(recorded, metrics=metrics or (), name=name or outputs.name),
            as_json,
            server=server,
            **judge._asdict(),
        )
