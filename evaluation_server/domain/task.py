"""A task, its frozen spec and its events. Field names are the stored format."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Literal

from msgspec import Struct, field

from evaluation_server.domain.backend import IndexSettings, Params
from evaluation_server.domain.errors import Conflict
from evaluation_server.domain.pair import PairResult, Scores, Usage
from evaluation_server.domain.totals import Totals

DEFAULT_TENANT = "default"

Kind = Literal["run", "score", "rescore", "import"]
Phase = Literal["", "ingesting", "evaluating", "cleaning"]


def now() -> datetime:
    return datetime.now(UTC)


class Status(StrEnum):
    PENDING = "STATUS_PENDING"
    RUNNING = "STATUS_RUNNING"
    SUCCEEDED = "STATUS_SUCCEEDED"
    PARTIAL = "STATUS_PARTIAL"
    FAILED = "STATUS_FAILED"
    CANCELLED = "STATUS_CANCELLED"

    @property
    def word(self) -> str:
        return self.name.lower()


UNFINISHED = (Status.PENDING, Status.RUNNING)


class EventKind(StrEnum):
    PAIR = "EVENT_KIND_PAIR"
    STATE = "EVENT_KIND_STATE"
    HEARTBEAT = "EVENT_KIND_HEARTBEAT"


class Signature(Struct, frozen=True):
    metrics: tuple[str, ...] = ()
    tokenizer: str = ""
    dictionary: str = ""
    dataset: str = ""
    judges: dict[str, str] = {}
    matcher: str = ""
    refusals: tuple[str, ...] = ()
    corpus: str = ""

    @property
    def rules(self) -> tuple[str, str]:
        """The versions of the rules that read text. Scores under other ones are computed again."""
        return self.tokenizer, self.matcher

    @property
    def computed(self) -> tuple[str, ...]:
        """The metrics that need neither a model nor a plugin."""
        return tuple(name for name in self.metrics if name not in self.judges)


class Request(Struct, frozen=True):
    """What a caller asked to have evaluated."""

    dataset_id: str = ""
    knowledge_base_id: str = ""
    chat_model_id: str = ""
    rerank_model_id: str = ""
    embedding_model_id: str = ""
    backend: str = ""
    params: Params = field(default_factory=Params)
    metrics: tuple[str, ...] = ()
    concurrency: int = 0
    limit: int = 0
    name: str = ""
    request_id: str = ""
    in_place: bool = False
    ingestion_group: str = ""
    repeats: int = 0
    first_turns_only: bool = False
    refusals: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    commit: str = ""


class SweepPlace(Struct, frozen=True):
    """What a task knows of the sweep that it belongs to."""

    id: str
    size: int
    setting: dict[str, str]
    rank_by: tuple[str, ...]


class Spec(Struct, frozen=True, omit_defaults=True):
    """A request with every default filled in."""

    kind: Kind
    signature: Signature
    concurrency: int
    name: str = ""
    dataset_id: str = ""
    dataset_name: str = ""
    stored_dataset_id: str = ""
    source_task_id: str = ""
    backend: str = ""
    backend_location: str = ""
    knowledge_base_id: str = ""
    in_place: bool = False
    chat_model_id: str = ""
    rerank_model_id: str = ""
    model_revisions: dict[str, str] = {}
    index: IndexSettings = field(default_factory=IndexSettings)
    params: Params = field(default_factory=Params)
    sweep: SweepPlace | None = None
    # The metrics that were asked for by name, and not as members of a set.
    required: tuple[str, ...] = ()
    repeats: int = 1
    # With conversations or repeats, how many of the pairs are independent. Otherwise 0.
    clusters: int = 0
    # A run's pairs are not simply the first questions of its dataset, so they were staged when it was made.
    staged: bool = False
    tags: tuple[str, ...] = ()
    commit: str = ""
    # For a rescore that keeps the ground truth of its source.
    labelled_at: datetime | None = None
    # What was left out when the task was made, for people to read.
    omissions: tuple[str, ...] = ()


class Interval(Struct, frozen=True, omit_defaults=True):
    low: float
    high: float
    standard_error: float | None = None


class UnstableQuestion(Struct, frozen=True):
    id: str
    question: str
    stages: dict[str, int]


class RepeatSummary(Struct, frozen=True):
    """What the repeats of a task that has ended come to."""

    # Each question counts once, however many of its repeats have a score.
    means: Scores
    unstable_count: int
    unstable: tuple[UnstableQuestion, ...]


class Latency(Struct, frozen=True):
    p50_ms: float
    p95_ms: float
    p99_ms: float


def nearest_rank(percent: int, count: int) -> int:
    """Which of so many sorted values, counted from 1, is this percentile."""
    return -(-count * percent // 100)


class Progress(Struct, frozen=True):
    status: Status
    phase: Phase
    total: int
    finished: int
    failed: int
    passages: int
    ingested: int
    error: str
    interrupted: bool = False
    slowdown: str = ""


class Event(Struct, frozen=True, omit_defaults=True):
    sequence: int
    kind: EventKind
    progress: Progress
    metric: Scores
    scored: dict[str, int]
    pair: PairResult | None = None


class Task(Struct, omit_defaults=True):
    id: str
    tenant: str
    spec: Spec
    created_at: datetime
    # Tasks with the same key share a temporary knowledge base.
    ingestion_key: str
    owner: str
    total: int = 0
    request_id: str = ""
    request_digest: str = ""
    status: Status = Status.PENDING
    phase: Phase = ""
    passages: int = 0
    ingested: int = 0
    error: str = ""
    slowdown: str = ""
    cancel_requested: bool = False
    # Failed pairs stored up to this sequence are asked again; later ones have had their turn.
    retry_through: int = 0
    sequence: int = 0
    started_at: datetime | None = None
    finished_at: datetime | None = None
    latency: Latency | None = None
    # Kept once the task has ended, so that reading it needs no SciPy.
    intervals: dict[str, Interval] = {}
    repeat_summary: RepeatSummary | None = None
    ingestion_usage: Usage | None = None
    # Warnings that took all of its pairs to see, found when it ended.
    remarks: tuple[str, ...] = ()
    totals: Totals = field(default_factory=Totals)

    @property
    def ended(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def labelled_at(self) -> datetime | None:
        """When its ground truth was given. An export does not say."""
        return self.spec.labelled_at or (None if self.spec.kind == "import" else self.created_at)

    def means(self) -> Scores:
        return self.repeat_summary.means if self.repeat_summary else self.totals.means()

    def check_held_by(self, owner: str) -> None:
        if self.ended or self.owner != owner:
            raise Conflict(f"Task {self.id} has ended or passed to another process.")

    def progress(self, interrupted: bool = False) -> Progress:
        return Progress(
            status=self.status,
            phase=self.phase,
            total=self.total,
            finished=self.totals.finished,
            failed=self.totals.failed,
            passages=self.passages,
            ingested=self.ingested,
            error=self.error,
            interrupted=interrupted,
            slowdown=self.slowdown if self.phase == "evaluating" else "",
        )

    def event(self, kind: EventKind, interrupted: bool = False) -> Event:
        return Event(self.sequence, kind, self.progress(interrupted), self.means(), self.totals.scored())
