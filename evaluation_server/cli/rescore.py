"""ragmeter rescore"""

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import JudgeFlags, open_client, with_judge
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
    judge = JudgeFlags(judge_url, judge_model, judge_embedding_model)
    settings = with_judge(load_settings(server=server), *judge)
    with open_client(settings) as client:
        follow(
            client.handle(task_id).rescore(metrics or (), name=name),
            as_json,
            server=server,
            **judge._asdict(),
        )
