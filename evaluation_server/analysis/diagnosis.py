"""Labels a pair with the first stage that failed it."""

import functools
import heapq
from collections import Counter
from collections.abc import Iterable, Sequence

from evaluation_server.analysis.leads import first_with_role
from evaluation_server.domain.comparison import Case, Diagnosis, Stage
from evaluation_server.domain.pair import ABSTENTION, ANSWER_RATE, Output, PairResult
from evaluation_server.domain.task import UnstableQuestion
from evaluation_server.matching.reasoning import without_reasoning
from evaluation_server.matching.refusals import should_decline
from evaluation_server.metrics.evidence import ANSWER_FOUND
from evaluation_server.metrics.metric import Role
from evaluation_server.metrics.registry import described
from evaluation_server.support.text import clip

_LOWEST_GOOD_RANK = 3
LONGEST_TEXT = 400
_LONGEST_LIST = 10
_LONGEST_QUESTION = 120
_MOST_UNSTABLE = 10_000


def relevant_ids(pair: PairResult) -> set[str]:
    return {passage_id for passage_id, grade in pair.question.relevant.items() if grade > 0}


def first_relevant_rank(pair: PairResult) -> int | None:
    if pair.evidence:
        return min(filter(None, pair.evidence.ranks), default=None)
    if not (pair.output and pair.output.retrieved):
        return None
    relevant, ids = pair.question.relevant, pair.output.retrieved
    shared = pair.output.retrieved_ranks
    for rank, passage_id in zip(shared, ids, strict=True) if shared else enumerate(dict.fromkeys(ids), 1):
        if relevant.get(passage_id, 0) > 0:
            return rank
    return None


def found_and_dropped(pair: PairResult) -> tuple[float, float]:
    """How much of what was wanted the final list has, and how much more search had."""
    output, scores = pair.output or Output(), pair.metric
    if final := pair.evidence:
        searched = output.search_evidence or final
        return final.covered_characters, max(searched.covered_characters - final.covered_characters, 0)
    if output.retrieved is not None and (relevant := relevant_ids(pair)):
        lost = relevant.difference(output.retrieved)
        return len(relevant) - len(lost), len(lost.intersection(output.search or ()))
    found = scores.retrieval_metrics.get(ANSWER_FOUND.name, 0)
    return found, max(scores.search_metrics.get(ANSWER_FOUND.name, 0) - found, 0)


def _miss(pair: PairResult, output: Output) -> Stage:
    """The stage at which nothing that was wanted is left."""
    if pair.evidence or not relevant_ids(pair):
        was_there = output.search_evidence and any(output.search_evidence.ranks)
    else:
        was_there = not relevant_ids(pair).isdisjoint(output.search or ())
    return Stage.DROPPED if was_there else Stage.NOT_FOUND


def stage_of(pair: PairResult) -> Stage:
    if (output := pair.output) is None:
        return Stage.BACKEND_ERROR
    scores = pair.metric.generation_metrics
    if ABSTENTION in scores:
        return Stage.OK if scores[ABSTENTION] else Stage.ANSWERED_UNANSWERABLE
    if pair.declined and should_decline(pair.question):
        return Stage.OK
    rank = first_relevant_rank(pair)
    if rank is None and (pair.evidence or (output.retrieved is not None and relevant_ids(pair))):
        return _miss(pair, output)
    found = rank or pair.metric.retrieval_metrics.get(ANSWER_FOUND.name)
    if pair.declined and found:
        return Stage.DECLINED
    if rank and rank > _LOWEST_GOOD_RANK:
        return Stage.RANKED_LOW
    limits, one_is_enough = _answer_test(tuple(scores))
    if (
        limits
        and not pair.declined
        and (any if one_is_enough else all)([scores[name] >= limit for name, limit in limits])
    ):
        return Stage.OK
    # Key words miss a paraphrase, so they only explain a failure, and never overrule a good answer.
    if found == 0:
        return _miss(pair, output)
    if limits or scores.get(ANSWER_RATE) == 0:
        return Stage.ANSWERED_BADLY
    return Stage.OK if found else Stage.NOT_JUDGED


