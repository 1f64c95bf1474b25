"""All that a comparison needs of a task's pairs, without their texts."""

import math
from array import array
from collections.abc import Sequence
from enum import IntEnum
from itertools import repeat
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from evaluation_server.analysis.diagnosis import found_and_dropped, stage_of
from evaluation_server.analysis.repeats import Places, digest_of_repeats, least_of_repeats, mean_of_repeats
from evaluation_server.analysis.slices import Tags, tags_of
from evaluation_server.analysis.statistics import Clusters, Floats
from evaluation_server.analysis.style import ANSWER_TRAITS, AnswerTraits, traits_of
from evaluation_server.domain.comparison import Stage
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.matching.languages import language_of

_NO_OUTPUT = Output()
_STANDINGS = {stage: at for at, stage in enumerate(Stage)}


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

    def at(self, places: Places) -> "Column":
        return Column(self.scores[places], self.absence[places])


class Side(NamedTuple):
    """A task's columns, in the order of a comparison's questions."""

    metrics: dict[str, Column]
    # 1 where the system replied, and 0 where it failed.
    replied: Column
    # 1 where the answer is a refusal, and 0 where it is not.
    declined: Column
    answers: AnswerTraits


class Outcome(Struct, gc=False):
    """How one pair ended."""

    position: int
    stage: Stage
    # How much that is relevant is in the final list, and how much the reranker dropped.
    found: float
    dropped: float


class QuestionScores:
    """Takes a task's pairs as they are read, and gives columns with one number for each question."""

    def __init__(self, names: Sequence[str]) -> None:
        # By id, in the order in which the questions came.
        self.places: dict[str, int] = {}
        self._owners = array("q")
        self._conversations: dict[str, str] = {}
        self._names = names
        self._width = len(names) + 2 + ANSWER_TRAITS
        self._numbers = array("d")
        self._failed: dict[str, list[int]] = {}

    def add(self, pairs: Sequence[PairResult]) -> None:
        places, numbers, absent = self.places, list[float](), repeat(math.nan)
        for pair in pairs:
            question, output = pair.question, pair.output
            self._owners.append(place := places.setdefault(question.id, len(places)))
            if question.conversation:
                self._conversations[question.id] = question.conversation
            for name in pair.metric_errors:
                self._failed.setdefault(name, []).append(place)
            numbers += map(pair.metric.by_name().get, self._names, absent)
            declined = math.nan if output is None or output.answer is None else pair.declined
            numbers += output is not None, declined
            numbers += traits_of(pair)
        self._numbers.fromlist(numbers)

    @property
    def owners(self) -> Places:
        """For each pair, the place of its question."""
        return np.array(self._owners, np.intp)

    def places_of(self, ids: Sequence[str]) -> Places:
        """With -1 for a question that the task lacks."""
        return np.fromiter(map(self.places.get, ids, repeat(-1)), np.intp, len(ids))

    def clusters(self, ids: Sequence[str]) -> Clusters:
        """The turns of one conversation share a number."""
        if not self._conversations:
            return None
        first: dict[str, int] = {}
        conversations = enumerate(map(self._conversations.get, ids))
        return np.array([first.setdefault(name, at) if name else at for at, name in conversations])

    def side(self, order: Places) -> Side:
        """The columns for the questions at these places, without the metrics that have no score at all."""
        numbers = np.asarray(self._numbers).reshape(-1, self._width)
        table = np.full((self._width, len(order)), math.nan)
        table[:, order >= 0] = mean_of_repeats(numbers, self.owners, len(self.places))[order[order >= 0]].T
        replied, declined, *traits = table[len(self._names) :]
        missing = np.where(order < 0, Absence.MISSING, Absence.NONE).astype(np.int8)
        silent = np.where(replied == 0, Absence.BACKEND_ERROR, missing).astype(np.int8)

        def column(scores: Floats, failed: Sequence[int] = ()) -> Column:
            absence = np.maximum(Column.of(scores).absence, silent)
            absence[np.isin(order, failed) & np.isnan(scores)] = Absence.METRIC_FAILED
            return Column(scores, absence)

        metrics = {
            name: column(scores, self._failed.get(name, ()))
            for name, scores in zip(self._names, table, strict=False)
            if not np.isnan(scores).all()
        }
        return Side(metrics, Column(replied, missing), column(declined), AnswerTraits(*traits))


class ScoreTable(QuestionScores):
    """One side of a comparison: the scores, and how each pair came by them."""

    def __init__(self, evaluation: Evaluation, names: Sequence[str], *, languages: bool) -> None:
        """Telling languages takes time, and only a baseline needs them."""
        super().__init__(names)
        self.evaluation = evaluation
        self.outcomes: list[Outcome] = []
        # These two have an entry for each question.
        self.languages: list[str] = []
        self.tags: list[Tags] = []
        self._tells_languages = languages
        self._known_tags: dict[Tags, Tags] = {}
        self._output_hashes = array("q")

    def add(self, pairs: Sequence[PairResult]) -> None:
        super().add(pairs)
        for pair, place in zip(pairs, self._owners[len(self.outcomes) :], strict=True):
            found, dropped = found_and_dropped(pair)
            self.outcomes.append(Outcome(pair.position, stage_of(pair), found, dropped))
            output = pair.output or _NO_OUTPUT
            self._output_hashes.append(hash((output.answer, output.retrieved, output.search, pair.evidence)))
            if place == len(self.tags):
                tags = tags_of(pair.question)
                self.tags.append(self._known_tags.setdefault(tags, tags))
                self.languages.append(language_of(pair.question.text) if self._tells_languages else "")

    def output_digests(self) -> NDArray[np.int64]:
        """For each question, a number that changes when one of its outputs does."""
        return digest_of_repeats(np.array(self._output_hashes, np.int64), self.owners, len(self.places))

    def outcomes_at(self, places: Places, *, best: bool) -> list[Outcome]:
        """Of the best or the worst repeat of these questions."""
        if len(self.outcomes) > len(self.places):
            standings = np.array([(_STANDINGS[one.stage], one.found) for one in self.outcomes])
            places = least_of_repeats(self.owners, *(-standings if best else standings).T)[places]
        return [self.outcomes[at] for at in places.tolist()]
