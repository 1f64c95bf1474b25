"""Scores the pairs of one task with that task's metrics."""

import asyncio
import functools
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from evaluation_server.domain.errors import RagmeterError
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Task
from evaluation_server.metrics.judge.asking import Session
from evaluation_server.metrics.metric import Batch, Helpers, Metric
from evaluation_server.metrics.reading import Reading
from evaluation_server.metrics.registry import described
from evaluation_server.metrics.scorer import tokenizer_for, with_scores, without_scores
from evaluation_server.run.pages import pair_pages, unscored_pages
from evaluation_server.run.scoring import Scoring

# How a task's outputs say what was retrieved.
Retrieved = Literal["texts", "ids", "both", "nothing"]

_DEFERRED = "The task stopped before this was judged."


class TaskScorer:
    """Metrics that wait for a model or a plugin go first, in small batches. The rest follow in large ones."""

    def __init__(self, task: Task, scoring: Scoring, pairs: Pairs, finishing: bool = False) -> None:
        signature = task.spec.signature
        self._task = task
        self._scoring = scoring
        self._pairs = pairs
        self.computed = signature.computed
        self._of_retrieval = [name for name in self.computed if described(name).group == "retrieval"]
        self._of_texts = [name for name in self._of_retrieval if "contexts" in described(name).needs]
        self.waits = bool(signature.judges)
        # This also makes the models' clients, a pause that later on would count as latency.
        self._obstacle = _obstacle(task, scoring) if self.waits else ""
        self._waiting = [] if self._obstacle else list(map(scoring.metrics.get, signature.judges))
        self.batch_size = min((metric.waits_for or 1 for metric in self._waiting), default=1)
        # Enough to keep the judge busy while some pairs wait for the store.
        self.batches_in_flight = 2 * scoring.judge.concurrency if self.waits else 0
        self._has_all_outputs = finishing or task.spec.kind != "run"
        self._surveying = asyncio.Lock()
        self._retrieved: Retrieved | None = None

    async def compute(self, pairs: Sequence[PairResult]) -> list[PairResult]:
        """The pairs with the scores that need no waiting."""
        task = self._task
        scored = await self._scoring.compute(
            self.computed,
            pairs,
            task.total,
            task.spec.signature.refusals,
            task.tenant,
            task.spec.kind == "rescore",
        )
        empty = [at for at, pair in enumerate(scored) if self._is_without_texts(pair)]
        if not empty or (retrieved := await self.retrieved()) not in ("texts", "ids"):
            return scored
        # As in `_as_judged`. Scores by id stay as they are.
        for at in empty:
            pair = scored[at]
            by_quotes = pair.question.quotes and (retrieved == "texts" or not pair.question.relevant)
            names = self._of_retrieval if by_quotes else self._of_texts
            if names and pair.output:
                judged = replace(pair, output=await self._as_judged(pair.output), evidence=None)
                [fresh] = await self._scoring.compute(
                    names, [without_scores(judged, names)], tenant=self._task.tenant
                )
                scored[at] = replace(fresh, output=pair.output)
        return scored

    def _is_without_texts(self, pair: PairResult) -> bool:
        """Whether its empty list would be scored by its texts."""
        output = pair.output
        if not self._has_all_outputs or output is None or output.contexts or output.retrieved:
            return False
        return bool(self._of_texts or pair.question.quotes)

    async def wait_for_scores(self, pairs: Sequence[PairResult]) -> list[PairResult]:
        """The pairs with the other scores. Of a pair that has failed in some, only those are asked again."""
        if self._obstacle:
            return [self._failed(pair, self._obstacle) for pair in pairs]
        results = list(pairs)
        await asyncio.gather(*(self._score(metric, pairs, results) for metric in self._waiting))
        return [self._in_order(pair) for pair in results]

    async def defer(self, pairs: Sequence[PairResult]) -> list[PairResult]:
        """The pairs with the scores that wait left for a resume."""
        return await self.compute([self._failed(pair, _DEFERRED) for pair in pairs])

    def unscored(self, pairs: Sequence[PairResult], judged: bool) -> list[PairResult]:
        """The answered pairs, marked as lacking the scores that there was no time to compute."""
        answered = [pair if judged else self._failed(pair, _DEFERRED) for pair in pairs if pair.output]
        lacking = dict.fromkeys(self.computed, "The task stopped before this was scored.")
        return [replace(pair, metric_errors=pair.metric_errors | lacking) for pair in answered]

    async def retrieved(self) -> Retrieved:
        async with self._surveying:
            self._retrieved = self._retrieved or await _survey(self._pairs, self._task)
        return self._retrieved

    async def _score(self, metric: Metric, pairs: Sequence[PairResult], results: list[PairResult]) -> None:
        due = {
            at: pair.output
            for at, pair in enumerate(pairs)
            if pair.output and (not pair.metric_errors or metric.name in pair.metric_errors)
        }
        task, tokenizer = self._task, tokenizer_for(self._scoring.dictionary)
        if "contexts" in metric.needs:
            due = {at: await self._as_judged(output) for at, output in due.items()}
        session = _session(self._scoring, task.tenant, task.id, task.retry_through)
        refusals = task.spec.signature.refusals
        readings = [Reading(pairs[at].question, output, tokenizer, refusals) for at, output in due.items()]
        scores = await metric.score(
            Batch(readings, Helpers(session, self._scoring.processes_for(task.tenant, plugins=True).run))
        )
        cleared = [without_scores(results[at], [metric.name]) for at in due]
        for at, pair in zip(due, with_scores(cleared, metric, scores), strict=True):
            results[at] = pair

    def _in_order(self, pair: PairResult) -> PairResult:
        """Findings go by their metric, whichever was done first."""
        if not pair.verdicts:
            return pair
        order = self._task.spec.signature.metrics
        return replace(pair, verdicts=tuple(sorted(pair.verdicts, key=lambda one: order.index(one.metric))))

    def _failed(self, pair: PairResult, error: str) -> PairResult:
        names = list(self._task.spec.signature.judges) if pair.output else []
        return replace(without_scores(pair, names), metric_errors=dict.fromkeys(names, error))

    async def _as_judged(self, output: Output) -> Output:
        """What a pair without contexts means shows only beside the task's other pairs."""
        if output.contexts or output.retrieved or not self._has_all_outputs:
            return output
        retrieved = await self.retrieved()
        if retrieved == "texts":
            return replace(output, retrieved=())
        # Where no list can be judged, the empty ones alone would make a mean of 0.
        return replace(output, retrieved=None) if retrieved == "ids" else output


