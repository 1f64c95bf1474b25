"""ragmeter dataset generate"""

import asyncio
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import with_judge
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.output import note, print_json, say
from evaluation_server.cli.sources import read_options
from evaluation_server.config.settings import Settings, load_settings
from evaluation_server.datasets import Dataset, ReadOptions, read_dataset, write_dataset
from evaluation_server.datasets.writer import require_free
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput

if TYPE_CHECKING:
    from evaluation_server.app.generation import Tally

_PROGRESS_SECONDS = 5.0
_FAILURES_SHOWN = 5
_AGAIN = "Run the same command again to continue; the replies so far are kept."


def generate(
    path: Annotated[
        Path | None,
        typer.Argument(help="Questions that need reference answers, or passages that need questions."),
    ] = None,
    *,
    folder: options.Folder,
    count: Annotated[
        int | None,
        typer.Option("--questions", "-n", min=1, help="How many. Default: 100 questions, or all answers."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed draws the same passages.")] = 0,
    corpus: options.Corpus = None,
    columns: options.Columns = None,
    split: options.Split = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    judge_url: options.JudgeUrl = None,
    judge_model: options.JudgeModel = None,
    as_json: options.Json = False,
) -> None:
    # It always works in this process.
    settings = with_judge(load_settings(server=""), judge_url, judge_model)
    require_free(folder)
    source = _read(path, read_options(columns, sheet, encoding, corpus, split))
    try:
        questions, tally = asyncio.run(_write(settings, source, count, seed))
    except KeyboardInterrupt:
        note(f"Interrupted. {_AGAIN}")
        raise typer.Exit(DID_NOT_PASS) from None
    dataset = None
    if tally.written and not tally.model_is_down:
        dataset = Dataset.of(folder.name, source.passages, questions, model_labelled=True)
        write_dataset(dataset, folder)
    _report(tally, "reference answers" if source.info.questions else "questions", dataset, folder, as_json)
    if tally.failures or not dataset:
        raise typer.Exit(DID_NOT_PASS)


def _read(path: Path | None, reading: ReadOptions) -> Dataset:
    from evaluation_server.app.excerpts import is_corpus, read_corpus

    if path and (reading.corpus or not is_corpus(path, reading)):
        return read_dataset(path, reading)
    if passages := path or reading.corpus:
        return read_corpus(passages, reading)
    raise InvalidInput("Name a file or folder of passages, or a dataset whose questions need answers.")


async def _write(
    settings: Settings, source: Dataset, count: int | None, seed: int
) -> "tuple[list[Question], Tally]":
    from evaluation_server.app.generation import DEFAULT_QUESTIONS, open_author

    shown_at = time.monotonic()

    def show(tally: "Tally") -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _PROGRESS_SECONDS:
            shown_at = time.monotonic()
            lost = f"{tally.dropped.total():,} dropped, {len(tally.failures):,} failed"
            note(f"{tally.tried:,} tried for {tally.wanted:,} wanted; {lost}")

    async with open_author(settings, show) as author:
        if source.info.questions:
            return await author.add_answers(source, count), author.tally
        return await author.write_questions(source, count or DEFAULT_QUESTIONS, seed), author.tally


def _report(tally: "Tally", kind: str, dataset: Dataset | None, folder: Path, as_json: bool) -> None:
    for name, error in tally.failures[:_FAILURES_SHOWN]:
        note(f"{name}: {error}", "red")
    if not dataset:
        cause = f"the model is down. {_AGAIN}" if tally.model_is_down else "nothing was usable."
        note(f"No dataset was written: {cause}", "bold red")
    elif tally.written < tally.wanted and kind == "questions":
        note(f"That is fewer than {tally.wanted:,}: each excerpt of the corpus gives at most one question.")
    if as_json:
        print_json(
            {
                "id": dataset and dataset.info.id,
                "folder": dataset and str(folder),
                "tried": tally.tried,
                "written": tally.written,
                "dropped": dict(tally.dropped),
                "failed": len(tally.failures),
                "failures": [{"id": name, "error": error} for name, error in tally.failures],
                "usage": msgspec.to_builtins(tally.usage),
            }
        )
        return
    say(f"{tally.tried:,} tried: {tally.written:,} {kind} kept, {len(tally.failures):,} failed")
    for reason, dropped in tally.dropped.most_common():
        say(f"{dropped:,} dropped: {reason}")
    if usage := tally.usage:
        cost = "" if usage.cost is None else f", cost {usage.cost:.4g}"
        say(f"Tokens: {usage.prompt_tokens:,} in, {usage.completion_tokens:,} out{cost}")
    if dataset:
        say(f"Written to {folder} as {dataset.info.id}, marked as model-labelled.", "green")
