"""Lays a candidate's pairs beside the baseline's, by question id."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from evaluation_server.analysis import style
from evaluation_server.analysis.comparability import mismatch
from evaluation_server.analysis.difference import Difference, count_left_out, measure, verdict_of
from evaluation_server.analysis.leads import lead_metrics
from evaluation_server.analysis.score_table import Absence, Column, Outcome, ScoreTable
from evaluation_server.analysis.slices import Groups, slices_of
from evaluation_server.analysis.statistics import clusters_at, differences
from evaluation_server.domain.comparison import LeftOut, Stage, Verdict
from evaluation_server.domain.pair import ABSTENTION, SEARCH_PREFIX
from evaluation_server.metrics.registry import described


class Loss(Struct, gc=False):
    """A question that got worse, with the step that slipped and its positions in the two tasks."""

    id: str
    stage: Stage
    positions: tuple[int, int]


class Pairing:
    """Two tasks' scores in columns, with a place for each question that either has."""

    def __init__(self, baseline: ScoreTable, candidate: ScoreTable) -> None:
        self.ids = list(baseline.places | candidate.places)
        self._baseline, self._candidate = baseline, candidate
        # The baseline's questions come first, so they have the same places there.
        self._in_candidate = candidate.places_of(self.ids)
        self._shared = np.flatnonzero(self._in_candidate[: len(baseline.places)] >= 0)
        before, after = baseline.side(baseline.places_of(self.ids)), candidate.side(self._in_candidate)
        self.sides = before, after
        self._clusters = candidate.clusters(self.ids)
        if self._clusters is None:
            self._clusters = baseline.clusters(self.ids)
        self._columns = {
            name: (column, after.metrics[name])
            for name, column in before.metrics.items()
            if name in after.metrics
        }
        self._ranking_metrics = {
            name
            for name in self._columns
            if described(name).group == "retrieval" or name in baseline.evaluation.metric.retrieval_metrics
        }
        final = [name for name in self._columns if not name.startswith(SEARCH_PREFIX)]
        self.leads = lead_metrics(final or list(self._columns))
        self._check(baseline.evaluation.task.id, candidate.evaluation.task.id)

    def totals(self) -> dict[str, Difference]:
        totals = self.within(np.arange(len(self.ids)), {})
        changed = {self._scored_part(name) for name, measured in totals.items() if measured.largest_change}
        for name, measured in totals.items():
            # When a part of the outputs differs, a metric that never moved still could on other questions.
            if not measured.largest_change and self._scored_part(name) in changed:
                totals[name] = measured._replace(test=measured.test._replace(unseen=1.0), largest_change=1.0)
        return totals

    def within(self, places: NDArray[np.intp], totals: dict[str, Difference]) -> dict[str, Difference]:
        clusters = clusters_at(self._clusters, places)
        words = style.evidence(self.sides[0].answers.at(places), self.sides[1].answers.at(places), clusters)
        return {
            name: measured._replace(evidence=words) if described(name).matches_words else measured
            for name, (before, after) in self._columns.items()
            if (measured := measure(before.at(places), after.at(places), totals.get(name), clusters))
        }

    def reliability(self) -> Difference:
        """Replying at all, as if it were a metric."""
        measured = measure(self.sides[0].replied, self.sides[1].replied, clusters=self._clusters)
        assert measured, "a pairing has at least one shared question"
        return measured

    def declining(self) -> Difference | None:
        """Declining, as if it were a metric. None where neither task ever does."""
        measured = measure(self.sides[0].declined, self.sides[1].declined, clusters=self._clusters)
        return measured if measured and (measured.baseline or measured.candidate) else None

    def left_out(self) -> LeftOut:
        replies = [
            Column(scores, np.where(scores == 0, np.int8(Absence.BACKEND_ERROR), absence))
            for scores, absence in (side.replied for side in self.sides)
        ]
        # A question that should be declined has abstention and needs no other score. The rest lack it.
        is_unanswerable = np.zeros(len(self.ids), np.bool_)
        for column in self._columns.get(ABSTENTION, ()):
            is_unanswerable |= ~np.isnan(column.scores)
        leads = []
        for name in self.leads:
            is_excused = is_unanswerable != (name == ABSTENTION)
            for scores, absence in self._columns[name]:
                leads.append(Column(scores, absence * ~(is_excused & (absence == Absence.NOT_APPLICABLE))))
        return count_left_out([*replies, *leads])

    def changed_outputs(self) -> int:
        before, after = self._baseline.output_digests(), self._candidate.output_digests()
        return int(np.count_nonzero(before[self._shared] != after[self._in_candidate[self._shared]]))

    def slices(self) -> Groups:
        languages, tags = self._baseline.languages, self._candidate.tags
        places = zip(self._shared.tolist(), self._in_candidate[self._shared].tolist(), strict=True)
        return slices_of((place, languages[place], tags[theirs]) for place, theirs in places)

    def losses(self, totals: dict[str, Difference]) -> list[Loss]:
        """Worst first."""
        fall, ranking_fall = np.zeros(len(self.ids)), np.zeros(len(self.ids))
        for name in filter(totals.__contains__, self.leads):
            before, after = self._columns[name]
            drop = np.nan_to_num(differences(after.scores, before.scores)).clip(0)
            words = totals[name].evidence
            # Where the words cannot tell, these are the questions to read.
            if words and words.is_restyled and verdict_of(totals[name])[0] is not Verdict.CANNOT_TELL:
                drop[style.fell_by_style(*(side.answers for side in self.sides))] = 0.0
            fall += drop
            if name in self._ranking_metrics:
                ranking_fall += drop
        fall[self.sides[0].replied.scores > self.sides[1].replied.scores] = np.inf
        places = np.argsort(-fall, kind="stable")[: np.count_nonzero(fall)]
        # Of their repeats, the two that show the loss.
        best = self._baseline.outcomes_at(places, best=True)
        worst = self._candidate.outcomes_at(self._in_candidate[places], best=False)
        return [
            Loss(self.ids[place], _step_that_slipped(old, new, ranking_fell), (old.position, new.position))
            for place, old, new, ranking_fell in zip(
                places.tolist(), best, worst, (ranking_fall[places] > 0).tolist(), strict=True
            )
        ]

    def _scored_part(self, name: str) -> str:
        if name.startswith(SEARCH_PREFIX):
            return "search"
        return "ranking" if name in self._ranking_metrics else "answer"

    def _check(self, *task_ids: str) -> None:
        baseline, candidate = task_ids
        if not len(self._shared):
            raise mismatch(
                baseline, candidate, "no question has a result in both. Evaluate both on one dataset."
            )
        if not self._columns and not self.left_out().backend_error:
            raise mismatch(baseline, candidate, "no metric has scores in both. Their warnings tell why.")


def _step_that_slipped(before: Outcome, after: Outcome, ranking_fell: bool) -> Stage:
    """The step whose metric fell: the ranking's if both did, since the answer depends on it."""
    if after.stage in (Stage.BACKEND_ERROR, Stage.ANSWERED_UNANSWERABLE):
        return after.stage
    if not ranking_fell:
        return after.stage if after.stage is Stage.DECLINED else Stage.ANSWERED_BADLY
    if after.found >= before.found:
        return Stage.RANKED_LOW
    return Stage.DROPPED if after.dropped > before.dropped else Stage.NOT_FOUND
