"""Decides where a score is computed, so that heavy work never holds up the event loop."""

import asyncio
import functools
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import RagmeterError
from evaluation_server.domain.pair import Output, Scores
from evaluation_server.domain.task import Signature
from evaluation_server.metrics import catalog
from evaluation_server.metrics.dictionary import UserDictionary
from evaluation_server.metrics.scorer import Scorer
from evaluation_server.metrics.tokens import TOKENIZER_VERSION

CORES = os.cpu_count() or 1

_INLINE_CHARACTERS = 10_000

Case = tuple[Question, Output]


class Scoring:
    def __init__(self, dictionary: UserDictionary | None) -> None:
        self._dictionary = dictionary
        self._pool: ProcessPoolExecutor | None = None

    def signature(self, metrics: Sequence[str], dataset_hash: str) -> Signature:
        dictionary = self._dictionary.hash if self._dictionary else ""
        return Signature(catalog.resolve(metrics), TOKENIZER_VERSION, dictionary, dataset_hash)

    async def warm_up(self, metrics: tuple[str, ...], questions: Sequence[Question]) -> None:
        """Loads the Chinese word cutter if it will be needed. Later on, that pause would count as latency."""
        foreign = (text for question in questions for text in question.references if not text.isascii())
        if sample := "".join(text[:20] for text in foreign)[:_INLINE_CHARACTERS]:
            await self.many(metrics, [(Question("", references=(sample,)), Output(answer=sample))])

    async def one(self, metrics: tuple[str, ...], case: Case) -> Scores:
        if _is_heavy(case):
            return (await self.many(metrics, [case]))[0]
        return _scorer(metrics, self._dictionary).score(*case)

    async def many(
        self, metrics: tuple[str, ...], cases: Sequence[Case], parallel: bool = False
    ) -> list[Scores]:
        if not parallel and not any(map(_is_heavy, cases)):
            return await asyncio.to_thread(_score, metrics, self._dictionary, cases)
        if self._pool is None:
            # Forking a process with RPCs in flight crashes it.
            self._pool = ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn"), _follow_parent)
        try:
            return await asyncio.wrap_future(self._pool.submit(_score, metrics, self._dictionary, cases))
        except BrokenExecutor as error:
            self._pool = None
            raise RagmeterError("A scoring process died, perhaps for lack of memory.") from error

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _is_heavy(case: Case) -> bool:
    question, output = case
    return len(output.answer or "") + sum(map(len, question.references)) > _INLINE_CHARACTERS


_scorer = functools.lru_cache(maxsize=64)(Scorer)


def _score(
    metrics: tuple[str, ...], dictionary: UserDictionary | None, cases: Sequence[Case]
) -> list[Scores]:
    scorer = _scorer(metrics, dictionary)
    return [scorer.score(*case) for case in cases]


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and exits with it even if it is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
