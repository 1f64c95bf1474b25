"""What one question produced. Field names match the API's, and are the stored format."""

from collections import Counter
from collections.abc import ItemsView, Iterable, Iterator, Sequence

from msgspec import Struct, field

from evaluation_server.domain.dataset import Question

SEARCH_PREFIX = "search."
UNMATCHED_PREFIX = "?unmatched-"
# The two metrics that say whether a system was right to decline, or not to.
ABSTENTION, ANSWER_RATE = DECLINING = ("abstention", "answer_rate")


def _are_sound(*figures: float) -> bool:
    return all(0 <= figure < 1e12 for figure in figures)


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    cut_answers: int = 0
    cut_texts: int = 0

    @property
    def is_sound(self) -> bool:
        return _are_sound(
            self.prompt_tokens, self.completion_tokens, self.cost or 0.0, self.cut_answers, self.cut_texts
        )

    def __add__(self, other: "Usage") -> "Usage":
        priced = self.cost is not None or other.cost is not None
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            (self.cost or 0.0) + (other.cost or 0.0) if priced else None,
            self.cut_answers + other.cut_answers,
            self.cut_texts + other.cut_texts,
        )


class Context(Struct, frozen=True, omit_defaults=True, gc=False):
    text: str
    passage_ids: tuple[str, ...] = ()


# For each context, something that stands for its text, and its passage ids.
ChunkKeys = Sequence[tuple[str, tuple[str, ...]]]


class ChunkCounts(Struct, frozen=True):
    total: int = 0
    unmatched: int = 0
    ambiguous: int = 0


class Evidence(Struct, frozen=True, omit_defaults=True, gc=False):
    """How a list of chunks covers a question's quotes. A run of spaces counts as one character."""

    # For each quote, the rank at which half of it is covered, or 0.
    ranks: tuple[int, ...] = ()
    # The ranks of the chunks that cover some of a quote.
    covering: tuple[int, ...] = ()
    chunks: int = 0
    quoted_characters: int = 0
    covered_characters: int = 0
    returned_characters: int = 0


class Output(Struct, frozen=True, omit_defaults=True, gc=False):
    """None means that the system has no such stage; an empty answer or ranking scores 0."""

    answer: str | None = None
    retrieved: tuple[str, ...] | None = None
    search: tuple[str, ...] | None = None
    contexts: tuple[Context, ...] = ()
    chunks: ChunkCounts | None = None
    latency_ms: float | None = None
    stage_latency_ms: dict[str, float] = {}
    usage: Usage | None = None
    # The rank of each id, where a chunk held several passages. Otherwise each has a rank of its own.
    retrieved_ranks: tuple[int, ...] = ()
    search_ranks: tuple[int, ...] = ()
    # The texts of the list before reranking are not kept, so this is worked out when they arrive.
    search_evidence: Evidence | None = None
    # Where no chunk of the final list matched a passage, the id that the system gave the first.
    unmatched_id: str = ""

    @property
    def has_sound_figures(self) -> bool:
        timed = _are_sound(self.latency_ms or 0.0, *self.stage_latency_ms.values())
        return timed and (self.usage is None or self.usage.is_sound)


class RecordedOutput(Struct, frozen=True):
    question: Question
    output: Output = field(default_factory=Output)
    repeat: int = 0


def with_repeats(rows: Iterable[tuple[Question, Output]]) -> Iterator[RecordedOutput]:
    """Rows that share an id are the repeats of one question."""
    seen: Counter[str] = Counter()
    for question, output in rows:
        yield RecordedOutput(question, output, seen[question.id])
        seen[question.id] += 1


class Scores(Struct, omit_defaults=True, gc=False):
    retrieval_metrics: dict[str, float] = {}
    generation_metrics: dict[str, float] = {}
    search_metrics: dict[str, float] = {}

    def by_name(self) -> dict[str, float]:
        """Every score under a name that is unique across the groups."""
        scores = self.retrieval_metrics | self.generation_metrics
        for name, value in self.search_metrics.items():
            scores[SEARCH_PREFIX + name] = value
        return scores

    def items(self) -> ItemsView[str, float]:
        return self.by_name().items()


class Finding(Struct, frozen=True, omit_defaults=True, gc=False):
    metric: str
    value: float
    claim: str = ""
    reason: str = ""


class KeyWords(Struct, frozen=True, omit_defaults=True, gc=False):
    """How an answer stands to the key words of its closest reference: the counts behind answer_match."""

    total: int = 0
    found: int = 0
    # The answer's content words that neither the reference nor the question holds.
    other: int = 0
    # The answer has another number, the opposite polarity, or another choice.
    contradicted: bool = False
    # The reference is a sentence that repeats words of the question.
    in_sentence: bool = False


class PairResult(Struct, frozen=True, omit_defaults=True, gc=False):
    position: int
    question: Question
    output: Output | None = None
    metric: Scores = field(default_factory=Scores)
    error: str = ""
    metric_errors: dict[str, str] = {}
    verdicts: tuple[Finding, ...] = ()
    judge_usage: Usage | None = None
    key_words: KeyWords | None = None
    evidence: Evidence | None = None
    repeat: int = 0
    declined: bool = False
    answer_characters: int | None = None

    @property
    def failed(self) -> bool:
        return bool(self.error or self.metric_errors)
