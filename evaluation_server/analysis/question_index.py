"""Finds, ranks and counts the questions of one task, or of a baseline and its candidates."""

import math
from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evaluation_server.analysis.diagnosis import stage_of
from evaluation_server.analysis.intervals import of_clusters
from evaluation_server.analysis.repeats import Floats, Places, mean_of_repeats
from evaluation_server.analysis.slices import Groups, Tags, slices_of, tags_of
from evaluation_server.domain.comparison import Stage
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.review import Histogram, QuestionFilter, QuestionRow, SliceMean
from evaluation_server.matching.languages import language_of
from evaluation_server.support.text import clip

if TYPE_CHECKING:
    from evaluation_server.analysis.pairing import Loss

Mask = NDArray[np.bool_]

_STAGES = list(Stage)
_CODES = {stage.value: code for code, stage in enumerate(_STAGES)}
_FAILURES = [code for code, stage in enumerate(_STAGES) if stage.is_failure]
_LONGEST_TEXT = 300
_BINS = 10
_ROUNDING = 1e-9


class TaskColumns:
    """One task's pairs without their texts. A question's place is the same in all tasks."""

    def __init__(self, index: "QuestionIndex") -> None:
        self._index = index
        self.owners, self.positions, self.codes = array("q"), array("q"), array("b")
        self.numbers = array("d")
        self.tags: dict[int, Tags] = {}

    @cached_property
    def at_stage(self) -> NDArray[np.int16]:
        """For each question and stage, the number of its repeats that end there."""
        counts = np.zeros((len(self._index.places), len(_STAGES)), np.int16)
        np.add.at(counts, (np.asarray(self.owners, np.intp), np.asarray(self.codes, np.intp)), 1)
        return counts

    @cached_property
    def scores(self) -> Floats:
        """For each question and lead metric, the mean of the repeats that have a score."""
        numbers = np.asarray(self.numbers).reshape(len(self.owners), len(self._index.leads))
        return mean_of_repeats(numbers, np.asarray(self.owners, np.intp), len(self._index.places))

    @property
    def present(self) -> Mask:
        return np.asarray(self.at_stage.any(axis=1))

    @property
    def unstable(self) -> Mask:
        return np.asarray(np.count_nonzero(self.at_stage, axis=1) > 1)

    @property
    def stages(self) -> dict[Stage, int]:
        return dict(zip(_STAGES, self.at_stage.sum(axis=0, dtype=np.int64).tolist(), strict=True))

    def histograms(self) -> dict[str, Histogram]:
        bins = np.clip(self.scores * _BINS + _ROUNDING, 0, _BINS - 1).T
        return {
            name: Histogram(np.bincount(one[~np.isnan(one)].astype(np.intp), minlength=_BINS).tolist())
            for name, one in zip(self._index.leads, bins, strict=True)
        }

    def stages_of(self, places: Places) -> list[list[Stage]]:
        return [[_STAGES[self.codes[at]] for at in pairs] for pairs in self.pairs_of(places)]

    def pairs_of(self, places: Places) -> list[list[int]]:
        """For each question, the numbers of its pairs in the order in which they were added."""
        order, starts = self._by_question
        spans = zip(starts[places].tolist(), starts[places + 1].tolist(), strict=True)
        return [order[start:end] for start, end in spans]

    @cached_property
    def _by_question(self) -> tuple[list[int], Places]:
        owners = np.asarray(self.owners, np.intp)
        order = np.argsort(owners, kind="stable")
        return order.tolist(), np.searchsorted(owners[order], np.arange(len(self._index.places) + 1))


