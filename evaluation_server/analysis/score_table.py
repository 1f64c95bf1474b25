"""All that a comparison needs of a task's pairs, without their texts."""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import chain, count, repeat
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from evaluation_server.analysis.diagnosis import found_and_dropped, stage_of
from evaluation_server.analysis.statistics import Floats
from evaluation_server.analysis.style import ANSWER_TRAITS, AnswerTraits, traits_of
from evaluation_server.domain.comparison import Stage
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.matching.languages import language_of

Tags = tuple[tuple[str, str], ...]

_NO_OUTPUT = Output()


class Absence(IntEnum):
    """Why a pair has no score. Of two reasons, the higher one counts."""

    NONE = 0
    NOT_APPLICABLE = 1
    METRIC_FAILED = 2
    BACKEND_ERROR = 3
    MISSING = 4


class Column(NamedTuple):
    """One metric's scores for a list of questions, with NaN and a reason wherever there is none."""

    scores: Floats
    absence: NDArray[np.int8]

    @classmethod
    def of(cls, scores: Sequence[float] | Floats) -> "Column":
        values = np.asarray(scores, np.float64)
        return cls(values, np.isnan(values).astype(np.int8) * np.int8(Absence.NOT_APPLICABLE))

    def at(self, places: NDArray[np.intp]) -> "Column":
        return Column(self.scores[places], self.absence[places])


class Side(NamedTuple):
    """A task's columns, in the order of a comparison's questions."""

    metrics: dict[str, Column]
    # 1 where the system replied, and 0 where it failed.
    replied: Column
    answers: AnswerTraits


class Row(Struct, gc=False):
    position: int
    stage: Stage
    # How much that is relevant is in the final list, and how much the reranker dropped.
    found: float
    dropped: float
    language: str
    tags: Tags
    fingerprint: int
    output_hash: int


class ScoreTable:
    """Takes a task's pairs as they are read, and keeps a row of numbers for each."""

    def __init__(
        self, evaluation: Evaluation, names: Sequence[str], *, fingerprints: bool, languages: bool
    ) -> None:
        """Both options take time: only a baseline needs languages, and only unlike datasets fingerprints."""
        self.evaluation = evaluation
        self.rows: dict[str, Row] = {}
        self._languages, self._fingerprints = languages, fingerprints
        self._names = names
        self._width = len(names) + ANSWER_TRAITS
        self._blocks: list[Floats] = []
        self._failed: dict[str, list[str]] = {}
        self._tags: dict[Tags, Tags] = {}

    def add(self, pairs: Sequence[PairResult]) -> None:
        numbers = np.fromiter(chain.from_iterable(map(self._numbers, pairs)), np.float64)
        self._blocks.append(numbers.reshape(len(pairs), self._width))
        self.rows.update((pair.question.id, self._row(pair)) for pair in pairs)

    def side(self, ids: Sequence[str]) -> Side:
        """The columns for these questions, without the metrics that have no score at all."""
        places = dict(zip(self.rows, count()))
        order = np.fromiter(map(places.get, ids, repeat(-1)), np.intp)
        # A missing question gets the place -1, and so this last row.
        table = np.concatenate([*self._blocks, np.full((1, self._width), math.nan)])[order].T.copy()
        failed = np.array([*(row.stage is Stage.BACKEND_ERROR for row in self.rows.values()), False])[order]
        missing = np.where(order < 0, Absence.MISSING, Absence.NONE).astype(np.int8)
        silent = np.where(failed, Absence.BACKEND_ERROR, missing).astype(np.int8)
        metrics = {}
        for name, scores in zip(self._names, table, strict=False):
            if not np.isnan(scores).all():
                absence = np.maximum(Column.of(scores).absence, silent)
                absence[np.isin(order, [places[one] for one in self._failed.get(name, ())])] = (
                    Absence.METRIC_FAILED
                )
                metrics[name] = Column(scores, absence)
        replied = Column(np.where(order < 0, math.nan, ~failed), missing)
        return Side(metrics, replied, AnswerTraits(*table[len(self._names) :]))

    def _numbers(self, pair: PairResult) -> Iterator[Any]:
        metric = pair.metric
        scores = (
            dict(metric.items())
            if metric.search_metrics
            else metric.retrieval_metrics | metric.generation_metrics
        )
        for name in pair.metric_errors:
            self._failed.setdefault(name, []).append(pair.question.id)
        return chain(map(scores.get, self._names, repeat(math.nan)), traits_of(pair))

    def _row(self, pair: PairResult) -> Row:
        question, output = pair.question, pair.output or _NO_OUTPUT
        found, dropped = found_and_dropped(pair)
        tags = tuple(question.tags.items())
        return Row(
            position=pair.position,
            stage=stage_of(pair),
            found=found,
            dropped=dropped,
            language=language_of(question.text) if self._languages else "",
            tags=self._tags.setdefault(tags, tags),
            fingerprint=question.fingerprint() if self._fingerprints else 0,
            output_hash=hash((output.answer, output.retrieved, output.search, pair.evidence)),
        )
