"""Decides where a score is computed, so that heavy work never holds up the event loop."""

import asyncio
import functools
import os
from collections import defaultdict
from collections.abc import Container, Sequence

from msgspec.structs import replace

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import ABSTENTION, ANSWER_RATE, Output, PairResult, Scores
from evaluation_server.domain.task import Signature
from evaluation_server.matching.dictionary import UserDictionary
from evaluation_server.matching.excerpts import MATCHER_VERSION
from evaluation_server.matching.ranks import ranks_of
from evaluation_server.matching.tokens import TOKENIZER_VERSION
from evaluation_server.metrics import registry, scorer
from evaluation_server.metrics.judge.judge import Judge
from evaluation_server.run.computing import compute_packed, pack, unpack
from evaluation_server.run.processes import Processes

CORES = os.cpu_count() or 1

_INLINE_CHARACTERS = 10_000
# Below this, starting processes takes longer than they save.
_PARALLEL_FROM_PAIRS = 1000


class Scoring:
    """The metrics that this process knows, and the threads and processes that compute them."""

    def __init__(self, dictionary: UserDictionary | None, judge: Judge) -> None:
        self.judge = judge
        self.metrics = registry.Registry(judge.rubrics, bool(judge.models.settings.model))
        self.dictionary = dictionary
        self._processes = defaultdict[tuple[str, bool], Processes](lambda: Processes(CORES))

    def signature(
        self, metrics: Sequence[str], dataset_hash: str, refusals: Sequence[str] = (), corpus: str = ""
    ) -> Signature:
        """Checks the names, and says all that their scores would depend on."""
        names = self.metrics.resolve(metrics)
        waiting = [metric for metric in map(self.metrics.get, names) if metric.waits_for]
        return Signature(
            metrics=names,
            tokenizer=TOKENIZER_VERSION,
            matcher=MATCHER_VERSION,
            dictionary=self.dictionary.hash if self.dictionary else "",
            dataset=dataset_hash,
            judges={metric.name: metric.signature(self.judge.models) for metric in waiting},
            refusals=tuple(sorted(set(refusals))),
            corpus=corpus,
        )

    async def warm_up(self, names: Sequence[str], questions: Sequence[Question]) -> None:
        """Loads what these questions will need for scoring. Later on, that pause would count as latency."""
        foreign = (text for question in questions for text in question.references if not text.isascii())
        sample = "".join(text[:20] for text in foreign)[: _INLINE_CHARACTERS // 4] or "warm"
        await self.compute(names, [PairResult(0, Question("", references=(sample,)), Output(sample))])

    async def compute(
        self,
        names: Sequence[str],
        pairs: Sequence[PairResult],
        task_size: int = 0,
        refusals: tuple[str, ...] = (),
        tenant: str = "",
        is_current: bool = False,
    ) -> list[PairResult]:
        """The pairs with fresh scores of these metrics, none of which waits. Their other scores stay.

        With `is_current`, what has been worked out about a pair's texts still holds, and is used.
        """
        pairs = list(pairs)
        reads = {part for name in names for part in registry.described(name).needs}
        light = [_light(pair, reads, is_current) for pair in pairs]
        is_long = CORES > 1 and task_size >= _PARALLEL_FROM_PAIRS and any(map(_has_text, light))
        if is_long or any(map(_is_heavy, light)):
            work = functools.partial(compute_packed, names, self.dictionary, pack(light), refusals)
            computed = unpack(await self.processes_for(tenant).run(work))
        else:
            computed = await asyncio.to_thread(scorer.compute, names, self.dictionary, light, refusals)
        return [_merged(pair, fresh, names) for pair, fresh in zip(pairs, computed, strict=True)]

    def processes_for(self, tenant: str, plugins: bool = False) -> Processes:
        """Each tenant has its own, so that none waits for another. Its plugins run apart from those."""
        return self._processes[tenant, plugins]

    def close(self) -> None:
        for processes in self._processes.values():
            processes.close()


def _light(pair: PairResult, reads: Container[str], is_current: bool) -> PairResult:
    """Only what the metrics read, since it may be sent to another process."""
    output = pair.output or Output()
    evidence, characters = (pair.evidence, pair.answer_characters) if is_current else (None, None)
    light = Output(
        output.answer if "answer" in reads or characters is None else None,
        output.retrieved,
        output.search,
        output.contexts if "contexts" in reads or (pair.question.quotes and not evidence) else (),
        retrieved_ranks=ranks_of(output),
        search_ranks=output.search_ranks,
        search_evidence=output.search_evidence,
    )
    return PairResult(
        0, pair.question, light, evidence=evidence, declined=pair.declined, answer_characters=characters
    )


def _has_text(pair: PairResult) -> bool:
    """Ids alone are scored in less time than it takes to send them to another process."""
    return bool(pair.output and (pair.output.answer or pair.output.contexts))


def _is_heavy(pair: PairResult) -> bool:
    answer = pair.output.answer if pair.output else None
    references = pair.question.references
    # An answer is tokenised once, and then passed over, far more quickly, for each reference.
    return len(answer or "") * (1 + len(references) // 10) + sum(map(len, references)) > _INLINE_CHARACTERS


def _merged(pair: PairResult, fresh: PairResult, names: Sequence[str]) -> PairResult:
    scores, errors, earlier = fresh.metric, fresh.metric_errors, pair.metric
    if earlier.retrieval_metrics or earlier.generation_metrics or pair.metric_errors:
        kept = scorer.without_scores(pair, names)
        scores = Scores(
            kept.metric.retrieval_metrics | scores.retrieval_metrics,
            kept.metric.generation_metrics | scores.generation_metrics,
            kept.metric.search_metrics | scores.search_metrics,
        )
        errors = kept.metric_errors | errors
    return replace(
        pair,
        metric=scores,
        metric_errors=errors,
        key_words=fresh.key_words or pair.key_words,
        evidence=fresh.evidence or pair.evidence,
        declined=_declined(scores.generation_metrics, fresh.declined),
        answer_characters=fresh.answer_characters,
    )


def _declined(scores: dict[str, float], by_phrases: bool) -> bool:
    """A judge's word counts over the phrases."""
    if ABSTENTION in scores:
        return bool(scores[ABSTENTION])
    return not scores[ANSWER_RATE] if ANSWER_RATE in scores else by_phrases
