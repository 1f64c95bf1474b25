"""What a comparison and a diagnosis find. Field names match the API's."""

from enum import StrEnum

from msgspec import Struct

from evaluation_server.domain.pair import Usage
from evaluation_server.domain.task import Latency, Status

MOST_CANDIDATES = 63


class Stage(StrEnum):
    """Where a question fails, in the order it meets them. A regression's is the step that slipped."""

    BACKEND_ERROR = "backend_error"
    NOT_FOUND = "not_found_by_search"
    DROPPED = "dropped_by_reranker"
    RANKED_LOW = "ranked_low"
    ANSWERED_UNANSWERABLE = "answered_unanswerable"
    DECLINED = "declined_with_evidence"
    ANSWERED_BADLY = "answered_badly"
    OK = "ok"
    NOT_JUDGED = "not_judged"

    @property
    def is_failure(self) -> bool:
        return self not in (Stage.OK, Stage.NOT_JUDGED)


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    MIXED = "mixed"
    UNCLEAR = "no clear difference"
    CANNOT_TELL = "cannot tell"
    IDENTICAL = "identical"
    BETTER_BUT_FAILING = "better where it did not fail"


class Case(Struct, frozen=True):
    id: str
    question: str
    reference: str
    relevant: tuple[str, ...]
    stage: Stage
    answer: str | None
    retrieved: tuple[str, ...]
    rank: int | None
    scores: dict[str, float]
    error: str


class Diagnosis(Struct, frozen=True):
    stages: dict[Stage, int]
    worst: list[Case]
    unstable_ids: list[str] = []


class LeftOut(Struct, frozen=True):
    missing: int
    backend_error: int
    metric_failed: int
    not_applicable: int


class MetricComparison(Struct, frozen=True):
    baseline: float
    candidate: float
    delta: float
    ci_low: float
    ci_high: float
    p_value: float
    wins: int
    ties: int
    losses: int
    verdict: Verdict
    left_out: LeftOut
    reason: str = ""


class Slice(Struct, frozen=True):
    name: str
    questions: int
    metrics: dict[str, MetricComparison]
    against_total: tuple[str, ...]


class SettingChange(Struct, frozen=True):
    name: str
    baseline: str
    candidate: str


class DatasetChange(Struct, frozen=True):
    added: int = 0
    removed: int = 0
    reworded: int = 0
    corrected: int = 0
    corpus_changed: bool | None = None


class Contender(Struct, frozen=True):
    task_id: str
    name: str
    status: Status
    latency: Latency | None
    usage: Usage | None
    judge_usage: Usage | None
    stages: dict[Stage, int]
    answer_characters: int | None
    retrieved_characters: int | None = None


class Regression(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    stage: Stage
    baseline: Case | None = None
    candidate: Case | None = None


class Comparison(Struct, frozen=True, kw_only=True):
    verdict: Verdict = Verdict.UNCLEAR
    headline: str = ""
    baseline: Contender
    candidate: Contender
    questions: int
    left_out: LeftOut
    lead_metrics: tuple[str, ...]
    metrics: dict[str, MetricComparison] = {}
    slices: list[Slice] = []
    changes: list[SettingChange]
    regression_count: int
    regression_stages: dict[Stage, int]
    changed_outputs: int
    rescored: tuple[str, ...]
    slices_omitted: int = 0
    regressions: list[Regression] = []
    dataset_change: DatasetChange | None = None
    declined: MetricComparison | None = None