@functools.lru_cache(maxsize=256)
def _answer_test(names: tuple[str, ...]) -> tuple[list[tuple[str, float]], bool]:
    """The metrics that say whether an answer is good, with their limits, and whether one is enough."""
    # Not declining does not make an answer good.
    names = tuple(name for name in names if name != ANSWER_RATE)
    overlap, own = (
        [name for name in names if described(name).role is role] for role in (Role.OVERLAP, Role.OWN)
    )
    chosen = first_with_role(names, Role.ANSWER) or overlap or own
    # A right answer may be long or reworded, so it is enough that one measure of overlap accepts it.
    return [(name, described(name).bad_below) for name in chosen], chosen is overlap


def count_stages(stages: Iterable[Stage]) -> dict[Stage, int]:
    counts = Counter(stages)
    return {stage: counts[stage] for stage in Stage}


_cut = functools.partial(clip, length=LONGEST_TEXT)


def case_of(pair: PairResult, leads: Sequence[str]) -> Case:
    question, output = pair.question, pair.output
    retrieved = tuple(dict.fromkeys(output.retrieved or ()))[:_LONGEST_LIST] if output else ()
    relevant = sorted(relevant_ids(pair), key=lambda passage_id: (passage_id not in retrieved, passage_id))
    if pair.evidence:
        # The right file with the wrong piece of it is not relevant.
        relevant = []
    return Case(
        id=question.id,
        question=_cut(question.text),
        reference=_cut(question.references[0]) if question.references else "",
        relevant=tuple(map(_cut, relevant[:_LONGEST_LIST])),
        stage=stage_of(pair),
        answer=_cut(without_reasoning(output.answer).strip())
        if output and output.answer is not None
        else None,
        retrieved=tuple(map(_cut, retrieved)),
        rank=first_relevant_rank(pair),
        scores={name: value for name, value in pair.metric.items() if name in leads},
        error=_cut(pair.error),
    )


class Diagnoser:
    """Takes a task's pairs as they are read, and keeps only the worst."""

    def __init__(self, leads: Sequence[str], limit: int, has_repeats: bool) -> None:
        self._has_repeats = has_repeats
        self._outcomes: dict[str, UnstableQuestion] = {}
        self._leads = leads
        self._limit = limit
        self._stages: Counter[Stage] = Counter()
        # By question, its worst repeat after that one's mean score and position.
        self._worst: dict[str, tuple[float, int, PairResult]] = {}

    def add(self, pairs: Sequence[PairResult]) -> None:
        for pair in pairs:
            question, stage = pair.question, stage_of(pair)
            self._stages[stage] += 1
            if self._has_repeats:
                fresh = UnstableQuestion(question.id, clip(question.text, _LONGEST_QUESTION), {})
                counts = self._outcomes.setdefault(question.id, fresh).stages
                counts[stage.value] = counts.get(stage, 0) + 1
            if stage.is_failure:
                entry = self._mean_score(pair), pair.position, pair
                self._worst[question.id] = min(entry, self._worst.get(question.id, entry))
        if len(self._worst) > 2 * self._limit:
            self._worst = {entry[-1].question.id: entry for entry in self._worst_first()}

    def unstable(self) -> list[UnstableQuestion]:
        """The questions whose repeats do not all end at one stage."""
        return [one for one in self._outcomes.values() if len(one.stages) > 1]

    def diagnosis(self) -> Diagnosis:
        worst = [case_of(pair, self._leads) for _, _, pair in self._worst_first()]
        unstable = [one.id for one in self.unstable()[:_MOST_UNSTABLE]]
        return Diagnosis(count_stages(self._stages.elements()), worst, unstable)

    def _worst_first(self) -> list[tuple[float, int, PairResult]]:
        return heapq.nsmallest(self._limit, self._worst.values())

    def _mean_score(self, pair: PairResult) -> float:
        scores = [value for name, value in pair.metric.items() if name in self._leads]
        return sum(scores) / max(len(scores), 1)
