"""Running sums over a task's pairs."""

from msgspec import Struct, field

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


def _count(tallies: Tallies, values: dict[str, float], sign: int) -> None:
    for name, value in values.items():
        tally = tallies.get(name) or tallies.setdefault(name, Tally())
        units = int(value * _SCALE)
        tally.count += sign
        tally.total += sign * units
        tally.squares += sign * units * units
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

    def add(self, pair: PairResult, sign: int = 1) -> None:
        self.finished += sign
        self.failed += sign * pair.failed
        _count(self.retrieval, pair.metric.retrieval_metrics, sign)
        _count(self.generation, pair.metric.generation_metrics, sign)
        _count(self.search, pair.metric.search_metrics, sign)
        _count(self.metric_failures, dict.fromkeys(pair.metric_errors, 1.0), sign)
        if pair.judge_usage:
            _count(self.judge_usage, _spending(pair.judge_usage), sign)
        if (output := pair.output) is None:
            return
        self.with_output += sign
        self.with_ranking += sign * (output.retrieved is not None)
        self.with_search += sign * (output.search is not None)
        self.with_answer += sign * (output.answer is not None)
        _count(self.stage_latency, output.stage_latency_ms, sign)
        if output.usage:
            _count(self.usage, _spending(output.usage), sign)
        if chunks := output.chunks:
            self.chunks = ChunkCounts(
                self.chunks.total + sign * chunks.total,
                self.chunks.unmatched + sign * chunks.unmatched,
                self.chunks.ambiguous + sign * chunks.ambiguous,
            )

    def remove(self, pair: PairResult) -> None:
        self.add(pair, -1)

    def means(self) -> Scores:
        return Scores(means(self.retrieval), means(self.generation), means(self.search))

    def by_name(self) -> Tallies:
        """Every metric's tally, under the names of Scores.items."""
        search = {SEARCH_PREFIX + name: tally for name, tally in self.search.items()}
        return {**self.retrieval, **self.generation, **search}

    def scored(self) -> dict[str, int]:
        return {name: tally.count for name, tally in self.by_name().items()}
