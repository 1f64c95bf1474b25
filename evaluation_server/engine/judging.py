"""Scores a pair with all of its task's metrics, including those of the judge and of plugins."""

import asyncio
import functools
from collections.abc import AsyncIterator, Mapping
from typing import Literal

from msgspec.structs import replace

from evaluation_server.domain.errors import RagmeterError
from evaluation_server.domain.judge import Assessment, Assessor
from evaluation_server.domain.pair import Output, PairResult, Usage, Verdict
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Task
from evaluation_server.engine import plugins
from evaluation_server.engine.pages import pair_pages
from evaluation_server.engine.scoring import Scoring, computed_here

# How a task's outputs say what was retrieved.
Evidence = Literal["texts", "ids", "both", "nothing"]

_PUT_OFF = Assessment(error="The task stopped before this was judged.")


class Judging:
    def __init__(self, task: Task, scoring: Scoring, pairs: Pairs, finishing: bool = False) -> None:
        self._task = task
        self._scoring = scoring
        self._pairs = pairs
        self._computed_here = computed_here(task.spec.signature)
        self._judged = [name for name in task.spec.signature.metrics if name not in self._computed_here]
        # This also makes the models' clients, a pause that later on would count as latency.
        self._obstacle = _obstacle(task, scoring)
        self._assessor = _assessor(scoring, task.tenant, task.id, task.retry_through)
        self._has_all_outputs = finishing or task.spec.kind != "run"
        self._surveying = asyncio.Lock()
        self._evidence: Evidence | None = None
        # Enough to keep the judge busy while some pairs wait for the store.
        self.pairs_in_flight = 2 * scoring.judge.concurrency

    async def score(self, pair: PairResult) -> PairResult:
        """Of a pair that has failed in some metrics, only those are judged again."""
        if pair.output is None:
            return pair
        due = [name for name in self._judged if not pair.metric_errors or name in pair.metric_errors]
        assessments = await asyncio.gather(*(self._assess(name, pair, pair.output) for name in due))
        return await self._combine(pair, dict(zip(due, assessments, strict=True)))

    async def put_off(self, pair: PairResult) -> PairResult:
        """The pair with its judging left for a resume."""
        return await self._combine(pair, dict.fromkeys(self._judged, _PUT_OFF))

    async def _assess(self, name: str, pair: PairResult, output: Output) -> Assessment:
        if self._obstacle:
            return Assessment(error=self._obstacle)
        if not self._scoring.is_plugin(name):
            return await self._assessor.assess(name, pair.question, await self._as_judged(output))
        try:
            return await self._scoring.in_process(
                functools.partial(plugins.assess, name, pair.question, output)
            )
        except RagmeterError as error:
            return Assessment(error=str(error))

    async def evidence(self) -> Evidence:
        async with self._surveying:
            self._evidence = self._evidence or await _survey(self._pairs, self._task)
        return self._evidence

    async def _as_judged(self, output: Output) -> Output:
        """What a pair without contexts means shows only beside the task's other pairs."""
        if output.contexts or output.retrieved or not self._has_all_outputs:
            return output
        evidence = await self.evidence()
        if evidence == "texts":
            return replace(output, retrieved=())
        # Where no list can be judged, the empty ones alone would make a mean of 0.
        return replace(output, retrieved=None) if evidence == "ids" else output

    async def _combine(self, earlier: PairResult, fresh: Mapping[str, Assessment]) -> PairResult:
        pair = await self._scoring.one(self._computed_here, earlier)
        groups = {"retrieval": pair.metric.retrieval_metrics, "generation": pair.metric.generation_metrics}
        verdicts: list[Verdict] = []
        usage = earlier.judge_usage
        for name in self._judged:
            found = fresh.get(name) or _kept(earlier, name)
            if found.value is not None:
                groups[found.group][name] = found.value
            if found.error:
                pair.metric_errors[name] = found.error
            if found.usage:
                usage = (usage or Usage()) + found.usage
            verdicts += found.verdicts
        return replace(pair, verdicts=tuple(verdicts), judge_usage=usage)


async def unscored_pages(pairs: Pairs, task: Task) -> AsyncIterator[list[PairResult]]:
    start = 0
    while page := await pairs.unscored(task, range(start, task.total)):
        start = page[-1].position + 1
        yield page


async def _survey(pairs: Pairs, task: Task) -> Evidence:
    found: Evidence = "nothing"
    # In this order, a pair that is scored meanwhile is not missed.
    for pages in (unscored_pages(pairs, task), pair_pages(pairs, task.id, contexts=True)):
        async for page in pages:
            outputs = [pair.output for pair in page if pair.output]
            if texts := [one for one in outputs if any(context.text.strip() for context in one.contexts)]:
                return "texts" if any(one.retrieved is None for one in texts) else "both"
            if any(one.retrieved for one in outputs):
                found = "ids"
    return found


def _kept(pair: PairResult, name: str) -> Assessment:
    verdicts = tuple(verdict for verdict in pair.verdicts if verdict.metric == name)
    if name in pair.metric.retrieval_metrics:
        return Assessment(pair.metric.retrieval_metrics[name], "retrieval", verdicts)
    return Assessment(pair.metric.generation_metrics.get(name), "generation", verdicts)


@functools.lru_cache(maxsize=64)
def _assessor(scoring: Scoring, tenant: str, task_id: str, resumed_at: int) -> Assessor:
    """The executors of a task share what they learn of the judge's health, until the task is resumed."""
    # A resume starts with the pairs that failed, which say little of the judge.
    return scoring.judge.assessor(tenant, has_worked=resumed_at > 0)


def _obstacle(task: Task, scoring: Scoring) -> str:
    """Why this process cannot judge as the one that accepted the task would."""
    promised = task.spec.signature
    try:
        if scoring.signature(promised.metrics, "").judges == promised.judges:
            return ""
    except RagmeterError as error:
        return str(error)
    return "The process that ran this pair has another judge or plugin than the task. Configure them alike."
