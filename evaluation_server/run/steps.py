"""The steps of a task. Every runner goes through these, and each is safe to repeat."""

import asyncio
import logging
from dataclasses import dataclass

from msgspec.structs import replace

from evaluation_server.analysis import intervals
from evaluation_server.domain.errors import RagmeterError, StoreError
from evaluation_server.domain.pair import Evidence, Output, PairResult
from evaluation_server.domain.task import Phase, Status, Task, now
from evaluation_server.domain.totals import Totals
from evaluation_server.matching.excerpts import MATCHER_VERSION
from evaluation_server.matching.tokens import TOKENIZER_VERSION
from evaluation_server.run.clusters import summarise_clusters
from evaluation_server.run.knowledge import TemporaryKnowledge
from evaluation_server.run.pages import pair_pages, unscored_pages
from evaluation_server.run.pipeline import Parts, Pipeline
from evaluation_server.run.scrutiny import remarks_on
from evaluation_server.run.task_scorer import TaskScorer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Steps(Parts):
    """Prepare, run the pipeline, finish."""

    knowledge: TemporaryKnowledge

    async def prepare(self, task: Task) -> str:
        """Returns the id of the knowledge base to ask."""
        # Loaded later, for a caller's first look at the task, it would count as the system's latency.
        loading = asyncio.ensure_future(asyncio.to_thread(intervals.load))
        await self._bring_up_to_date(task)
        knowledge_base_id = task.spec.knowledge_base_id
        if task.spec.kind == "run" and not task.spec.in_place and await self._has_questions_to_ask(task):
            knowledge_base_id = await self.knowledge.provide(task)
        await loading
        await self._enter(task, "evaluating")
        return knowledge_base_id

    def pipeline(self, task: Task, knowledge_base_id: str) -> Pipeline:
        return Pipeline(self, task, knowledge_base_id)

    async def finish(self, task: Task, error: str = "") -> None:
        """Cleans up, and only then ends the task, so that whoever waits for it finds nothing left."""
        try:
            task = await self._enter(task, "cleaning")
            await self.knowledge.release(task)
        except StoreError:
            await self.knowledge.release_without_store(task)
            raise
        amended = await self._score_omitted_stages(task, stopped=task.cancel_requested or bool(error))
        latency = await self.store.pairs.latency(task.id)
        failure = await self.store.pairs.first_failure(task.id) if task.totals.failed or amended else None
        clustered = await summarise_clusters(self.store.pairs, task) if task.spec.clusters else None
        remarks = await remarks_on(task, self.store.pairs)

        def end(stored: Task) -> None:
            stored.check_held_by(task.owner)
            stored.status, stored.error = _outcome(stored, error, failure)
            stored.remarks = remarks
            stored.phase, stored.latency, stored.finished_at = "", latency, now()
            stored.intervals, stored.repeat_summary = clustered or (intervals.of_totals(stored.totals), None)

        ended = await self.store.tasks.update(task.id, end)
        self.stats.tasks_ended[ended.status.word] += 1
        log.info("task ended", extra={"task_id": task.id, "status": ended.status.word})

    async def _bring_up_to_date(self, task: Task) -> None:
        """A task that an earlier release began is scored again, so that all its pairs are scored alike."""
        if task.spec.signature.rules == (TOKENIZER_VERSION, MATCHER_VERSION):
            return
        async for page in pair_pages(self.store.pairs, task.id, contexts=True):
            fresh = await self.scoring.compute(
                task.spec.signature.computed, page, task.total, task.spec.signature.refusals, task.tenant
            )
            await self.store.pairs.amend(task.id, task.owner, fresh)

        def change(stored: Task) -> None:
            stored.check_held_by(task.owner)
            signature = replace(stored.spec.signature, tokenizer=TOKENIZER_VERSION, matcher=MATCHER_VERSION)
            stored.spec = replace(stored.spec, signature=signature)

        await self.store.tasks.update(task.id, change)

    async def _enter(self, task: Task, phase: Phase) -> Task:
        def change(stored: Task) -> None:
            stored.check_held_by(task.owner)
            stored.phase = phase

        return await self.store.tasks.update(task.id, change)

    async def _has_questions_to_ask(self, task: Task) -> bool:
        asked = task.totals.with_output if task.retry_through else task.totals.finished
        if task.spec.signature.judges:
            # Answers that were stored while they waited for the judge.
            async for page in unscored_pages(self.store.pairs, task):
                if not all(pair.output for pair in page):
                    return True
                asked += len(page)
        return asked < task.total

    async def _score_omitted_stages(self, task: Task, stopped: bool) -> bool:
        """A system that leaves out its list or answer when it has none must not raise its mean by that.

        Whether it has such a stage at all shows only across its replies, so this waits for the end.
        So does whether it ever gives a text to read.
        """
        totals = task.totals
        counts = (totals.with_ranking, totals.with_search, totals.with_answer)
        mixed = any(0 < count < totals.with_output for count in counts)
        reads_texts = bool(task.spec.signature.judges) or any(
            not one.total for one in totals.retrieval.values()
        )
        if task.spec.kind != "run" or not (mixed or reads_texts):
            return False
        scorer = TaskScorer(task, self.scoring, self.store.pairs, finishing=True)
        ids_alone = reads_texts and await scorer.retrieved() == "ids"
        if not (mixed or ids_alone):
            return False
        async for page in pair_pages(self.store.pairs, task.id, contexts=True):
            changed = []
            for pair in page:
                output = pair.output and _with_empty_stages(pair.output, pair.evidence, totals)
                if output and (output != pair.output or (ids_alone and output.retrieved == ())):
                    changed.append(replace(pair, output=output, metric_errors={}))
            # A task that is being stopped does not wait for the judge.
            scored = (
                scorer.defer(changed) if stopped else scorer.compute(await scorer.wait_for_scores(changed))
            )
            await self.store.pairs.amend(task.id, task.owner, await scored)
        return True


def explain(error: BaseException, task_id: str) -> str:
    if isinstance(error, RagmeterError):
        return str(error)
    log.error("unexpected error in a task", exc_info=error, extra={"task_id": task_id})
    return f"Unexpected {type(error).__name__}; the server's log has the details."


def _with_empty_stages(output: Output, evidence: Evidence | None, totals: Totals) -> Output:
    if totals.with_ranking and output.retrieved is None:
        output = replace(output, retrieved=())
    if totals.with_search and output.search is None:
        # Nothing was reranked, so the final list is what search found.
        output = replace(
            output, search=output.retrieved, search_ranks=output.retrieved_ranks, search_evidence=evidence
        )
    if totals.with_answer and output.answer is None:
        output = replace(output, answer="")
    return output


def _outcome(task: Task, error: str, failure: PairResult | None) -> tuple[Status, str]:
    totals = task.totals
    if totals.finished == task.total and not totals.failed:
        return Status.SUCCEEDED, ""
    if task.cancel_requested:
        return Status.CANCELLED, ""
    if error:
        return Status.FAILED, error
    message = (
        f"{task.total - totals.finished + totals.failed:,} of {task.total:,} pairs have no complete result."
    )
    if failure:
        cause = failure.error or "; ".join(f"{name}: {why}" for name, why in failure.metric_errors.items())
        message += f" The first, {failure.question.id!r}: {cause}"
    return (Status.PARTIAL if totals.with_output else Status.FAILED), message
