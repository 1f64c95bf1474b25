"""Reads the pairs of stored tasks, with scores that are alike where two tasks must agree."""

from collections.abc import AsyncIterator, Sequence

from msgspec.structs import replace

from evaluation_server.analysis.alignment import Aligned, with_truth
from evaluation_server.analysis.comparability import Basis
from evaluation_server.domain.comparison import Contender
from evaluation_server.domain.errors import Conflict
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import ABSTENTION, DECLINING, SEARCH_PREFIX, PairResult
from evaluation_server.metrics.registry import described, need, needs_judging_again
from evaluation_server.metrics.scorer import without_scores
from evaluation_server.metrics.text.answer_match import ANSWER_MATCH
from evaluation_server.run.pages import Take, hand_over, pair_pages
from evaluation_server.run.steps import Steps
from evaluation_server.support.concurrency import ahead
from evaluation_server.tasks.manage import Control

AS_STORED = Basis(())

_BY_PHRASES = (*DECLINING, ANSWER_MATCH.name)


class Results:
    """A view of stored results. Nothing that it computes is written back."""

    def __init__(self, steps: Steps, control: Control) -> None:
        self.stored, self._scoring, self._control = steps.store.pairs, steps.scoring, control
        self.library = control.library

    async def evaluations(self, tenant: str, task_ids: Sequence[str]) -> list[Evaluation]:
        return await self._control.describe([await self._control.get(tenant, one) for one in task_ids])

    async def check_unchanged(self, evaluations: Sequence[Evaluation]) -> None:
        for seen in evaluations:
            if (await self._control.get(seen.task.tenant, seen.task.id)).sequence != seen.task.sequence:
                raise changed(seen.task.id)

    async def with_amount(self, side: Contender) -> Contender:
        """With the amount of text that the task retrieved."""
        return replace(side, retrieved_characters=await self.stored.retrieved_characters(side.task_id))

    def pages(
        self,
        evaluation: Evaluation,
        basis: Basis = AS_STORED,
        *,
        contexts: bool = False,
        key_words: bool = False,
    ) -> AsyncIterator[Sequence[PairResult]]:
        """All pairs. With `key_words` they have those counts, if a metric of the basis matches words."""
        key_words = key_words and any(described(name).matches_words for name in basis.names)
        stored = pair_pages(self.stored, evaluation.task.id, contexts or _needs_contexts(evaluation, basis))
        return ahead(self._scored(evaluation, basis, page, key_words) async for page in stored)

    async def feed(
        self, take: Take, evaluation: Evaluation, basis: Basis = AS_STORED, *, key_words: bool = False
    ) -> None:
        """Hands all pairs to `take`."""
        async for page in self.pages(evaluation, basis, key_words=key_words):
            await hand_over(page, take)

    async def some(
        self, evaluation: Evaluation, basis: Basis, start: int, size: int, contexts: bool = False
    ) -> Sequence[PairResult]:
        contexts = contexts or _needs_contexts(evaluation, basis)
        page = await self.stored.page(evaluation.task.id, start, size, contexts)
        return await self._scored(evaluation, basis, page, key_words=False)

    async def _scored(
        self, evaluation: Evaluation, basis: Basis, pairs: Sequence[PairResult], key_words: bool
    ) -> Sequence[PairResult]:
        stored, size = evaluation.signature, evaluation.task.total
        present = self._scoring.signature((), "")
        is_present = (stored.rules, stored.dictionary) == (present.rules, present.dictionary)
        refusals = basis.refusals or stored.refusals
        has_other_phrases = refusals != stored.refusals
        stale = [
            name
            for name in basis.rescored
            if not is_present or name not in stored.computed or (has_other_phrases and name in _BY_PHRASES)
        ]
        if aligned := basis.aligned.get(evaluation.task.id):
            pairs = await self._aligned(evaluation, basis, aligned, pairs)
        if stale or has_other_phrases:
            pairs = await self._scoring.compute(stale, pairs, size, refusals, evaluation.task.tenant)
        # An export has the scores, but not the counts behind them.
        has_counts = is_present and ANSWER_MATCH.name in stored.computed and evaluation.task.kind != "import"
        if key_words and not has_counts and any(map(_lacks_key_words, pairs)):
            counted = await self._scoring.compute(
                [ANSWER_MATCH.name], pairs, size, refusals, evaluation.task.tenant
            )
            pairs = [
                replace(pair, key_words=one.key_words, declined=one.declined)
                for pair, one in zip(pairs, counted, strict=True)
            ]
        return pairs

    async def _aligned(
        self, evaluation: Evaluation, basis: Basis, aligned: Aligned, pairs: Sequence[PairResult]
    ) -> list[PairResult]:
        """The pairs with their newest questions, and scored against those where they were corrected."""
        results, corrected = list(pairs), {}
        for at, pair in enumerate(pairs):
            if (newest := aligned.updates.get(pair.question.id)) and newest.id in aligned.corrected:
                corrected[at] = with_truth(pair, newest)
            elif newest:
                results[at] = replace(pair, question=newest)
        names = list(dict.fromkeys(name.removeprefix(SEARCH_PREFIX) for name in basis.names))
        outdated, stored = list(filter(needs_judging_again, names)), evaluation.signature
        fresh = await self._scoring.compute(
            [name for name in names if not described(name).waits_for],
            [without_scores(pair, outdated) for pair in corrected.values()],
            refusals=basis.refusals or stored.refusals,
            tenant=evaluation.task.tenant,
        )
        for at, pair in zip(corrected, fresh, strict=True):
            results[at] = (
                _as_judged(pair, pairs[at].declined) if set(DECLINING) & stored.judges.keys() else pair
            )
        return results


def _as_judged(pair: PairResult, declined: bool) -> PairResult:
    """Whether the answer declines does not depend on the ground truth, so the judge's word still holds."""
    scores = pair.metric.generation_metrics
    scores.update({name: float(declined == (name == ABSTENTION)) for name in DECLINING if name in scores})
    return replace(pair, declined=declined)


def _needs_contexts(evaluation: Evaluation, basis: Basis) -> bool:
    """A ranking is read from the texts where there are quotes."""
    aligned = basis.aligned.get(evaluation.task.id)
    names = basis.names if aligned and aligned.corrected else basis.rescored
    return need(names, "contexts") or need(names, "ranking")


def _lacks_key_words(pair: PairResult) -> bool:
    scores = pair.metric.generation_metrics
    return pair.key_words is None and bool(pair.question.references and scores) and ABSTENTION not in scores


def changed(task_id: str) -> Conflict:
    return Conflict(f"Task {task_id} changed while it was being read. Try again once it has ended.")
