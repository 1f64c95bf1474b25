"""Evaluates the pairs of one task that have no good result yet."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Sequence

from evaluation_server.config.limits import Limits
from evaluation_server.domain.backend import Backends, Query
from evaluation_server.domain.concurrency import for_each, uninterrupted
from evaluation_server.domain.errors import BackendError, LimitExceeded, Unavailable
from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.store import Store
from evaluation_server.domain.task import Task
from evaluation_server.engine.judging import Judging
from evaluation_server.engine.outage import OutageDetector
from evaluation_server.engine.recorder import Recorder
from evaluation_server.engine.scoring import CORES, Scoring, computed_here
from evaluation_server.engine.stats import Stats
from evaluation_server.engine.writer import ResultWriter, result_writer

# Below this, starting processes takes longer than they save.
_PARALLEL_FROM_PAIRS = 5000


class Executor:
    def __init__(
        self,
        task: Task,
        knowledge_base_id: str,
        store: Store,
        backends: Backends,
        scoring: Scoring,
        limits: Limits,
        stats: Stats,
    ) -> None:
        self._task = task
        self._metrics = computed_here(task.spec.signature)
        self._judging = Judging(task, scoring, store.pairs) if task.spec.signature.judges else None
        self._knowledge_base_id = knowledge_base_id
        self._pairs = store.pairs
        self._backends = backends
        self._scoring = scoring
        self._stats = stats
        self._recorder = Recorder(
            task.spec, store.datasets.corpus(task.tenant, task.spec.stored_dataset_id), limits
        )
        self._outage = OutageDetector(has_worked=task.totals.with_output > 0)

    async def run(self, positions: range, concurrency: int, stopping: Callable[[], bool]) -> None:
        """Once `stopping` says so, no pair is started and those in flight are stored."""
        pages = self._open_pages(positions, stopping)
        if judging := self._judging:
            async with result_writer(self._commit) as writer:
                judge = functools.partial(
                    self._judge, judging, asyncio.Semaphore(concurrency), stopping, writer
                )
                await for_each(self._to_ask(pages, stopping), judge, concurrency + judging.pairs_in_flight)
        elif self._task.spec.kind == "run":
            # Scoring goes with the commit: no question waits for it, and in groups it costs half as much.
            async with result_writer(self._score_and_commit) as writer:
                await for_each(
                    self._to_ask(pages, stopping), functools.partial(self._ask, writer), concurrency
                )
        else:
            await for_each(pages, self._score_and_commit, CORES + 1)

    async def _open_pages(
        self, positions: range, stopping: Callable[[], bool]
    ) -> AsyncIterator[list[PairResult]]:
        # New pairs go first, so that a block of questions that always fail cannot hold up a resume.
        sources = [self._pairs.unscored, *([self._pairs.to_retry] if self._task.retry_through else [])]
        for source in sources:
            upcoming = asyncio.ensure_future(source(self._task, positions))
            try:
                while not stopping() and (page := await upcoming):
                    # Read ahead, or every slot would idle at the end of each page.
                    rest = range(page[-1].position + 1, positions.stop)
                    upcoming = asyncio.ensure_future(source(self._task, rest))
                    yield page
            finally:
                upcoming.cancel()

    async def _to_ask(
        self, pages: AsyncIterator[list[PairResult]], stopping: Callable[[], bool]
    ) -> AsyncIterator[PairResult]:
        async for page in pages:
            if self._task.spec.kind == "run" and not self._outage.successes:
                await self._scoring.warm_up(self._metrics, [pair.question for pair in page])
            for pair in page:
                if stopping():
                    return
                self._outage.check()
                yield pair

    async def _ask(self, writer: ResultWriter, pair: PairResult) -> None:
        await writer.put(pair if pair.output else await self._observe(pair))

    async def _judge(
        self,
        judging: Judging,
        asking: asyncio.Semaphore,
        stopping: Callable[[], bool],
        writer: ResultWriter,
        pair: PairResult,
    ) -> None:
        """A pair gives up its place among the questions in flight before it waits for the judge."""
        if pair.output is None and self._task.spec.kind == "run":
            async with asking:
                if stopping():
                    return
                pair = await self._observe(pair)
            if pair.output:
                await uninterrupted(self._keep(judging, pair))
        await writer.put(await judging.score(pair))

    async def _keep(self, judging: Judging, pair: PairResult) -> None:
        """The answer has been paid for, and the judge may be slow."""
        await self._pairs.stage(self._task.id, [await judging.put_off(pair)])

    async def _observe(self, pair: PairResult) -> PairResult:
        spec, tenant = self._task.spec, self._task.tenant
        backend = await self._backends.get(tenant, spec.backend)
        query = Query(
            self._knowledge_base_id, pair.question.text, spec.chat_model_id, spec.rerank_model_id, spec.params
        )
        successes = self._outage.successes
        try:
            reply = await backend.ask(tenant, query)
            output = await self._recorder.record(reply)
        except (BackendError, Unavailable, LimitExceeded) as error:
            self._outage.failed(error, successes)
            return PairResult(pair.position, pair.question, error=str(error))
        self._outage.succeeded()
        self._stats.backend_seconds += reply.latency_ms / 1000
        return PairResult(pair.position, pair.question, output)

    async def _score_and_commit(self, pairs: Sequence[PairResult]) -> None:
        parallel = CORES > 1 and self._task.total >= _PARALLEL_FROM_PAIRS
        await self._commit(await self._scoring.many(self._metrics, pairs, parallel))

    async def _commit(self, pairs: Sequence[PairResult]) -> None:
        await self._pairs.commit(self._task.id, self._task.owner, pairs)
        self._stats.pairs.update("failed" if pair.failed else "scored" for pair in pairs)