async def _survey(pairs: Pairs, task: Task) -> Retrieved:
    found: Retrieved = "nothing"
    # In this order, a pair that is scored meanwhile is not missed.
    for pages in (unscored_pages(pairs, task), pair_pages(pairs, task.id, contexts=True)):
        async for page in pages:
            outputs = [pair.output for pair in page if pair.output]
            if texts := [one for one in outputs if any(context.text.strip() for context in one.contexts)]:
                return "texts" if any(one.retrieved is None for one in texts) else "both"
            if any(one.retrieved for one in outputs):
                found = "ids"
    return found


@functools.lru_cache(maxsize=64)
def _session(scoring: Scoring, tenant: str, task_id: str, resumed_at: int) -> Session:
    """The pipelines of a task share what they learn of the judge's health, until the task is resumed."""
    # A resume starts with the pairs that failed, which say little of the judge.
    return scoring.judge.session(tenant, has_worked=resumed_at > 0, task_id=task_id)


def _obstacle(task: Task, scoring: Scoring) -> str:
    """Why this process cannot judge as the one that accepted the task would."""
    promised = task.spec.signature
    try:
        if scoring.signature(promised.metrics, "").judges == promised.judges:
            return ""
    except RagmeterError as error:
        return str(error)
    return "The process that ran this pair has another judge or plugin than the task. Configure them alike."
