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
from evaluation_server.analysis.slices import Tags, tags_of
from evaluation_server.analysis.statistics import Clusters, Floats
from evaluation_server.analysis.style import ANSWER_TRAITS, AnswerTraits, traits_of
from evaluation_server.domain.comparison import Stage
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.matching.languages import language_of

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
    # 1 where the answer is a refusal, and 0 where it is not.
    declined: Column
    answers: AnswerTraits


class Row(Struct, gc=False):
    position: int
    stage: Stage
    # How much that is relevant is in the final list, and how much the reranker dropped.
    found: float
    dropped: float
    language: str
    tags: Tags
    conversation: str
    output_hash: int


class QuestionScores:
    """Takes a task's pairs as they are read, and gives columns with one number for each question."""

    def __init__(self, names: Sequence[str], *, languages: bool) -> None:
        """Telling languages takes time, and only a baseline needs them."""
        # For each question, a row for each of its repeats.
        self.rows: dict[str, list[Row]] = {}
        self._ids: list[str] = []
        self._has_conversations = False
        self._languages = languages
        self._names = names
        self._width = len(names) + 2 + ANSWER_TRAITS
        self._blocks: list[Floats] = []
        self._failed: dict[str, list[str]] = {}
        self._tags: dict[Tags, Tags] = {}

    def add(self, pairs: Sequence[PairResult]) -> None:
        numbers = np.fromiter(chain.from_iterable(map(self._numbers, pairs)), np.float64)
        self._blocks.append(numbers.reshape(len(pairs), self._width))
        self._has_conversations |= any(pair.question.conversation for pair in pairs)
        for pair in pairs:
            self._ids.append(pair.question.id)
            self.rows.setdefault(pair.question.id, []).append(self._row(pair))

    def clusters(self, ids: Sequence[str]) -> Clusters:
        """The turns of one conversation share a number."""
        if not self._has_conversations:
            return None
        conversations = [rows[0].conversation if (rows := self.rows.get(one)) else "" for one in ids]
        first: dict[str, int] = {}
        return np.array([first.setdefault(name, at) if name else at for at, name in enumerate(conversations)])

    def side(self, ids: Sequence[str]) -> Side:
        """The columns for these questions, without the metrics that have no score at all."""
        places = dict(zip(self.rows, count()))
        order = np.fromiter(map(places.get, ids, repeat(-1)), np.intp)
        # A missing question gets the place -1, and so this last row.
        table = np.concatenate([*self._by_question(places), np.full((1, self._width), math.nan)])[
            order
        ].T.copy()
        replied, declined, *traits = table[len(self._names) :]
        missing = np.where(order < 0, Absence.MISSING, Absence.NONE).astype(np.int8)
        silent = np.where(replied == 0, Absence.BACKEND_ERROR, missing).astype(np.int8)

        def column(scores: Floats, failed: Sequence[str] = ()) -> Column:
            absence = np.maximum(Column.of(scores).absence, silent)
            absence[np.isin(order, [places[one] for one in failed]) & np.isnan(scores)] = (
                Absence.METRIC_FAILED
            )
            return Column(scores, absence)

        metrics = {
            name: column(scores, self._failed.get(name, ()))
            for name, scores in zip(self._names, table, strict=False)
            if not np.isnan(scores).all()
        }
        return Side(metrics, Column(replied, missing), column(declined), AnswerTraits(*traits))

    def _by_question(self, places: dict[str, int]) -> list[Floats]:
        """The mean of the repeats that have a number."""
        if len(self._ids) == len(places):
            return self._blocks
        numbers, owners = np.concatenate(self._blocks), np.array([places[one] for one in self._ids])
        sums, counts = np.zeros((2, len(places), self._width))
        np.add.at(sums, owners, np.nan_to_num(numbers))
        np.add.at(counts, owners, ~np.isnan(numbers))
        return [np.divide(sums, counts, out=np.full_like(sums, math.nan), where=counts > 0)]

    def _numbers(self, pair: PairResult) -> Iterator[Any]:
        metric = pair.metric
        scores = metric.by_name()
        for name in pair.metric_errors:
            self._failed.setdefault(name, []).append(pair.question.id)
        declined = math.nan if pair.output is None or pair.output.answer is None else pair.declined
        own = map(scores.get, self._names, repeat(math.nan))
        return chain(own, (pair.output is not None, declined), traits_of(pair))

    def _row(self, pair: PairResult) -> Row:
        question, output = pair.question, pair.output or _NO_OUTPUT
        found, dropped = found_and_dropped(pair)
        tags = tags_of(question)
        return Row(
            position=pair.position,
            stage=stage_of(pair),
            found=found,
            dropped=dropped,
            language=language_of(question.text) if self._languages else "",
            tags=self._tags.setdefault(tags, tags),
            conversation=question.conversation,
            output_hash=hash((output.answer, output.retrieved, output.search, pair.evidence)),
        )


class ScoreTable(QuestionScores):
    """One side of a comparison."""

    def __init__(self, evaluation: Evaluation, names: Sequence[str], *, languages: bool) -> None:
        super().__init__(names, languages=languages)
        self.evaluation = evaluation
