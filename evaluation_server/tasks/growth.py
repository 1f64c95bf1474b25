"""Brings tasks whose test set has changed onto the same questions and the same ground truth."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from evaluation_server.analysis.alignment import (
    Aligned,
    Alignment,
    change_between,
    new_passages,
    newest_first,
)
from evaluation_server.domain.comparison import DatasetChange
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.tasks.results import Results


class Growth:
    """What changed in the test sets of some tasks. With one test set for all, it reads nothing."""

    def __init__(self) -> None:
        self.aligned: dict[str, Aligned] = {}
        self._corpora: dict[str, str] = {}

    @classmethod
    async def of(cls, results: Results, evaluations: Sequence[Evaluation]) -> "Growth":
        growth, alignment = cls(), Alignment()
        known = {one.signature.corpus for one in evaluations} - {""}
        if len({one.signature.dataset for one in evaluations}) > 1 or len(known) > 1:
            for one in {one.task.id: one for one in newest_first(evaluations)}.values():
                await growth._add(results, alignment, one)
        return growth

    def change(self, baseline: Evaluation, candidate: Evaluation) -> DatasetChange | None:
        if not self.aligned:
            return None
        before, after = (self._corpora[one.task.id] for one in (baseline, candidate))
        sides = self.aligned[baseline.task.id], self.aligned[candidate.task.id]
        return change_between(*sides, before != after if before and after else None)

    async def _add(self, results: Results, alignment: Alignment, evaluation: Evaluation) -> None:
        task, signature = evaluation.task, evaluation.signature
        own = {pair.question.id: pair.question async for page in results.pages(evaluation) for pair in page}
        aligned = self.aligned[task.id] = await asyncio.to_thread(alignment.add, list(own.values()))
        corpus = self._corpora[task.id] = await results.library.corpus_hash(task.tenant, signature)
        if not corpus or len(set(self._corpora.values()) - {""}) == 1:
            return
        # A passage that was edited may have a new id. The older task could not have found that one.
        new = {name: new_passages(own[name], newest) for name, newest in aligned.updates.items()}
        absent = await results.library.absent_passages(task.tenant, signature, set().union(*new.values()))
        for name in (name for name, passages in new.items() if passages & absent):
            aligned.updates[name] = replace(aligned.updates[name], relevant={})
