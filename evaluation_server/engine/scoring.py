"""Decides where a score is computed, so that heavy work never holds up the event loop."""

import asyncio
import functools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import TypeVar

from msgspec.structs import replace

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import RagmeterError
from evaluation_server.domain.judge import Judge
from evaluation_server.domain.pair import Output, PairResult, Scores
from evaluation_server.domain.task import Signature
from evaluation_server.engine import plugins
from evaluation_server.metrics import catalog
from evaluation_server.metrics.dictionary import UserDictionary
from evaluation_server.metrics.scorer import Scorer
from evaluation_server.metrics.tokens import TOKENIZER_VERSION

T = TypeVar("T")

CORES = os.cpu_count() or 1

_INLINE_CHARACTERS = 10_000

Case = tuple[Question, Output]
# The scores, and why any others failed.
Outcome = tuple[Scores, dict[str, str]]


class Scoring:
    def __init__(self, dictionary: UserDictionary | None, judge: Judge) -> None:
        self.judge = judge
        self._dictionary = dictionary
        self._pool: ProcessPoolExecutor | None = None

    def signature(self, metrics: Sequence[str], dataset_hash: str) -> Signature:
        dictionary = self._dictionary.hash if self._dictionary else ""
        names = catalog.resolve(metrics, lambda: {*self.judge.rubrics, *plugins.installed()})
        judges = {
            name: plugins.signature(name) if self.is_plugin(name) else self.judge.signature(name)
            for name in names
            if catalog.is_free(name) or catalog.parse(name).entry.function is None
        }
        return Signature(names, TOKENIZER_VERSION, dictionary, dataset_hash, judges)

    def is_plugin(self, metric: str) -> bool:
        return catalog.is_free(metric) and metric not in self.judge.rubrics

    async def warm_up(self, metrics: tuple[str, ...], questions: Sequence[Question]) -> None:
        """Loads the Chinese word cutter if it will be needed. Later on, that pause would count as latency."""
        foreign = (text for question in questions for text in question.references if not text.isascii())
        if sample := "".join(text[:20] for text in foreign)[:_INLINE_CHARACTERS]:
            await self.many(metrics, [PairResult(0, Question("", references=(sample,)), Output(sample))])

    async def one(self, metrics: tuple[str, ...], pair: PairResult) -> PairResult:
        if _is_heavy(pair):
            return (await self.many(metrics, [pair]))[0]
        return _scored(pair, _score(metrics, self._dictionary, [_case(pair)])[0])

    async def many(
        self, metrics: tuple[str, ...], pairs: Sequence[PairResult], parallel: bool = False
    ) -> list[PairResult]:
        work = functools.partial(_score, metrics, self._dictionary, [_case(pair) for pair in pairs])
        elsewhere = self.in_process if parallel or any(map(_is_heavy, pairs)) else asyncio.to_thread
        return [_scored(pair, outcome) for pair, outcome in zip(pairs, await elsewhere(work), strict=True)]

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    async def in_process(self, work: Callable[[], T]) -> T:
        if self._pool is None:
            # Forking a process with RPCs in flight crashes it.
            self._pool = ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn"), _follow_parent)
        try:
            return await asyncio.wrap_future(self._pool.submit(work))
        except BrokenExecutor as error:
            self._pool = None
            raise RagmeterError("A scoring process died, perhaps for lack of memory.") from error


def computed_here(signature: Signature) -> tuple[str, ...]:
    """The metrics that need neither a model nor a plugin."""
    return tuple(name for name in signature.metrics if name not in signature.judges)


def _is_heavy(pair: PairResult) -> bool:
    answer = pair.output.answer if pair.output else None
    return len(answer or "") + sum(map(len, pair.question.references)) > _INLINE_CHARACTERS


def _case(pair: PairResult) -> Case:
    """Only what the scorer reads, since it may be sent to another process."""
    output = pair.output or Output()
    return pair.question, Output(output.answer, output.retrieved, output.search)


def _scored(pair: PairResult, outcome: Outcome) -> PairResult:
    return replace(pair, metric=outcome[0], metric_errors=outcome[1])


_scorer = functools.lru_cache(maxsize=64)(Scorer)


def _score(
    metrics: tuple[str, ...], dictionary: UserDictionary | None, cases: Sequence[Case]
) -> list[Outcome]:
    if not metrics:
        return [(Scores(), {}) for _ in cases]
    scorer, outcomes = _scorer(metrics, dictionary), []
    for case in cases:
        failures: dict[str, str] = {}
        outcomes.append((scorer.score(*case, failures), failures))
    return outcomes


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and exits with it even if it is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
