"""ragmeter resume"""

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import JudgeFlags, connect_to_task, with_judge
from evaluation_server.cli.following import follow
from evaluation_server.config.settings import load_settings

app = typer.Typer()


@app.command()
def resume(
    task_id: options.TaskId,
    *,
    url: options.Url = None,
    judge_url: options.JudgeUrl = None,
    judge_model: options.JudgeModel = None,
    judge_embedding_model: options.JudgeEmbeddingModel = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    judge = JudgeFlags(judge_url, judge_model, judge_embedding_model)
    settings = with_judge(load_settings(server=server), *judge)
    with connect_to_task(server, task_id, url, settings) as handle:
        handle.resume()
        follow(handle, as_json, server=server, **judge._asdict())
