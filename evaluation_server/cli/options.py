"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

LARGEST = 2**31 - 1

TaskId = Annotated[str, typer.Argument(metavar="ID", help="A task's id, as `ragmeter list` shows it.")]
Server = Annotated[
    str | None, typer.Option("--server", metavar="ADDR", help="Use this server, not one inside this process.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Metrics = Annotated[
    list[str] | None,
    typer.Option("--metric", "-m", help="A metric or a set, in place of the default set. Repeatable."),
]
Name = Annotated[str, typer.Option(help="A label for the task.", show_default=False)]
OutputFile = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file, not to stdout.")]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder.")]

_FILES = "Reading files"
Corpus = Annotated[
    Path | None,
    typer.Option(help="The passages: a table, or a folder of .txt and .md files.", rich_help_panel=_FILES),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=NAME",
        help="Read a field from this column. Repeatable.",
        rich_help_panel=_FILES,
    ),
]
Split = Annotated[
    str | None, typer.Option(help="The split of a BEIR folder. Default: test.", rich_help_panel=_FILES)
]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.", rich_help_panel=_FILES)]
Encoding = Annotated[
    str | None, typer.Option(help="The encoding of text files that are not Unicode.", rich_help_panel=_FILES)
]

_SYSTEM = "The system under test"
Url = Annotated[
    str | None, typer.Option(help="An HTTP endpoint, evaluated in place.", rich_help_panel=_SYSTEM)
]
Backend = Annotated[
    str | None,
    typer.Option(
        help="A configured backend's name, module:object, or a gRPC HOST:PORT.", rich_help_panel=_SYSTEM
    ),
]
KnowledgeBase = Annotated[
    str,
    typer.Option(
        metavar="ID",
        help="Copy its settings; with --in-place, evaluate it.",
        show_default=False,
        rich_help_panel=_SYSTEM,
    ),
]
InPlace = Annotated[
    bool, typer.Option("--in-place", help="Ingest and delete nothing.", rich_help_panel=_SYSTEM)
]
Model = Annotated[
    str,
    typer.Option(
        metavar="ID",
        help='A model that the backend lists, or "none".',
        show_default=False,
        rich_help_panel=_SYSTEM,
    ),
]
Params = Annotated[
    list[str] | None,
    typer.Option(
        "--param", metavar="NAME=VALUE", help="Such as temperature=0. Repeatable.", rich_help_panel=_SYSTEM
    ),
]

_JUDGE = "The judge"
JudgeUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="An OpenAI-compatible endpoint. Its key is read from RAGMETER_JUDGE_API_KEY.",
        rich_help_panel=_JUDGE,
    ),
]
JudgeModel = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="A chat model at --judge-url, or one in ragmeter.toml.", rich_help_panel=_JUDGE
    ),
]
JudgeEmbeddingModel = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Likewise, for semantic_similarity.", rich_help_panel=_JUDGE),
]

DatasetSource = Annotated[
    str,
    typer.Argument(
        metavar="[DATASET]",
        help="A path, or a stored dataset's id. Default: the bundled sample.",
        show_default=False,
    ),
]
Concurrency = Annotated[
    int | None, typer.Option(min=1, max=LARGEST, help="Questions in flight. Default: 16.")
]
Limit = Annotated[int | None, typer.Option(min=1, max=LARGEST, help="Ask only the first N questions.")]
