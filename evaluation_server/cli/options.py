"""Arguments and groups of options that several commands share, each declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

LARGEST = 2**31 - 1


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Makes an option of each field of a parameter that is a dataclass."""
    declared = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        one.name: one.annotation for one in declared if dataclasses.is_dataclass(one.annotation)
    }
    flat = [
        each.replace(kind=each.KEYWORD_ONLY)
        for one in declared
        for each in (inspect.signature(one.annotation).parameters.values() if one.name in groups else [one])
    ]

    @functools.wraps(command)
    def call(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})
        command(**given)

    vars(call)["__signature__"] = inspect.Signature(flat)
    call.__annotations__ = {one.name: one.annotation for one in flat}
    return call


def option(text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False, **more)


def count(text: str, *names: str, least: int = 1, most: int = LARGEST) -> Any:
    return option(text, "N", *names, min=least, max=most)


TaskId = Annotated[str, typer.Argument(metavar="ID", help="A task's id or name, or latest.")]
Server = Annotated[str | None, option("Use this server, not one inside this process.", "ADDR", "--server")]
Json = Annotated[bool, option("Print JSON.", None, "--json")]
Metrics = Annotated[
    list[str] | None,
    option("A metric or a set, in place of the default set. Repeatable.", "METRIC", "--metric", "-m"),
]
Name = Annotated[str, option("A label for the task.", "TEXT")]
Tags = Annotated[list[str] | None, option("A label to find the task by. Repeatable.", "TEXT", "--tag")]
Refusals = Annotated[
    list[str] | None, option("A phrase with which the system declines. Repeatable.", "TEXT", "--refusal")
]
Folder = Annotated[Path, option("A new or empty folder.", "FOLDER", "--output", "-o")]
DatasetSource = Annotated[
    str,
    typer.Argument(
        metavar="[DATASET]",
        help="A path, or a stored dataset's id. Default: the bundled sample.",
        show_default=False,
    ),
]

_of_files = functools.partial(option, rich_help_panel="Reading files")


@dataclass(frozen=True)
class Table:
    """How to read a table."""

    columns: Annotated[
        list[str] | None,
        _of_files("Read a field from a column or a JMESPath. Repeatable.", "FIELD=PATH", "--column"),
    ] = None
    sheet: Annotated[
        list[str] | None, _of_files("A sheet to read. Repeatable. Default: all that fit.", "NAME")
    ] = None
    encoding: Annotated[
        str | None, _of_files("The encoding of the text files. Default: detected.", "NAME")
    ] = None


@dataclass(frozen=True)
class Files(Table):
    """How to read a dataset."""

    corpus: Annotated[Path | None, _of_files("The passages: a table, or a folder of documents.", "PATH")] = (
        None
    )
    split: Annotated[str | None, _of_files("The split of a BEIR or MTEB folder. Default: test.", "NAME")] = (
        None
    )


_of_system = functools.partial(option, rich_help_panel="The system under test")
_Model = Annotated[str, _of_system('A model that the backend lists, or "none".', "ID")]
Url = Annotated[str | None, _of_system("An HTTP endpoint, evaluated in place.", "URL", "--url")]
Preset = Annotated[
    str | None,
    _of_system("The platform at --url: openai, dify, ragflow, lightrag, fastgpt or open-webui.", "NAME"),
]


@dataclass(frozen=True)
class Run:
    """What to ask of which system."""

    metrics: Metrics = None
    top_k: Annotated[int | None, count("Length of the final list. Default: 10.")] = None
    concurrency: Annotated[int | None, count("Questions in flight. Default: 16.")] = None
    limit: Annotated[int | None, count("Ask only the first N questions.")] = None
    repeats: Annotated[int | None, count("Ask each question N times.")] = None
    first_turns: Annotated[
        bool, option("Ask only the first turn of each conversation.", None, "--first-turns")
    ] = False
    refusals: Refusals = None
    name: Name = ""
    tags: Tags = None
    url: Url = None
    preset: Preset = None
    backend: Annotated[
        str | None, _of_system("A configured backend's name, module:object, or a gRPC HOST:PORT.", "NAME")
    ] = None
    knowledge_base: Annotated[str, _of_system("Copy its settings; with --in-place, evaluate it.", "ID")] = ""
    in_place: Annotated[bool, _of_system("Ingest and delete nothing.", None, "--in-place")] = False
    chat_model: _Model = ""
    rerank_model: _Model = ""
    embedding_model: _Model = ""
    params: Annotated[
        list[str] | None, _of_system("Such as temperature=0. Repeatable.", "NAME=VALUE", "--param")
    ] = None


_of_judge = functools.partial(option, rich_help_panel="The judge")


@dataclass(frozen=True)
class Judge:
    """A judge that is not in ragmeter.toml, or the choice of one that is."""

    judge_url: Annotated[
        str | None,
        _of_judge("An OpenAI-compatible endpoint. Its key is read from RAGMETER_JUDGE_API_KEY.", "URL"),
    ] = None
    judge_model: Annotated[
        str | None, _of_judge("A chat model at --judge-url, or one in ragmeter.toml.", "NAME")
    ] = None
    judge_embedding_model: Annotated[str | None, _of_judge("Likewise, for semantic_similarity.", "NAME")] = (
        None
    )


@dataclass(frozen=True)
class Service(Judge):
    """The service that a command which scores talks to, and how it prints."""

    server: Server = None
    as_json: Json = False
