"""ragmeter dataset generate"""

import asyncio
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from evaluation_server.cli import options
from evaluation_server.cli.connection import settings_for
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.output import note, print_json, say
from evaluation_server.cli.sources import reading
from evaluation_server.config.settings import Settings
from evaluation_server.datasets import Dataset, ReadOptions, read_dataset, write_dataset
from evaluation_server.datasets.writer import require_free
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.wording import spending

if TYPE_CHECKING:
    from evaluation_server.authoring.generation import Generated

_PROGRESS_SECONDS = 5.0
_FAILURES_SHOWN = 5
_AGAIN = "Run the same command again to continue; the replies so far are kept."


@options.grouped
def generate(
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PATH]", help="Questions that need reference answers, or passages that need questions."
        ),
    ] = None,
    *,
    folder: options.Folder,
    count: Annotated[
        int | None,
        options.count("How many. Default: 100 questions, or all answers.", "--questions", "-n"),
    ] = None,
    seed: Annotated[int, options.option("The same seed draws the same passages.", "N")] = 0,
    files: options.Files,
    judge: options.Judge,
    as_json: options.Json = False,
) -> None:
    # It always works in this process.
    settings = settings_for(judge, server="")
    require_free(folder)
    with reading(files) as chosen:
        source = _read(path, chosen)
    try:
        questions, generated = asyncio.run(_write(settings, source, count, seed))
    except KeyboardInterrupt:
        note(f"Interrupted. {_AGAIN}")
        raise typer.Exit(DID_NOT_PASS) from None
    dataset = None
    if generated.written and not generated.model_is_down:
        dataset = Dataset.of(folder.name, source.passages, questions, model_labelled=True)
        write_dataset(dataset, folder)
    _report(
        generated, "reference answers" if source.info.questions else "questions", dataset, folder, as_json
    )
    if generated.failures or not dataset:
        raise typer.Exit(DID_NOT_PASS)


def _read(path: Path | None, chosen: ReadOptions) -> Dataset:
    from evaluation_server.authoring.excerpts import is_corpus, read_corpus

    if path and (chosen.corpus or not is_corpus(path, chosen)):
        return read_dataset(path, chosen)
    if passages := path or chosen.corpus:
        return read_corpus(passages, chosen)
    raise InvalidInput("Name a file or folder of passages, or a dataset whose questions need answers.")


async def _write(
    settings: Settings, source: Dataset, count: int | None, seed: int
) -> "tuple[list[Question], Generated]":
    from evaluation_server.app.authoring import open_author
    from evaluation_server.authoring.generation import DEFAULT_QUESTIONS

    shown_at = time.monotonic()

    def show(generated: "Generated") -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _PROGRESS_SECONDS:
            shown_at = time.monotonic()
            lost = f"{generated.dropped.total():,} dropped, {len(generated.failures):,} failed"
            note(f"{generated.tried:,} tried for {generated.wanted:,} wanted; {lost}")

    async with open_author(settings, show) as author:
        if source.info.questions:
            return await author.add_answers(source, count), author.generated
        return await author.write_questions(source, count or DEFAULT_QUESTIONS, seed), author.generated


def _report(generated: "Generated", kind: str, dataset: Dataset | None, folder: Path, as_json: bool) -> None:
    for name, error in generated.failures[:_FAILURES_SHOWN]:
        note(f"{name}: {error}", "red")
    if not dataset:
        cause = f"the model is down. {_AGAIN}" if generated.model_is_down else "nothing was usable."
        note(f"No dataset was written: {cause}", "bold red")
    elif generated.written < generated.wanted and kind == "questions":
        note(
            f"That is fewer than {generated.wanted:,}: each excerpt of the corpus gives at most one question."
        )
    if as_json:
        print_json(
            {
                "id": dataset and dataset.info.id,
                "folder": dataset and str(folder),
                "tried": generated.tried,
                "written": generated.written,
                "dropped": dict(generated.dropped),
                "failed": len(generated.failures),
                "failures": [{"id": name, "error": error} for name, error in generated.failures],
                "usage": msgspec.to_builtins(generated.usage),
            }
        )
        return
    say(f"{generated.tried:,} tried: {generated.written:,} {kind} kept, {len(generated.failures):,} failed")
    for reason, dropped in generated.dropped.most_common():
        say(f"{dropped:,} dropped: {reason}")
    if usage := generated.usage:
        say(f"Tokens: {spending(usage)}")
    if dataset:
        say(f"Written to {folder} as {dataset.info.id}, marked as model-labelled.", "green")
