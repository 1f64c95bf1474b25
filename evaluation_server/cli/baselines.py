"""A task's scores for the gate: from the service, or from a JSON Lines export."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from evaluation_server.compare.gate import ScoredTask
from evaluation_server.datasets.formats.files import TextFile, require_file
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import Scores
from evaluation_server.domain.task import Signature, Status
from evaluation_server.wire.values import from_client
from ragmeter import Handle
from ragmeter.table import flat_scores


class _Origin(msgspec.Struct, frozen=True):
    id: str
    status: Status
    total: int


class _Row(msgspec.Struct):
    id: str
    metric: Scores
    task: _Origin
    signature: Signature


def stored_task(handle: Handle) -> ScoredTask:
    evaluation = handle.result()
    task, signature = evaluation.task, from_client(Signature, evaluation.signature)
    scores = {pair.question.id: flat_scores(pair.metric) for pair in handle.pairs()}
    return ScoredTask(f"Task {task.id}", Status(task.status.value), task.total, signature, scores)


def exported_task(path: Path) -> ScoredTask:
    first, scores = None, {}
    for place, line in _lines(path):
        try:
            row = msgspec.json.decode(line, type=_Row)
        except msgspec.DecodeError as error:
            raise _not_an_export(place, f"is cut short or is not from an export ({error})") from None
        first = first or row
        if (row.task, row.signature) != (first.task, first.signature) or row.id in scores:
            raise _not_an_export(place, "repeats a question, or is from another task than the first line")
        scores[row.id] = dict(row.metric.items())
    if first is None:
        raise _not_an_export(str(path), "is empty")
    return ScoredTask(f"The baseline {path}", first.task.status, first.task.total, first.signature, scores)


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    require_file(path)
    with TextFile(path, None).open() as text:
        yield from ((f"{path}, line {number},", line) for number, line in enumerate(text, 1) if line.strip())


def _not_an_export(place: str, problem: str) -> InvalidInput:
    return InvalidInput(f"{place} {problem}. `ragmeter export ID -o baseline.jsonl` writes a baseline.")
