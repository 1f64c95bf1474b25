"""Reads the human evaluations of IBM's MTRAG benchmark, as it publishes them."""

from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
from msgspec import Struct

from evaluation_server.authoring.labels import Labelled
from evaluation_server.datasets.problems import quote, quote_all, refuse
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Context, Output


class _Level(Struct):
    value: Any
    numeric_value: float = 0.0


class _Rating(Struct):
    name: str
    author: str = ""
    values: list[_Level] = []


class _Document(Struct):
    document_id: str
    text: str = ""


class _Turn(Struct):
    speaker: str
    text: str


class _Task(Struct):
    task_id: str
    input: list[_Turn]
    contexts: list[_Document]
    targets: list[_Turn]


class _Evaluation(Struct):
    task_id: str
    model_id: str
    model_response: str
    annotations: dict[str, dict[str, dict[str, Any]]]


class _File(Struct):
    metrics: list[_Rating]
    documents: list[_Document]
    tasks: list[_Task]
    evaluations: list[_Evaluation]


def read_mtrag(path: Path, rating: str) -> list[Labelled] | None:
    """None for a file of another kind. A label is the mean of the raters' levels."""
    try:
        file = msgspec.json.decode(path.read_bytes(), type=_File) if path.suffix == ".json" else None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if file is None:
        return None
    scales = {
        one.name: {str(level.value): level.numeric_value for level in one.values}
        for one in file.metrics
        if one.author == "human" and len({level.numeric_value for level in one.values}) > 1
    }
    if rating not in scales:
        cause = f"its raters gave no {quote(rating)}, but {quote_all(scales)}"
        raise refuse(path, cause, "Choose one with --label")
    texts = {document.document_id: document.text for document in file.documents}
    tasks = {task.task_id: task for task in file.tasks}
    try:
        return [_row(one, tasks[one.task_id], texts, rating, scales[rating]) for one in file.evaluations]
    except KeyError as missing:
        raise refuse(path, f"it uses {missing} without defining it", "Download it again") from None


def _row(
    rated: _Evaluation, task: _Task, texts: dict[str, str], rating: str, levels: dict[str, float]
) -> Labelled:
    low, high = min(levels.values()), max(levels.values())
    given = [levels[str(one["value"])] for one in rated.annotations.get(rating, {}).values()]
    # A later turn makes sense only with the conversation before it.
    asked = "\n".join(f"{turn.speaker}: {turn.text}" for turn in task.input)
    return Labelled(
        Question(f"{rated.task_id} {rated.model_id}", asked, tuple(turn.text for turn in task.targets)),
        Output(
            rated.model_response, contexts=tuple(Context(texts[one.document_id]) for one in task.contexts)
        ),
        (fmean(given) - low) / (high - low) if given else None,
    )
