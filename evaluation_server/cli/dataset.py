"""ragmeter dataset"""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

import ragmeter
from evaluation_server.cli import options
from evaluation_server.cli.connection import connect
from evaluation_server.cli.generate import generate
from evaluation_server.cli.options import count, grouped, option
from evaluation_server.cli.output import note, print_json, print_table, say
from evaluation_server.cli.sources import reading, store_dataset
from evaluation_server.datasets import (
    Dataset,
    InvalidDataset,
    draw_subset,
    read_dataset,
    read_sample,
    write_dataset,
)
from evaluation_server.datasets.account import as_understood
from evaluation_server.datasets.writer import require_free
from evaluation_server.domain.dataset import SAMPLE_DATASET_ID, DatasetInfo
from evaluation_server.support.text import excerpt
from evaluation_server.support.wording import counted

app = typer.Typer(no_args_is_help=True)

Source = Annotated[
    Path, typer.Argument(metavar="PATH", help='A file or folder, or "default" for the bundled sample.')
]
DatasetId = Annotated[str, typer.Argument(metavar="ID", help="An id that `ragmeter dataset list` shows.")]

_PASSAGES_FOR_LANGUAGES = 10_000


@app.command(help="Count a dataset's contents, or list every problem in it.")
@grouped
def check(
    path: Source,
    *,
    files: options.Files,
    as_json: options.Json = False,
) -> None:
    from evaluation_server.matching.languages import count_languages

    try:
        dataset = _read(path, files)
    except InvalidDataset as error:
        if as_json:
            print_json({"problems": msgspec.to_builtins(error.problems)})
        raise
    passages = islice(dataset.passages(), _PASSAGES_FOR_LANGUAGES)
    languages = {
        "questions": count_languages(question.text for question in dataset.questions()),
        "passages": count_languages(passage.text for passage in passages),
    }
    tags = sorted({name for question in dataset.questions() for name in question.tags})
    first = next(dataset.questions())
    if as_json:
        faults = {"problems": [], "warnings": list(dataset.warnings)}
        faults |= {"columns": msgspec.to_builtins(dataset.accounts), "first": msgspec.to_builtins(first)}
        print_json({**_fields(dataset.info), "languages": languages, "tags": tags, **faults})
        return
    spoken = {f"Language of {kind}": _shares(counts) for kind, counts in languages.items()}
    _describe(dataset.info, {**spoken, "Tags": ", ".join(tags)})
    say("The first question, as understood:")
    for name, value in as_understood(first).items():
        say(f"  {name:25}{value}")
    if dataset.warnings:
        say(f"It can be used, but see the {counted(len(dataset.warnings), 'warning')} above.", "yellow")
    else:
        say("No problems found.", "green")
    if not dataset.info.passages:
        note("There is no corpus, so this serves to evaluate a system in place. --corpus adds one.")


