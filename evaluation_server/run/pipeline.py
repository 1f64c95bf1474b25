"""The one path of a pair, for runs, recorded outputs and rescores alike: ask, match, score, commit."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass

from evaluation_server.config.limits import Limits
from evaluation_server.domain.backend import Backends, Query
from evaluation_server.domain.errors import BackendError, LimitExceeded, Unavailable
from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.store import Store
from evaluation_server.domain.task import Task
from evaluation_server.metrics.scorer import tokenizer_for
from evaluation_server.run.labels import Labels
from evaluation_server.run.pages import Pages, pages_of
from evaluation_server.run.recorder import Recorder
from evaluation_server.run.scoring import CORES, Scoring
from evaluation_server.run.scrutiny import FirstReplies
from evaluation_server.run.slowdown import showing_slowdown
from evaluation_server.run.stats import Stats
from evaluation_server.run.task_scorer import TaskScorer
from evaluation_server.run.writer import result_writer
from evaluation_server.support.concurrency import for_each, uninterrupted
from evaluation_server.support.outage import OutageDetector, Patience
from evaluation_server.support.sequences import slices

_REPLIES_AT_ONCE = 2
_SHARE_OF_A_CORE = 200
_PATIENCE = Patience(
    unanswered_in_a_row=8,
    down="The backend is down: {} questions in a row got no reply.",
    failed_from_the_start=100,
    never_worked="The backend failed on all of the first {} questions.",
)


@dataclass(frozen=True)
class Parts:
    """The parts of a process that every task uses."""

    store: Store
    backends: Backends
    scoring: Scoring
    limits: Limits
    stats: Stats


class Pipeline:
    """Evaluates the pairs of one task that have no good result yet."""

    def __init__(self, parts: Parts, task: Task, knowledge_base_id: str) -> None:
        self._parts = parts
        self._task = task
        self._knowledge_base_id = knowledge_base_id
        self._asks = task.spec.kind == "run"
        self._pairs = parts.store.pairs
        self._scorer = TaskScorer(task, parts.scoring, self._pairs)
        corpus = parts.store.datasets.corpus(task.tenant, task.spec.stored_dataset_id)
        self._recorder = Recorder(task.spec, corpus, parts.limits, tokenizer_for(parts.scoring.dictionary))
        self._first = FirstReplies(task, list(map(parts.scoring.metrics.get, task.spec.required)))
        self._labels = Labels(task, self._pairs)
        self._turns = asyncio.Semaphore(_REPLIES_AT_ONCE)
        self._outage = OutageDetector(_PATIENCE, has_worked=task.totals.with_output > 0)

    async def run(self, positions: range, concurrency: int, stopping: Callable[[], bool]) -> None:
        """Once `stopping` says so, no pair is started and those in flight are stored."""
        asking, scorer = asyncio.Semaphore(concurrency), self._scorer

        async def carry(batch: list[PairResult]) -> None:
            if self._asks:
                batch = await self._ask_all(batch, asking, stopping)
            elif self._task.spec.kind == "score":
                batch = [await self._labels.align(pair) for pair in batch]
            if scorer.waits:
                batch = await scorer.wait_for_scores(batch)
            await writer.put(batch)

        in_flight = (concurrency if self._asks else CORES + 1) + scorer.batches_in_flight
        # Computing goes with the commit: no question waits for it, and in groups it costs half as much.
        async with (
            showing_slowdown(self._parts.store.tasks, self._task),
            result_writer(self._compute_and_commit, self._keep_unscored) as writer,
        ):
            await for_each(self._batches(positions, stopping), carry, in_flight)

    async def _batches(
        self, positions: range, stopping: Callable[[], bool]
    ) -> AsyncIterator[list[PairResult]]:
        """Whole pages where nothing has to be waited for, and otherwise a pair or a few at a time."""
        async for page in self._open_pages(positions):
            if self._asks and not self._outage.successes:
                await self._parts.scoring.warm_up(self._scorer.computed, [pair.question for pair in page])
            size = self._scorer.batch_size if self._asks or self._scorer.waits else len(page)
            for batch in slices(list(page), size):
                if stopping():
                    return
                await self._outage.check()
                yield batch

    async def _open_pages(self, positions: range) -> Pages:
        def pages(source: Callable[[Task, range], Awaitable[list[PairResult]]]) -> Pages:
            return pages_of(lambda start: source(self._task, range(start, positions.stop)), positions.start)

        # New pairs go first, so that a block of questions that always fail cannot hold up a resume.
        for source in (self._pairs.unscored, *([self._pairs.to_retry] if self._task.retry_through else [])):
            async for page in pages(source):
                yield page

    async def _ask_all(
        self, batch: Sequence[PairResult], asking: asyncio.Semaphore, stopping: Callable[[], bool]
    ) -> list[PairResult]:
        """A pair gives up its place among the questions in flight before it waits for a judge."""
        answered = []
        for pair in batch:
            if pair.output is None:
                async with asking:
                    if stopping():
                        break
                    pair = await self._ask(pair)
                if pair.output and self._scorer.waits:
                    await self._keep(pair)
            answered.append(pair)
        return answered

    async def _ask(self, pair: PairResult) -> PairResult:
        spec, tenant = self._task.spec, self._task.tenant
        backend = await self._parts.backends.get(tenant, spec.backend)
        query = Query(
            knowledge_base_id=self._knowledge_base_id,
            question=pair.question.text,
            chat_model_id=spec.chat_model_id,
            rerank_model_id=spec.rerank_model_id,
            params=spec.params,
            history=pair.question.history,
        )
        try:
            with self._outage.watching():
                reply = await backend.ask(tenant, query)
                await self._take_turn()
                output = await self._recorder.record(pair.question, reply)
        except (BackendError, Unavailable, LimitExceeded) as error:
            return PairResult(pair.position, pair.question, error=str(error), repeat=pair.repeat)
        self._first.see(pair.question, reply, output)
        self._parts.stats.backend_seconds += reply.latency_ms / 1000
        answered = PairResult(pair.position, pair.question, output, repeat=pair.repeat)
        return answered if await self._recorder.has_corpus() else await self._labels.align(answered)

    async def _take_turn(self) -> None:
        """Only a few replies go on in each round of the event loop.

        A question is sent in the round after its slot came free. If a round took all replies that came
        together, each slot would wait for all the others, and their next replies would come together again.
        """
        async with self._turns:
            await asyncio.sleep(0)

    async def _keep(self, pair: PairResult) -> None:
        """The answer has been paid for, and the judge may be slow."""
        kept = self._scorer.unscored([pair], judged=False)
        try:
            kept = await self._scorer.defer([pair])
        finally:
            await uninterrupted(self._pairs.stage(self._task.id, kept))

    async def _keep_unscored(self, pairs: Sequence[PairResult]) -> None:
        """Other kinds of task have their outputs in the store already."""
        if self._asks:
            await self._pairs.stage(self._task.id, self._scorer.unscored(pairs, judged=True))

    async def _compute_and_commit(self, pairs: Sequence[PairResult]) -> None:
        # A large group of a run shows that scoring has fallen behind, so the cores share it.
        size = max(_SHARE_OF_A_CORE, -(-len(pairs) // CORES)) if self._asks else len(pairs)
        shares = map(self._scorer.compute, slices(pairs, size))
        pairs = [pair for share in await asyncio.gather(*shares) for pair in share]
        await self._pairs.commit(self._task.id, self._task.owner, pairs)
        self._parts.stats.pairs.update("failed" if pair.failed else "scored" for pair in pairs)
