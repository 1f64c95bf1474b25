"""Compares, diagnoses and gates stored tasks."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from evaluation_server.analysis.comparability import Basis, common_basis, to_rescore
from evaluation_server.analysis.diagnosis import Diagnoser, case_of
from evaluation_server.analysis.gate import ScoredTask, check_drop, check_minimum
from evaluation_server.domain.comparison import MOST_CANDIDATES, Case, Comparison, Diagnosis
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.gate import Check, Limit
from evaluation_server.domain.pair import SEARCH_PREFIX
from evaluation_server.metrics.registry import canonical
from evaluation_server.tasks.results import Results, changed

if TYPE_CHECKING:
    from evaluation_server.analysis.pairing import Loss
    from evaluation_server.analysis.score_table import ScoreTable

_NEARBY_POSITIONS = 50
# Each comparison holds two tasks in memory.
_AT_ONCE = 2


class Compared(NamedTuple):
    """A comparison that does not list its regressions yet, with all that it takes to list them."""

    comparison: Comparison
    losses: Sequence["Loss"]
    sides: tuple[Evaluation, Evaluation]
    basis: Basis


class Analyst:
    """Reads tasks into the analysis. It imports NumPy and SciPy only when it compares."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def diagnose(self, evaluation: Evaluation, worst: int) -> Diagnosis:
        diagnoser = Diagnoser(evaluation.summary.lead_metrics, worst)
        async for page in self.results.pages(evaluation):
            await asyncio.to_thread(diagnoser.add, page)
        return diagnoser.diagnosis()

    async def compare(self, evaluations: Sequence[Evaluation], picked: Sequence[str]) -> list[Compared]:
        """Each task against the first."""
        from evaluation_server.analysis.comparison import conclude, measure_candidate

        baseline, *candidates = evaluations
        if not 1 <= len(candidates) <= MOST_CANDIDATES:
            raise InvalidInput(f"Give a baseline and from 1 to {MOST_CANDIDATES} candidates to compare.")
        bases = [common_basis(baseline, candidate, picked) for candidate in candidates]
        fingerprints = any(one.signature.dataset != baseline.signature.dataset for one in candidates)
        measured, before, before_basis = [], None, None
        async with self._turns:
            for candidate, basis in zip(candidates, bases, strict=True):
                if before is None or basis != before_basis:
                    before, before_basis = await self._table(baseline, basis, fingerprints, True), basis
                after = await self._table(candidate, basis, fingerprints, False)
                one = await asyncio.to_thread(measure_candidate, before, after, basis.rescored)
                if not one.outline.changed_outputs:
                    differing = await self._differing_contexts(baseline, candidate)
                    one = one._replace(outline=replace(one.outline, changed_outputs=differing))
                measured.append(one)
            comparisons = await asyncio.to_thread(conclude, measured)
        await self.results.check_unchanged(evaluations)
        return [
            Compared(comparison, one.losses, (baseline, candidate), basis)
            for comparison, one, candidate, basis in zip(
                comparisons, measured, candidates, bases, strict=True
            )
        ]

    async def cases(self, found: Compared, losses: Sequence["Loss"]) -> list[tuple[Case, Case]]:
        """What happened to these questions in the baseline and in the candidate."""
        before, after = [await self._cases(found, side, losses) for side in (0, 1)]
        return list(zip(before, after, strict=True))

    async def gate(
        self, task: Evaluation, minimums: Sequence[Limit], baseline: Evaluation | None, drops: Sequence[Limit]
    ) -> list[Check]:
        if bool(baseline) != bool(drops) or not (minimums or drops):
            raise InvalidInput("Give minimums, or a baseline with max_drops, or both.")
        signatures = [one.signature for one in (task, baseline) if one]
        known = [name for signature in signatures for name in signature.metrics]
        checks = [check_minimum(task, *limit) for limit in _spelled_out(minimums, known)]
        if baseline:
            limits = _spelled_out(drops, known)
            names = tuple(name for name, _ in limits if name.removeprefix(SEARCH_PREFIX) in known)
            basis = Basis(names, to_rescore(signatures, names))
            before, after = [await self._scores(one, basis) for one in (baseline, task)]
            checks += [check_drop(before, after, *limit, rescored=bool(basis.rescored)) for limit in limits]
        return checks

    async def _table(
        self, task: Evaluation, basis: Basis, fingerprints: bool, languages: bool
    ) -> "ScoreTable":
        from evaluation_server.analysis.score_table import ScoreTable

        table = ScoreTable(task, basis.names, fingerprints=fingerprints, languages=languages)
        async for page in self.results.pages(task, basis, key_words=True):
            await asyncio.to_thread(table.add, page)
        return table

    async def _differing_contexts(self, *sides: Evaluation) -> int:
        """The retrieved texts are the bulk of a task, so they are read only when all else is the same."""
        before, after = [
            {
                pair.question.id: hash(tuple(context.text for context in pair.output.contexts))
                async for page in self.results.pages(one, contexts=True)
                for pair in page
                if pair.output
            }
            for one in sides
        ]
        return sum(after.get(question_id, texts) != texts for question_id, texts in before.items())

    async def _scores(self, task: Evaluation, basis: Basis) -> ScoredTask:
        pages = self.results.pages(task, basis)
        return ScoredTask(
            task, {pair.question.id: dict(pair.metric.items()) async for page in pages for pair in page}
        )

    async def _cases(self, found: Compared, side: int, losses: Sequence["Loss"]) -> list[Case]:
        task, leads = found.sides[side], found.comparison.lead_metrics
        wanted, cases = {loss.positions[side] for loss in losses}, dict[int, Case]()
        for position in sorted(wanted):
            if position in cases:
                continue
            span = 1 + max(step for step in range(_NEARBY_POSITIONS) if position + step in wanted)
            page = await self.results.some(task, found.basis, position, span)
            cases.update({pair.position: case_of(pair, leads) for pair in page if pair.position in wanted})
            if position not in cases:
                raise changed(task.task.id)
        return [cases[loss.positions[side]] for loss in losses]


def _spelled_out(limits: Sequence[Limit], known: Sequence[str]) -> list[tuple[str, float]]:
    for limit in limits:
        if not 0 <= limit.value <= 1:
            raise InvalidInput(f"The limit for {limit.metric} is {limit.value}. Give a number from 0 to 1.")
    return [(name, limit.value) for limit in limits for name in canonical(limit.metric, known)]