class QuestionIndex:
    """Takes the pairs of each task as they are read. Ask it nothing until it has them all."""

    def __init__(self, leads: Sequence[str], tasks: int) -> None:
        self.leads = leads
        self.places: dict[str, int] = {}
        self.texts: list[str] = []
        self.tasks = [TaskColumns(self) for _ in range(tasks)]
        self._conversations: dict[str, int] = {}
        self._clusters = array("q")
        self._tags: dict[Tags, Tags] = {}

    def add(self, number: int, pairs: Sequence[PairResult]) -> list[Stage]:
        """Returns the stage of each pair."""
        task, places, stages = self.tasks[number], self.places, list(map(stage_of, pairs))
        task.codes.extend([_CODES[stage] for stage in stages])
        for pair in pairs:
            question, metric = pair.question, pair.metric
            place = places.setdefault(question.id, len(places))
            if place == len(self.texts):
                self.texts.append(clip(question.text, _LONGEST_TEXT))
                conversation = question.conversation
                self._clusters.append(
                    self._conversations.setdefault(conversation, place) if conversation else place
                )
            tags = tags_of(question)
            task.tags[place] = self._tags.setdefault(tags, tags)
            task.owners.append(place)
            task.positions.append(pair.position)
            scores = metric.by_name()
            task.numbers.extend([scores.get(name, math.nan) for name in self.leads])
        return stages

    def positions(self, number: int, question_id: str) -> list[int]:
        """Of a question's repeats in one task."""
        task, place = self.tasks[number], self.places.get(question_id)
        return [] if place is None else [task.positions[at] for at in task.pairs_of(np.array([place]))[0]]

    @cached_property
    def ids(self) -> list[str]:
        return list(self.places)

    @cached_property
    def languages(self) -> list[str]:
        return list(map(language_of, self.texts))

    def clusters_at(self, places: Places) -> Places | None:
        return np.asarray(self._clusters, np.intp)[places] if self._conversations else None


