"""ragmeter rescore"""

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import open_client, with_judge
from evaluation_server.cli.following import follow
from evaluation_server.config.settings import load_settings

app = typer.Typer()


@app.command()
def rescore(
    task_id: options.TaskId,
    *,
    metrics: options.Metrics = None,
    name: options.Name = "",
    judge_url: options.JudgeUrl = None,
    judge_model: options.JudgeModel = None,
    judge_embedding_model: options.JudgeEmbeddingModel = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    settings = with_judge(load_settings(server=server), judge_url, judge_model, judge_embedding_model)
    with open_client(settings) as client:
        follow(client.handle(task_id).rescore(metrics or (), name=name), as_json, server)
