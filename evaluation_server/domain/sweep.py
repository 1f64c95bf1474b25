"""A sweep: one task for each combination of some settings. Field names match the API's."""

from msgspec import Struct, field

from evaluation_server.domain.comparison import Comparison
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.task import Request, Status

# What may vary besides the parameters, and its field in a request.
REQUEST_FIELDS = {
    "chat_model": "chat_model_id",
    "rerank_model": "rerank_model_id",
    "embedding_model": "embedding_model_id",
    "knowledge_base": "knowledge_base_id",
}


class Variation(Struct, frozen=True):
    name: str = ""
    values: tuple[str, ...] = ()


class SweepRequest(Struct, frozen=True):
    base: Request = field(default_factory=Request)
    vary: tuple[Variation, ...] = ()
    rank_by: str = ""
    request_id: str = ""


class SweepEntry(Struct, frozen=True):
    task_id: str
    setting: dict[str, str]
    score: float
    evaluation: Evaluation


class Sweep(Struct, frozen=True):
    id: str
    status: Status
    interrupted: bool
    task_ids: tuple[str, ...]
    ranked_by: tuple[str, ...] = ()
    ranking: list[SweepEntry] = []
    comparisons: list[Comparison] = []
