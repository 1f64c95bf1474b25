"""Reads the pairs of stored tasks, with scores that are alike where two tasks must agree."""

from collections.abc import AsyncIterator, Sequence

from msgspec.structs import replace

from evaluation_server.analysis.comparability import Basis
from evaluation_server.domain.errors import Conflict
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import PairResult
from evaluation_server.metrics.registry import described, need
from evaluation_server.metrics.text.answer_match import ANSWER_MATCH
from evaluation_server.run.pages import pair_pages
from evaluation_server.run.steps import Steps
from evaluation_server.support.concurrency import ahead
from evaluation_server.tasks.manage import Control

AS_STORED = Basis(())


class Results:
    """A view of stored results. Nothing that it computes is written back."""

    def __init__(self, steps: Steps, control: Control) -> None:
        self._pairs, self._scoring, self._control = steps.store.pairs, steps.scoring, control

    async def evaluations(self, tenant: str, task_ids: Sequence[str]) -> list[Evaluation]:
        return await self._control.describe([await self._control.get(tenant, one) for one in task_ids])

    async def check_unchanged(self, evaluations: Sequence[Evaluation]) -> None:
        for seen in evaluations:
            if (await self._control.get(seen.task.tenant, seen.task.id)).sequence != seen.task.sequence:
                raise changed(seen.task.id)

    def pages(
        self,
        evaluation: Evaluation,
        basis: Basis = AS_STORED,
        *,
        contexts: bool = False,
        key_words: bool = False,
    ) -> AsyncIterator[list[PairResult]]:
        """All pairs. With `key_words` they have those counts, if a metric of the basis matches words."""
        key_words = key_words and any(described(name).matches_words for name in basis.names)
        stored = pair_pages(self._pairs, evaluation.task.id, contexts or _needs_contexts(basis))
        return ahead(self._scored(evaluation, basis, page, key_words) async for page in stored)

    async def some(self, evaluation: Evaluation, basis: Basis, start: int, size: int) -> list[PairResult]:
        page = await self._pairs.page(evaluation.task.id, start, size, _needs_contexts(basis))
        return await self._scored(evaluation, basis, page, key_words=False)

    async def _scored(
        self, evaluation: Evaluation, basis: Basis, pairs: list[PairResult], key_words: bool
    ) -> list[PairResult]:
        stored, size = evaluation.signature, evaluation.task.total
        present = self._scoring.signature((), "")
        is_present = (stored.rules, stored.dictionary) == (present.rules, present.dictionary)
        if stale := [name for name in basis.rescored if not is_present or name not in stored.metrics]:
            pairs = await self._scoring.compute(stale, pairs, size)
        if key_words and any(map(_lacks_key_words, pairs)):
            counted = await self._scoring.compute([ANSWER_MATCH.name], pairs, size)
            pairs = [replace(pair, key_words=one.key_words) for pair, one in zip(pairs, counted, strict=True)]
        return pairs


def _needs_contexts(basis: Basis) -> bool:
    """A ranking is read from the texts where there are quotes."""
    return need(basis.rescored, "contexts") or need(basis.rescored, "ranking")


def _lacks_key_words(pair: PairResult) -> bool:
    return pair.key_words is None and bool(pair.question.references and pair.metric.generation_metrics)


def changed(task_id: str) -> Conflict:
    return Conflict(f"Task {task_id} changed while it was being read. Try again once it has ended.")
