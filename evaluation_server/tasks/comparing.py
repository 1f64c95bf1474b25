"""Compares, diagnoses and gates stored tasks."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from evaluation_server.analysis.alignment import change_in_words
from evaluation_server.analysis.comparability import Basis, basis_for, common_basis
from evaluation_server.analysis.diagnosis import Diagnoser, case_of
from evaluation_server.analysis.gate import (
    Figures,
    Rule,
    check_drop,
    check_maximum,
    check_minimum,
    expense_rules,
    score_rules,
)
from evaluation_server.domain.comparison import MOST_CANDIDATES, Case, Comparison, Diagnosis
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.gate import Check, Limit
from evaluation_server.domain.pair import SEARCH_PREFIX
from evaluation_server.support.fairness import FairSlots
from evaluation_server.support.wording import RESCORED
from evaluation_server.tasks.growth import Growth
from evaluation_server.tasks.results import AS_STORED, Results, changed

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
        self._turns = FairSlots(_AT_ONCE)

    async def diagnose(self, evaluation: Evaluation, worst: int) -> Diagnosis:
        diagnoser = Diagnoser(evaluation.summary.lead_metrics, worst, evaluation.task.repeats > 1)
        await self.results.feed(diagnoser.add, evaluation)
        return diagnoser.diagnosis()

    async def compare(self, evaluations: Sequence[Evaluation], picked: Sequence[str]) -> list[Compared]:
        """Each task against the first."""
        from evaluation_server.analysis.comparison import conclude, measure_candidate

        baseline, *candidates = evaluations
        if not 1 <= len(candidates) <= MOST_CANDIDATES:
            raise InvalidInput(f"Give a baseline and from 1 to {MOST_CANDIDATES} candidates to compare.")
        bases = [common_basis(baseline, candidate, picked) for candidate in candidates]
        measured, before, before_basis = [], None, None
        async with self._turns.held_by(baseline.task.tenant):
            growth = await Growth.of(self.results, evaluations)
            bases = [basis._replace(aligned=growth.aligned) for basis in bases]
            for candidate, basis in zip(candidates, bases, strict=True):
                if before is None or basis != before_basis:
                    before, before_basis = await self._table(baseline, basis, languages=True), basis
                after = await self._table(candidate, basis, languages=False)
                change = growth.change(baseline, candidate)
                one = await asyncio.to_thread(measure_candidate, before, after, basis.rescored, change)
                if not one.outline.changed_outputs:
                    differing = await self._differing_contexts(
                        Basis((), aligned=growth.aligned), baseline, candidate
                    )
                    one = one._replace(outline=replace(one.outline, changed_outputs=differing))
                measured.append(one)
            comparisons = [
                replace(
                    one,
                    baseline=await self.results.with_amount(one.baseline),
                    candidate=await self.results.with_amount(one.candidate),
                )
                for one in await asyncio.to_thread(conclude, measured)
            ]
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
        self,
        task: Evaluation,
        minimums: Sequence[Limit],
        maximums: Sequence[Limit],
        baseline: Evaluation | None,
        drops: Sequence[Limit],
    ) -> list[Check]:
        if bool(baseline) != bool(drops) or not (minimums or maximums or drops):
            raise InvalidInput("Give minimums, maximums, or a baseline with max_drops.")
        known = [name for one in (task, baseline) if one for name in one.signature.metrics]
        lows, highs, falls = score_rules(minimums, known), expense_rules(maximums), score_rules(drops, known)
        # A minimum for all questions needs no pairs.
        if read := [*highs, *(rule for rule in lows if rule.slice)]:
            figures = await self._figures(task, AS_STORED, read)
        checks = [check_minimum(figures if rule.slice else Figures(task, ()), rule) for rule in lows]
        checks += [check_maximum(figures, rule) for rule in highs]
        return checks + (await self._drops(baseline, task, falls, known) if baseline else [])

    async def _drops(
        self, baseline: Evaluation, task: Evaluation, rules: Sequence[Rule], known: Sequence[str]
    ) -> list[Check]:
        names = tuple(rule.name for rule in rules if rule.name.removeprefix(SEARCH_PREFIX) in known)
        growth = await Growth.of(self.results, [baseline, task])
        basis = basis_for([baseline.signature, task.signature], names)._replace(aligned=growth.aligned)
        before, after = [await self._figures(one, basis, rules) for one in (baseline, task)]
        change = growth.change(baseline, task)
        remarks = list(change_in_words(change, len(before.members[""]))) if change else []
        remarks += [RESCORED] if basis.rescored else []
        return [check_drop(before, after, rule, remarks) for rule in rules]

    async def _table(self, task: Evaluation, basis: Basis, languages: bool) -> "ScoreTable":
        from evaluation_server.analysis.score_table import ScoreTable

        table = ScoreTable(task, basis.names, languages=languages)
        await self.results.feed(table.add, task, basis, key_words=True)
        return table

    async def _differing_contexts(self, basis: Basis, *sides: Evaluation) -> int:
        """The retrieved texts are the bulk of a task, so they are read only when all else is the same."""
        before, after = [
            {
                pair.question.id: hash(tuple(context.text for context in pair.output.contexts))
                async for page in self.results.pages(one, basis, contexts=True)
                for pair in page
                if pair.output
            }
            for one in sides
        ]
        return sum(after.get(question_id, texts) != texts for question_id, texts in before.items())

    async def _figures(self, task: Evaluation, basis: Basis, rules: Sequence[Rule]) -> Figures:
        figures = Figures(task, rules)
        await self.results.feed(figures.add, task, basis)
        return figures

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
