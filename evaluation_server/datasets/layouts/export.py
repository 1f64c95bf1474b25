"""Ragmeter's own JSON Lines export, read back with its scores."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from evaluation_server.datasets.cells import BadCell
from evaluation_server.datasets.formats.files import TextFile, require_file
from evaluation_server.datasets.matches import matches_of, with_matches
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import InvalidDataset, refuse
from evaluation_server.domain.dataset import Question, Turn
from evaluation_server.domain.pair import Context, Finding, Output, PairResult, Scores
from evaluation_server.domain.task import UNFINISHED, Signature, Status
from evaluation_server.matching.quotes import evidence_of


class _Origin(Struct, frozen=True):
    id: str
    status: Status
    total: int


class _Row(Struct):
    id: str
    metric: Scores
    task: _Origin
    signature: Signature
    question: str = ""
    answer: str | None = None
    references: tuple[str, ...] = ()
    retrieved: tuple[str, ...] | None = None
    search: tuple[str, ...] | None = None
    relevant: dict[str, int] = {}
    quotes: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    matches: str = ""
    tags: dict[str, str] = {}
    latency_ms: float | None = None
    error: str = ""
    verdicts: tuple[Finding, ...] = ()
    answerable: bool | None = None
    conversation: str = ""
    history: tuple[Turn, ...] = ()
    repeat: int = 0
    declined: bool = False


class Export(NamedTuple):
    """The task that a file was exported from. `pairs` raises when it comes to a fault in the file."""

    task_id: str
    status: Status
    total: int
    signature: Signature
    pairs: Iterator[PairResult]


def read_export(path: Path) -> Export:
    require_file(path)
    file = TextFile(path, ReadOptions())
    _, first = next(_rows(file), ("", None))
    if first is None:
        raise _not_an_export(path, "", "the file is empty")
    if first.task.status in UNFINISHED:
        raise _not_an_export(path, "", f"its task is {first.task.status.word}, so its scores are incomplete")
    return Export(first.task.id, first.task.status, first.task.total, first.signature, _pairs(file, first))


def _rows(file: TextFile) -> Iterator[tuple[str, _Row]]:
    decode = msgspec.json.Decoder(_Row).decode
    with file.open() as text:
        for number, line in enumerate(text, 1):
            try:
                if line.strip():
                    yield f"line {number}", decode(line)
            except msgspec.DecodeError as error:
                cause = f"it is cut short or is not from an export ({error})"
                raise _not_an_export(file.path, f"line {number}", cause) from None


def _pairs(file: TextFile, first: _Row) -> Iterator[PairResult]:
    seen: set[tuple[str, int]] = set()
    for place, row in _rows(file):
        if (row.task, row.signature) != (first.task, first.signature) or (row.id, row.repeat) in seen:
            raise _not_an_export(
                file.path, place, "it repeats a question, or is from another task than line 1"
            )
        if not all(0 <= score <= 1 for _, score in row.metric.items()):
            raise _not_an_export(file.path, place, "a score is not between 0 and 1")
        try:
            yield _pair(len(seen), row)
        except BadCell as bad:
            raise _not_an_export(file.path, place, bad.cause) from None
        seen.add((row.id, row.repeat))
    if len(seen) != first.task.total and first.task.status is Status.SUCCEEDED:
        raise _not_an_export(file.path, "", f"it has {len(seen):,} of its {first.task.total:,} rows")


def _pair(position: int, row: _Row) -> PairResult:
    question = Question(
        row.id,
        row.question,
        row.references,
        row.relevant,
        row.tags,
        row.quotes,
        row.answerable,
        row.conversation,
        row.history,
    )
    contexts = tuple(map(Context, row.contexts))
    output = Output(row.answer, row.retrieved, row.search, contexts, latency_ms=row.latency_ms)
    output = with_matches(output, matches_of(row.matches))
    if row.error and output == Output():
        return PairResult(position, question, error=row.error, repeat=row.repeat)
    # With an output, the error is a list of the metrics that failed.
    names = "|".join(map(re.escape, row.signature.metrics))
    parts = re.split(f"(?:^|; )({names}): ", row.error) if row.error else []
    errors = dict(zip(parts[1::2], parts[2::2], strict=True))
    is_scored = row.quotes and row.metric.retrieval_metrics and (any(row.contexts) or not row.retrieved)
    evidence = evidence_of(row.quotes, row.contexts) if is_scored else None
    return PairResult(
        position,
        question,
        output,
        row.metric,
        metric_errors=errors,
        verdicts=row.verdicts,
        evidence=evidence,
        repeat=row.repeat,
        declined=row.declined,
    )


def _not_an_export(path: Path, place: str, cause: str) -> InvalidDataset:
    return refuse(path, cause, "Export the task as JSON Lines, as `ragmeter export` does by default", place)