@app.command(help="Check a dataset and store it.")
@grouped
def add(
    path: Source,
    *,
    name: Annotated[str, option("A label. Default: the file's name.", "TEXT")] = "",
    files: options.Files,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    dataset = _read(path, files)
    with connect(server) as client:
        stored = store_dataset(client, dataset, name)
    if name and stored.name != name:
        note(f"This content was already stored as {stored.name!r}, and keeps that name.")
    _show(stored, as_json)


@app.command("list", help="List stored datasets, newest first.")
def list_datasets(*, server: options.Server = None, as_json: options.Json = False) -> None:
    with connect(server) as client:
        datasets = list(client.datasets())
    if as_json:
        print_json({"datasets": datasets})
    elif datasets:
        counts = ("Questions", "Passages", "Answered", "Judged")
        print_table(("ID", "Stored", *counts, "Name"), map(_row, datasets), counts)
    else:
        note("No datasets yet. `ragmeter dataset add PATH` stores one.")


@app.command(help="Describe a stored dataset.")
def show(dataset_id: DatasetId, *, server: options.Server = None, as_json: options.Json = False) -> None:
    with connect(server) as client:
        _show(client.dataset(dataset_id), as_json)


@app.command(help="Delete a stored dataset, unless an unfinished task needs it.")
def remove(dataset_id: DatasetId, *, server: options.Server = None, as_json: options.Json = False) -> None:
    with connect(server) as client:
        client.delete_dataset(dataset_id)
    if as_json:
        print_json({"removed": dataset_id})
    else:
        say(f"Removed {dataset_id}")


@app.command(help="Write a dataset as the five Parquet files.")
@grouped
def convert(
    path: Source,
    *,
    folder: options.Folder,
    files: options.Files,
    as_json: options.Json = False,
) -> None:
    require_free(folder)
    _write(_read(path, files), folder, as_json)


@app.command(help="Write some of the questions, with their passages and some distractors.")
@grouped
def sample(
    path: Source,
    *,
    folder: options.Folder,
    questions: Annotated[int, count("Questions to keep. Default: 100.", "--questions", "-n")] = 100,
    distractors: Annotated[
        int, count("Passages to keep beyond the judged ones. Default: 1,000.", least=0)
    ] = 1000,
    seed: Annotated[int, option("The same seed draws the same sample.", "N")] = 0,
    files: options.Files,
    as_json: options.Json = False,
) -> None:
    require_free(folder)
    dataset = _read(path, files)
    if questions > dataset.info.questions:
        note(f"There are only {dataset.info.questions:,} questions, so all are kept.")
    _write(draw_subset(dataset, questions, distractors, seed), folder, as_json)


app.command(help="Have a model write reference answers, or questions from passages alone.")(generate)


def _read(path: Path, files: options.Files) -> Dataset:
    if str(path) == SAMPLE_DATASET_ID and not any(vars(files).values()):
        return read_sample()
    with reading(files) as chosen:
        return read_dataset(path, chosen)


def _write(dataset: Dataset, folder: Path, as_json: bool) -> None:
    write_dataset(dataset, folder)
    if as_json:
        print_json({**_fields(dataset.info), "folder": str(folder)})
    else:
        _describe(dataset.info, {"Written to": str(folder)})


def _show(dataset: ragmeter.Dataset, as_json: bool) -> None:
    if as_json:
        print_json(dataset)
    else:
        _describe(dataset, {"Stored": _stored_at(dataset)})


def _fields(info: DatasetInfo) -> dict[str, Any]:
    return {name: value for name, value in msgspec.structs.asdict(info).items() if value is not None}


def _describe(info: DatasetInfo | ragmeter.Dataset, more: dict[str, str]) -> None:
    lines = {
        "ID": info.id,
        "Name": info.name,
        "Questions": f"{info.questions:,}",
        "  with a reference answer": f"{info.answered:,}",
        "  with a relevant passage": f"{info.judged:,}",
        "  of those, with a quote": f"{info.quoted:,}" if info.quoted else "",
        "  marked as unanswerable": f"{info.unanswerable:,}" if info.unanswerable else "",
        "  with earlier turns": f"{info.later_turns:,}" if info.later_turns else "",
        "Passages": f"{info.passages:,}",
        "Labels": "model-labelled" if info.model_labelled else "",
        **more,
    }
    for label, value in lines.items():
        if value:
            say(f"{label:27}{value}")


def _shares(counts: dict[str, int]) -> str:
    total = sum(counts.values())
    return ", ".join(f"{name} {max(texts / total, 0.01):.0%}" for name, texts in counts.items())


def _stored_at(dataset: ragmeter.Dataset) -> str:
    return f"{dataset.created_at.astimezone():%Y-%m-%d %H:%M}" if dataset.created_at else ""


def _row(dataset: ragmeter.Dataset) -> tuple[str, ...]:
    counts = (dataset.questions, dataset.passages, dataset.answered, dataset.judged)
    return dataset.id, _stored_at(dataset), *(f"{one:,}" for one in counts), excerpt(dataset.name, 40)
