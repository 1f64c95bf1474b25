"""All that a comparison needs of a task's pairs, without their texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evaluation_server.compare.diagnosis import relevant_ids, stage_of
from evaluation_server.compare.statistics import Floats
from evaluation_server.domain.comparison import Stage
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.languages import language_of
from evaluation_server.domain.pair import PairResult

# Marks in place of a score, which is never negative.
NOT_APPLICABLE, METRIC_FAILED, BACKEND_ERROR, MISSING = -1.0, -2.0, -3.0, -4.0

Tags = tuple[tuple[str, str], ...]

_LONGEST_TAG = 200


class Row(NamedTuple):
    position: int
    stage: Stage
    # Relevant passages in the final list, and those that search found but the reranker dropped.
    found: int
    dropped: int
    language: str
    tags: Tags
    fingerprint: int


class Sheet:
    def __init__(self, evaluation: Evaluation, fingerprints: bool) -> None:
        self.evaluation = evaluation
        self.rows: dict[str, Row] = {}
        self._fingerprints = fingerprints
        self._names = list(evaluation.scored)
        self._blocks: list[Floats] = [np.empty((0, len(self._names)))]
        self._tags: dict[Tags, Tags] = {}

    def add(self, pairs: Sequence[PairResult]) -> None:
        self._blocks.append(np.array(list(map(self._scores, pairs))).reshape(len(pairs), len(self._names)))
        self.rows.update((pair.question.id, self._row(pair)) for pair in pairs)

    def columns(self, ids: Sequence[str]) -> dict[str, Floats]:
        """Each metric's scores or marks, for these questions in this order."""
        table = np.concatenate([*self._blocks, np.full((1, len(self._names)), MISSING)])
        places = {question_id: place for place, question_id in enumerate(self.rows)}
        order = np.array([places.get(question_id, -1) for question_id in ids], dtype=np.intp)
        return {name: table[order, at] for at, name in enumerate(self._names)}

    def _scores(self, pair: PairResult) -> list[float]:
        scores = dict.fromkeys(pair.metric_errors, METRIC_FAILED) | dict(pair.metric.items())
        absent = NOT_APPLICABLE if pair.output else BACKEND_ERROR
        return [scores.get(name, absent) for name in self._names]

    def _row(self, pair: PairResult) -> Row:
        question, output, relevant = pair.question, pair.output, relevant_ids(pair)
        found = relevant.intersection(output.retrieved or ()) if output else set()
        dropped = relevant.intersection(output.search) - found if output and output.search else ()
        tags = tuple(tag for tag in question.tags.items() if len(tag[0]) + len(tag[1]) <= _LONGEST_TAG)
        return Row(
            pair.position,
            stage_of(pair),
            len(found),
            len(dropped),
            language_of(question.text),
            self._tags.setdefault(tags, tags),
            question.fingerprint() if self._fingerprints else 0,
        )
