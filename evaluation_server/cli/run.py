"""ragmeter run"""

from typing import Annotated

import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import JudgeFlags, open_client, with_backend, with_judge
from evaluation_server.cli.following import follow
from evaluation_server.cli.params import parse_params
from evaluation_server.cli.sources import read_options, read_source, start_on
from evaluation_server.config.settings import load_settings

app = typer.Typer()


@app.command()
def run(
    dataset: options.DatasetSource = "default",
    *,
    metrics: options.Metrics = None,
    top_k: Annotated[
        int | None, typer.Option(min=1, max=options.LARGEST, help="Length of the final list. Default: 10.")
    ] = None,
    concurrency: options.Concurrency = None,
    limit: options.Limit = None,
    name: options.Name = "",
    url: options.Url = None,
    backend: options.Backend = None,
    knowledge_base: options.KnowledgeBase = "",
    in_place: options.InPlace = False,
    chat_model: options.Model = "",
    rerank_model: options.Model = "",
    embedding_model: options.Model = "",
    params: options.Params = None,
    corpus: options.Corpus = None,
    columns: options.Columns = None,
    split: options.Split = None,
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
    settings, backend_name = with_backend(settings, backend, url)
    chosen = parse_params(params) | ({"top_k": top_k} if top_k else {})
    source = read_source(dataset, read_options(columns, sheet, encoding, corpus, split))
    with open_client(settings) as client:
        handle = start_on(
            client,
            source,
            metrics=metrics or (),
            params=chosen,
            backend=backend_name,
            knowledge_base_id=knowledge_base,
            in_place=in_place,
            chat_model_id=chat_model,
            rerank_model_id=rerank_model,
            embedding_model_id=embedding_model,
            concurrency=concurrency or 0,
            limit=limit or 0,
            name=name,
        )
        follow(handle, as_json, server=server, **judge._asdict())
