"""Lays a candidate's pairs beside the baseline's, by question id."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from evaluation_server.compare.comparability import mismatch
from evaluation_server.compare.leads import lead_metrics
from evaluation_server.compare.measure import Measure, count_left_out, measure
from evaluation_server.compare.sheet import BACKEND_ERROR, REPLIED, Row, Sheet
from evaluation_server.compare.slices import Groups, slices_of
from evaluation_server.compare.statistics import differences
from evaluation_server.domain.comparison import LeftOut, Stage
from evaluation_server.domain.pair import SEARCH_PREFIX


class Loss(Struct, gc=False):
    """A question that got worse, with its positions in the baseline and the candidate."""

    id: str
    stage: Stage
    positions: tuple[int, int]


class Pairing:
    def __init__(self, baseline: Sheet, candidate: Sheet, names: Sequence[str]) -> None:
        self.ids = list(baseline.rows | candidate.rows)
        self._shared = {
            place: (baseline.rows[question_id], candidate.rows[question_id])
            for place, question_id in enumerate(self.ids)
            if question_id in baseline.rows and question_id in candidate.rows
        }
        before, after = baseline.columns(self.ids), candidate.columns(self.ids)
        self._columns = {
            name: (before[name], after[name]) for name in names if name in before and name in after
        }
        self._replies = (before[REPLIED], after[REPLIED])
        self._ranking_metrics = baseline.evaluation.metric.retrieval_metrics
        self.leads = lead_metrics(baseline.evaluation, self._columns)
        self._check(baseline.evaluation.task.id, candidate.evaluation.task.id)

    def totals(self) -> dict[str, Measure]:
        totals = {name: measured for name, sides in self._columns.items() if (measured := measure(*sides))}
        changed = {
            self._stage_scored_by(name) for name, measured in totals.items() if measured.largest_change
        }
        for name, measured in totals.items():
            # When a stage gives other outputs, a metric that never moved still could on other questions.
            if not measured.largest_change and self._stage_scored_by(name) in changed:
                totals[name] = measured._replace(test=measured.test._replace(unseen=1.0), largest_change=1.0)
        return totals

    def within(self, places: Sequence[int], totals: dict[str, Measure]) -> dict[str, Measure]:
        chosen = np.array(places)
        return {
            name: measured
            for name, (before, after) in self._columns.items()
            if (measured := measure(before[chosen], after[chosen], totals.get(name)))
        }

    def reliability(self) -> Measure | None:
        """Replying at all, as if it were a metric."""
        before, after = (np.where(marks == BACKEND_ERROR, 0.0, marks) for marks in self._replies)
        return measure(before, after)

    def left_out(self) -> LeftOut:
        return count_left_out(
            [*self._replies, *(side for name in self.leads for side in self._columns[name])]
        )

    def slices(self) -> Groups:
        return slices_of(
            (place, before.language, before.tags or after.tags)
            for place, (before, after) in self._shared.items()
        )

    def losses(self) -> list[Loss]:
        """Worst first."""
        fall, ranking_fall = np.zeros(len(self.ids)), np.zeros(len(self.ids))
        for name in self.leads:
            before, after = self._columns[name]
            drop = np.where(np.minimum(before, after) >= 0, differences(after, before), 0.0).clip(0)
            fall += drop
            if name in self._ranking_metrics:
                ranking_fall += drop
        fall[(self._replies[0] > 0) & (self._replies[1] == BACKEND_ERROR)] = np.inf
        places = np.argsort(-fall, kind="stable")[: np.count_nonzero(fall)].tolist()
        return [self._loss(place, ranking_fall[place] > 0) for place in places]

    def _loss(self, place: int, ranking_fell: bool) -> Loss:
        before, after = self._shared[place]
        return Loss(
            self.ids[place],
            _stage_that_slipped(before, after, ranking_fell),
            (before.position, after.position),
        )

    def _stage_scored_by(self, name: str) -> str:
        return (
            "search"
            if name.startswith(SEARCH_PREFIX)
            else "ranking"
            if name in self._ranking_metrics
            else "answer"
        )

    def _check(self, *task_ids: str) -> None:
        baseline, candidate = task_ids
        if not self._shared:
            raise mismatch(
                baseline, candidate, "no question id has a result in both. Evaluate both on one dataset."
            )
        for place, (before, after) in self._shared.items():
            if before.fingerprint != after.fingerprint:
                raise mismatch(
                    baseline,
                    candidate,
                    f"they are of different datasets, for question {self.ids[place]!r} has another text, "
                    "other references or other relevant passages. Give both the same ground truth.",
                )
        if not self._columns and not self.left_out().backend_error:
            raise mismatch(baseline, candidate, "no metric has scores in both. `ragmeter show ID` tells why.")


def _stage_that_slipped(before: Row, after: Row, ranking_fell: bool) -> Stage:
    """A new failure, or one that leaves no relevant passage. Otherwise, the stage whose metric fell."""
    if after.stage in (Stage.NOT_FOUND, Stage.DROPPED) or (
        after.stage.is_failure and after.stage is not before.stage
    ):
        return after.stage
    if not ranking_fell:
        return Stage.ANSWERED_BADLY
    if after.found >= before.found:
        return Stage.RANKED_LOW
    return Stage.DROPPED if after.dropped > before.dropped else Stage.NOT_FOUND