class QuestionList:
    """The questions of a task on its own, or of one candidate beside its baseline."""

    def __init__(self, index: QuestionIndex, number: int, losses: Sequence["Loss"]) -> None:
        self._index = index
        self.task, self.baseline = index.tasks[number], index.tasks[0] if number else None
        self._losses = np.array([index.places[loss.id] for loss in losses], np.intp)
        self._slips = np.full(len(index.places), -1, np.int8)
        self._slips[self._losses] = [_CODES[loss.stage] for loss in losses]
        self.listed = self.task.present | (self.baseline or self.task).present
        before = self.baseline.scores if self.baseline else math.nan
        changes = self.task.scores - before
        self._changes = np.where(np.abs(changes) < _ROUNDING, 0.0, changes)

    @cached_property
    def slices(self) -> Groups:
        """Among the questions that both tasks have, as in a comparison."""
        shared = np.flatnonzero(self.task.present & (self.baseline or self.task).present).tolist()
        languages, tags = self._index.languages, self.task.tags
        return slices_of((place, languages[place], tags[place]) for place in shared)

    def slice_means(self) -> Iterator[SliceMean]:
        for column, metric in enumerate(self._index.leads):
            scores = self.task.scores[:, column]
            for name, members in self.slices.items():
                places = np.array(members, np.intp)
                if len(places := places[~np.isnan(scores[places])]):
                    interval = of_clusters(scores[places], self._index.clusters_at(places))
                    yield SliceMean(name, metric, float(scores[places].mean()), interval, len(places))

    def find(self, wanted: QuestionFilter, found_by_search: Sequence[int] | None = None) -> Places:
        """The places of the questions that pass the filters, in order."""
        passes = self.listed.copy()
        if found_by_search is not None:
            passes &= self._among(found_by_search)
        if wanted.outcome:
            passes &= _one_of("outcome", wanted.outcome, self._outcomes)
        for task, field, stage in self._stage_filters(wanted):
            passes &= task.at_stage[:, _one_of(field, stage, _CODES)] > 0
        if wanted.slip:
            passes &= self._slips == _one_of("slip", wanted.slip, _CODES)
        if wanted.slice:
            passes &= self._among(_one_of("slice", wanted.slice, self.slices))
        order = self._in_order(wanted.order_by, wanted.descending)
        return order[passes[order]]

    def pairs_at_stage(self, wanted: QuestionFilter, places: Places) -> int:
        counts = (task.at_stage[places, _CODES[stage]] for task, _, stage in self._stage_filters(wanted))
        return int(np.sum(next(counts, 0), dtype=np.int64))

    def rows(self, places: Places) -> list[QuestionRow]:
        index, better = self._index, self._outcomes["better"][places].tolist()
        stages = self.task.stages_of(places)
        before = self.baseline.stages_of(places) if self.baseline else [[] for _ in places]
        scores, changes = (
            [
                {name: value for name, value in zip(index.leads, row, strict=True) if not math.isnan(value)}
                for row in table[places].round(6).tolist()
            ]
            for table in (self.task.scores, self._changes)
        )
        return [
            QuestionRow(
                id=index.ids[place],
                text=index.texts[place],
                stages=stages[at],
                baseline_stages=before[at],
                scores=scores[at],
                changes=changes[at],
                outcome="worse" if slip >= 0 else "better" if better[at] else "",
                slip=_STAGES[slip] if slip >= 0 else "",
            )
            for at, (place, slip) in enumerate(
                zip(places.tolist(), self._slips[places].tolist(), strict=True)
            )
        ]

    def _stage_filters(self, wanted: QuestionFilter) -> Iterator[tuple[TaskColumns, str, str]]:
        if wanted.stage:
            yield self.task, "stage", wanted.stage
        if wanted.baseline_stage:
            if self.baseline is None:
                raise InvalidInput("baseline_stage needs a baseline and a candidate among the task_ids.")
            yield self.baseline, "baseline_stage", wanted.baseline_stage

    def _among(self, places: Sequence[int]) -> Mask:
        mask = np.zeros(len(self.listed), np.bool_)
        mask[np.array(places, np.intp)] = True
        return mask

    @cached_property
    def _outcomes(self) -> dict[str, Any]:
        worse, errors = self._slips >= 0, _CODES[Stage.BACKEND_ERROR]
        recovered = (self.baseline or self.task).at_stage[:, errors] > self.task.at_stage[:, errors]
        better = ~worse & self.task.present & (recovered | (self._changes > 0).any(axis=1))
        failed = self.task.at_stage[:, _FAILURES].any(axis=1)
        return {
            "failed": failed,
            "unstable": self.task.unstable,
            "worse": worse,
            "better": better,
            "changed": worse | better,
        }

    @cached_property
    def _worst_first(self) -> Places:
        if self.baseline:
            key = np.nansum(self._changes.clip(0), axis=1)
            key[self._losses] = np.arange(-len(self._losses), 0)
            return np.argsort(key, kind="stable")
        scores = self.task.scores
        known = np.count_nonzero(~np.isnan(scores), axis=1)
        means = np.where(known, np.nansum(scores, axis=1) / np.maximum(known, 1), 2.0)
        means[self.task.at_stage[:, _CODES[Stage.BACKEND_ERROR]] > 0] = -1.0
        return np.lexsort((means, ~self._outcomes["failed"]))

    def _in_order(self, order_by: str, descending: bool) -> Places:
        worst = self._worst_first
        if not order_by:
            return worst
        index = self._index
        keys = {
            "position": lambda: np.arange(len(worst), dtype=np.float64),
            "question": lambda: _ranks(
                [(text or name).lower() for text, name in zip(index.texts, index.ids, strict=True)]
            ),
            "stage": lambda: np.where(self.task.present, (self.task.at_stage > 0).argmax(axis=1), math.nan),
        }
        columns = dict(zip(index.leads, self.task.scores.T, strict=True))
        columns |= {f"change:{name}": one for name, one in zip(index.leads, self._changes.T, strict=True)}
        chosen = _one_of("order_by", order_by, keys | columns)
        key = (chosen() if callable(chosen) else chosen.round(6))[worst]
        return worst[np.argsort(-key if descending else key, kind="stable")]


def _ranks(texts: Sequence[str]) -> Floats:
    order = {text: rank for rank, text in enumerate(sorted(set(texts)))}
    return np.array([order[text] for text in texts], np.float64)


def _one_of(field: str, name: str, choices: dict[str, Any]) -> Any:
    if name not in choices:
        known = clip(", ".join(choices), 600) or "none"
        raise InvalidInput(f"There is no {field} {clip(name, 80)!r}. These tasks have: {known}.")
    return choices[name]
