"""All that a comparison needs of a task's pairs, without their texts."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, repeat

import numpy as np
from msgspec import Struct

from evaluation_server.compare.diagnosis import stage_of
from evaluation_server.compare.statistics import Floats
from evaluation_server.domain.comparison import Stage
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.languages import language_of
from evaluation_server.domain.pair import Output, PairResult

# Marks in place of a score, which is never negative.
NOT_APPLICABLE, METRIC_FAILED, BACKEND_ERROR, MISSING = -1.0, -2.0, -3.0, -4.0

# A column beside the metrics, with 1 wherever the system replied. No metric can have this name.
REPLIED = "?replied"

Tags = tuple[tuple[str, str], ...]

_NO_OUTPUT = Output()


class Row(Struct, gc=False):
    position: int
    stage: Stage
    # Relevant passages in the final list, and those that search found but the reranker dropped.
    found: int
    dropped: int
    language: str
    tags: Tags
    fingerprint: int


class Sheet:
    def __init__(self, evaluation: Evaluation, fingerprints: bool, languages: bool) -> None:
        """Both take time: only a baseline needs languages, and only unlike datasets fingerprints."""
        self._languages = languages
        self.evaluation = evaluation
        self.rows: dict[str, Row] = {}
        self._fingerprints = fingerprints
        self._names = [REPLIED, *evaluation.scored]
        self._blocks: list[Floats] = [np.empty((0, len(self._names)))]
        self._tags: dict[Tags, Tags] = {}

    def add(self, pairs: Sequence[PairResult]) -> None:
        scores = np.fromiter(chain.from_iterable(map(self._scores, pairs)), np.float64)
        self._blocks.append(scores.reshape(len(pairs), len(self._names)))
        self.rows.update((pair.question.id, self._row(pair)) for pair in pairs)

    def columns(self, ids: Sequence[str]) -> dict[str, Floats]:
        """Each metric's scores or marks, for these questions in this order."""
        table = np.concatenate([*self._blocks, np.full((1, len(self._names)), MISSING)])
        places = dict(zip(self.rows, count()))
        order = np.fromiter(map(places.get, ids, repeat(-1)), np.intp)
        return dict(zip(self._names, table[order].T.copy(), strict=True))

    def _scores(self, pair: PairResult) -> Iterator[float]:
        metric = pair.metric
        scores = metric.retrieval_metrics | metric.generation_metrics
        if metric.search_metrics or pair.metric_errors:
            scores = dict.fromkeys(pair.metric_errors, METRIC_FAILED) | dict(metric.items())
        if pair.output is None:
            return repeat(BACKEND_ERROR, len(self._names))
        scores[REPLIED] = 1.0
        return map(scores.get, self._names, repeat(NOT_APPLICABLE))

    def _row(self, pair: PairResult) -> Row:
        question, output = pair.question, pair.output or _NO_OUTPUT
        found = dropped = 0
        for passage_id, grade in question.relevant.items():
            if grade > 0 and passage_id in (output.retrieved or ()):
                found += 1
            elif grade > 0 and passage_id in (output.search or ()):
                dropped += 1
        tags = tuple(question.tags.items())
        return Row(
            pair.position,
            stage_of(pair),
            found,
            dropped,
            language_of(question.text) if self._languages else "",
            self._tags.setdefault(tags, tags),
            question.fingerprint() if self._fingerprints else 0,
        )
