"""Running sums over a task's pairs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import mul

from msgspec import Struct, field
from msgspec.structs import astuple

from evaluation_server.domain.pair import SEARCH_PREFIX, ChunkCounts, PairResult, Scores, Usage

# Sums are integers in units of 2**-96. Unlike floats, they do not depend on the order in which pairs
# arrive, and a pair that is replaced can be taken out again exactly.
_UNIT = 2**96
_SCALE = float(_UNIT)
_CUTS = ("cut_answers", "cut_texts")


class Tally(Struct, array_like=True):
    count: int = 0
    total: int = 0
    squares: int = 0

    @property
    def sum(self) -> float:
        return self.total / _UNIT

    @property
    def mean(self) -> float:
        return self.total / (self.count * _UNIT)

    @property
    def variance(self) -> float:
        """Of a sample of at least two values."""
        spread = self.count * self.squares - self.total * self.total
        return spread / (self.count * (self.count - 1) * _UNIT * _UNIT)


Tallies = dict[str, Tally]


def _count(tallies: Tallies, rows: Iterable[dict[str, float]], sign: int) -> None:
    columns = defaultdict[str, list[float]](list)
    for row in filter(None, rows):
        for name, value in row.items():
            columns[name].append(value)
    for name, values in columns.items():
        tally = tallies.get(name) or tallies.setdefault(name, Tally())
        units = [int(value * _SCALE) for value in values if value]
        tally.count += sign * len(values)
        tally.total += sign * sum(units)
        tally.squares += sign * sum(map(mul, units, units))
        if not tally.count:
            del tallies[name]


def means(tallies: Tallies) -> dict[str, float]:
    return {name: tally.mean for name, tally in tallies.items()}


def _spending(usage: Usage) -> dict[str, float]:
    tokens: dict[str, float] = {"prompt": usage.prompt_tokens, "completion": usage.completion_tokens}
    tokens |= {name: count for name in _CUTS if (count := getattr(usage, name))}
    return tokens if usage.cost is None else {**tokens, "cost": usage.cost}


def spent(tallies: Tallies) -> Usage | None:
    if not tallies:
        return None
    cost = tallies["cost"].sum if "cost" in tallies else None
    cuts = {name: round(tallies[name].sum) for name in _CUTS if name in tallies}
    return Usage(round(tallies["prompt"].sum), round(tallies["completion"].sum), cost, **cuts)


class Totals(Struct, omit_defaults=True):
    finished: int = 0
    failed: int = 0
    with_output: int = 0
    with_ranking: int = 0
    with_search: int = 0
    with_answer: int = 0
    chunks: ChunkCounts = field(default_factory=ChunkCounts)
    retrieval: Tallies = {}
    generation: Tallies = {}
    search: Tallies = {}
    metric_failures: Tallies = {}
    stage_latency: Tallies = {}
    usage: Tallies = {}
    judge_usage: Tallies = {}

    def add(self, pairs: Sequence[PairResult], sign: int = 1) -> None:
        scores, outputs = [pair.metric for pair in pairs], [pair.output for pair in pairs if pair.output]
        failed = [pair for pair in pairs if pair.failed]
        self.finished += sign * len(pairs)
        self.failed += sign * len(failed)
        self.with_output += sign * len(outputs)
        self.with_ranking += sign * sum([one.retrieved is not None for one in outputs])
        self.with_search += sign * sum([one.search is not None for one in outputs])
        self.with_answer += sign * sum([one.answer is not None for one in outputs])
        _count(self.retrieval, [one.retrieval_metrics for one in scores], sign)
        _count(self.generation, [one.generation_metrics for one in scores], sign)
        _count(self.search, [one.search_metrics for one in scores], sign)
        _count(self.metric_failures, [dict.fromkeys(pair.metric_errors, 1.0) for pair in failed], sign)
        _count(self.judge_usage, [_spending(pair.judge_usage) for pair in pairs if pair.judge_usage], sign)
        _count(self.stage_latency, [one.stage_latency_ms for one in outputs], sign)
        _count(self.usage, [_spending(one.usage) for one in outputs if one.usage], sign)
        counts = zip(
            astuple(self.chunks), *[astuple(one.chunks) for one in outputs if one.chunks], strict=True
        )
        self.chunks = ChunkCounts(*[own + sign * sum(others) for own, *others in counts])

    def remove(self, pairs: Sequence[PairResult]) -> None:
        self.add(pairs, -1)

    def means(self) -> Scores:
        return Scores(means(self.retrieval), means(self.generation), means(self.search))

    def by_name(self) -> Tallies:
        """Every metric's tally, under the names of Scores.by_name."""
        search = {SEARCH_PREFIX + name: tally for name, tally in self.search.items()}
        return {**self.retrieval, **self.generation, **search}

    def scored(self) -> dict[str, int]:
        return {name: tally.count for name, tally in self.by_name().items()}
