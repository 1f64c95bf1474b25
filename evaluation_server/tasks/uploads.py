"""Files that a caller sends as bytes, read here as the command line would read them from its disk."""

import asyncio
import re
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from evaluation_server.config.limits import Limits
from evaluation_server.datasets import ReadOptions
from evaluation_server.domain.errors import InvalidInput, LimitExceeded, Reason
from evaluation_server.support.scratch import scratch_folder
from evaluation_server.support.text import clip

_MOST_FILES = 100_000
_FLAG = re.compile(r"(?<![\w'-])--(column|corpus|encoding|qrels|sheet|split)\b")


class FilePart(Struct, frozen=True):
    name: str = ""
    content: bytes = b""


class FileOptions(Struct, frozen=True):
    """How to read the files. `corpus` and `qrels` name others among them."""

    columns: dict[str, str] = {}
    sheet: str = ""
    encoding: str = ""
    split: str = ""
    corpus: str = ""
    qrels: str = ""
    sheets: tuple[str, ...] = ()
    needs_truth: bool = False


class Received(NamedTuple):
    """`path` is the first file that was sent, or the folder that it is in."""

    path: Path
    options: ReadOptions
    qrels: Path | None

    @property
    def notes(self) -> list[str]:
        return [_for_the_caller(note, self.path.parent) for note in self.options.notes]

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """A refusal brings no response to hold the notes, which say why a metric has nothing to score."""
        try:
            yield
        except InvalidInput as error:
            if error.reason is not Reason.METRIC_NOT_APPLICABLE:
                raise
            raise InvalidInput(" ".join([str(error), *self.notes[-5:]]), error.reason) from None


@asynccontextmanager
async def received(
    parts: AsyncIterable[Sequence[FilePart]], options: FileOptions, limits: Limits
) -> AsyncIterator[Received]:
    """Keeps the files in a private folder while the block reads them."""
    with scratch_folder() as folder, _in_the_callers_terms(folder):
        size, files = 0, dict[Path, None]()
        async for some in parts:
            size += sum(len(part.content) for part in some)
            limits.check("dataset_bytes", size, "The size of the files so far, in bytes,")
            files.update(dict.fromkeys(_inside(folder, part.name) for part in some))
            if len(files) > _MOST_FILES:
                raise LimitExceeded(f"An upload may have at most {_MOST_FILES:,} files.")
            await asyncio.to_thread(_append, folder, some)
        if not files:
            raise InvalidInput("No file was sent.")
        corpus, qrels = (_inside(folder, one) if one else None for one in (options.corpus, options.qrels))
        reading = ReadOptions(
            corpus=corpus,
            columns=options.columns,
            split=options.split or None,
            encoding=options.encoding or None,
            sheet=[*filter(None, [options.sheet]), *options.sheets],
            needs_truth=options.needs_truth,
        )
        yield Received(folder / next(iter(files)).relative_to(folder).parts[0], reading, qrels)


def _inside(folder: Path, name: str) -> Path:
    path = PurePosixPath(name)
    if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in name:
        raise InvalidInput(
            f"{clip(name, 200)!r} cannot name a file. Give a relative name such as questions.csv."
        )
    return folder / path


def _append(folder: Path, parts: Sequence[FilePart]) -> None:
    for part in parts:
        path = folder / part.name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(part.content)
        except OSError as error:
            raise InvalidInput(
                f"The file {clip(part.name, 200)!r} cannot be kept: {error.strerror}."
            ) from None


@contextmanager
def _in_the_callers_terms(folder: Path) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(_for_the_caller(str(error), folder), error.reason) from None


def _for_the_caller(message: str, folder: Path) -> str:
    """The readers speak of paths and flags, where this caller knows names and options."""
    message = _FLAG.sub(r"options.\1", message.replace(f"{folder}/", ""))
    return message.replace("options.column", "options.columns")
