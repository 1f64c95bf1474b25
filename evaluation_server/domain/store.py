"""What the service needs from storage. Any call may raise StoreError."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Literal, Protocol

from msgspec import Struct

from evaluation_server.domain.backend import StoredCorpus
from evaluation_server.domain.dataset import DatasetInfo, Passage, Question
from evaluation_server.domain.pair import ChunkKeys, PairResult
from evaluation_server.domain.review import Correction
from evaluation_server.domain.task import Event, Latency, Status, Task

# The bytes of a page that goes to a caller, and of one that is read as part of a whole task.
PAGE_BYTES, BULK_BYTES = 2**20, 2**22

# The creation time and id of the last item of a newest-first page.
Cursor = tuple[datetime, str]


class QueueEntry(Struct, frozen=True):
    """What scheduling needs to know of an unfinished task."""

    id: str
    tenant: str
    owner: str
    status: Status
    cancel_requested: bool
    ingestion_key: str

    @property
    def lane(self) -> str:
        """Tasks in one lane run one at a time. The keys of a sweep's tasks start with its id."""
        return self.ingestion_key.partition(":")[0]


class KnowledgeBaseRecord(Struct, frozen=True):
    """A temporary knowledge base. It is recorded before it is created, and only these are ever deleted."""

    id: str
    tenant: str
    backend: str
    backend_location: str
    ingestion_key: str
    recorded_at: datetime
    state: Literal["requested", "created", "ready"] = "requested"
    # Once condemned it is never used again, so any process may delete it.
    condemned: bool = False
    error: str = ""


class ApiKey(Struct, frozen=True):
    id: str
    tenant: str
    created_at: datetime
    revoked_at: datetime | None = None


class Presence(Protocol):
    """Which of the processes that share the store are alive."""

    @property
    def me(self) -> str: ...

    async def alive(self, owner: str) -> bool: ...


class Tasks(Protocol):
    async def create(self, task: Task, /) -> Task:
        """Returns the earlier task instead, if the tenant has used this request id."""

    async def create_draft(self, task: Task, /) -> None:
        """A draft holds pairs as they are received, and is invisible until `create` is called with its id."""

    async def get(self, task_id: str, /) -> Task | None: ...

    async def by_request_id(self, tenant: str, request_id: str, /) -> Task | None: ...

    async def page(self, tenant: str, after: Cursor | None, size: int, /) -> list[Task]: ...

    async def unfinished(self) -> list[QueueEntry]:
        """Oldest first."""

    async def abandoned(self) -> dict[str, str]:
        """The ids of drafts and half-deleted tasks, each with the process that was at work on it."""

    async def update(self, task_id: str, change: Callable[[Task], None], /) -> Task:
        """Applies `change` under the task's lock, and stores an event if its progress changed."""

    async def delete(self, task_id: str, check: Callable[[Task], None], /) -> None:
        """`check` runs under the task's lock, and raises to keep it."""

    async def discard(self, task_id: str, /) -> None:
        """Removes a draft or a half-deleted task. A visible task is left as it is."""


class Pairs(Protocol):
    async def stage(self, task_id: str, pairs: Sequence[PairResult], /) -> None:
        """Stores outputs that are yet to be scored. One replaces only a failure that is being retried."""

    async def commit(self, task_id: str, owner: str, pairs: Sequence[PairResult], /) -> None:
        """Stores results with their events and totals. A pair that has had its turn is left as it is."""

    async def restore(self, task: Task, pairs: Sequence[PairResult], /) -> None:
        """Stores results that have their scores in a draft, and adds them to the totals of `task`."""

    async def amend(self, task_id: str, owner: str, pairs: Sequence[PairResult], /) -> None:
        """Replaces results without new events."""

    async def page(self, task_id: str, start: int, size: int, contexts: bool, /) -> list[PairResult]:
        """Results from position `start` on: fewer than `size` if they are large, and none at the end."""

    async def bulk_page(self, task_id: str, start: int, contexts: bool, /) -> Sequence[PairResult]:
        """As `page`, for reading a whole task. A pair is decoded anew each time that it is taken."""

    async def context_digests(self, task_id: str, positions: range, /) -> Mapping[int, ChunkKeys]:
        """By position, the contexts with a digest for each text. A reader can so fetch each text once."""

    async def context_texts(self, task_id: str, digests: set[str], /) -> dict[str, str]: ...

    async def unscored(self, task: Task, positions: range, /) -> list[PairResult]:
        """The first pairs among `positions` that have no result, with their outputs if those are staged."""

    async def to_retry(self, task: Task, positions: range, /) -> list[PairResult]:
        """The first pairs among `positions` that failed before the task was last resumed."""

    async def events(self, task_id: str, after: int, through: int, /) -> list[Event]:
        """The first events in that span of sequences."""

    async def latency(self, task_id: str, /) -> Latency | None: ...

    async def retrieved_characters(self, task_id: str, /) -> int | None:
        """The mean over the pairs that did not fail. None if they have no text."""

    async def first_failure(self, task_id: str, /) -> PairResult | None: ...


class Datasets(Protocol):
    async def begin(self, tenant: str, /) -> int:
        """Opens an upload, which is invisible until it is sealed."""

    async def add_passages(self, upload: int, start: int, passages: Sequence[Passage], /) -> None: ...

    async def add_questions(self, upload: int, start: int, questions: Sequence[Question], /) -> None: ...

    async def seal(self, upload: int, info: DatasetInfo, /) -> bool:
        """False when the tenant already has this content."""

    async def discard(self, upload: int, /) -> None: ...

    async def abandoned(self) -> dict[int, str]:
        """Unsealed uploads and half-deleted datasets, each with the process that was at work on it."""

    async def get(self, tenant: str, dataset_id: str, /) -> DatasetInfo | None: ...

    async def page(self, tenant: str, after: Cursor | None, size: int, /) -> list[DatasetInfo]: ...

    async def delete(self, tenant: str, dataset_id: str, /) -> None:
        """Raises Conflict while an unfinished task needs it."""

    async def questions(self, tenant: str, dataset_id: str, start: int, /) -> list[Question]:
        """Some questions in order, from position `start` on, and none at the end."""

    def corpus(self, tenant: str, dataset_id: str, /) -> StoredCorpus: ...


class Corrections(Protocol):
    """Each belongs to a tenant, the hash of a dataset and the id of a question."""

    async def update(
        self,
        tenant: str,
        dataset: str,
        question_id: str,
        change: Callable[[Correction | None], Correction | None],
        /,
    ) -> Correction | None:
        """Applies `change` under a lock. None stands for no correction."""

    async def page(self, tenant: str, dataset: str, after: str, size: int, /) -> list[Correction]:
        """Those with a later question id: fewer than `size` if they are large, and none at the end."""

    async def note_applied(
        self, tenant: str, dataset: str, applied: Sequence[Correction], dataset_id: str, /
    ) -> None:
        """One that has changed since it was read is left as it is."""

    async def forget(self, tenant: str, dataset: str, /) -> None: ...


class KnowledgeBases(Protocol):
    async def record(self, record: KnowledgeBaseRecord, /) -> None: ...

    async def note(self, knowledge_base_id: str, /, **changes: str | bool) -> None: ...

    async def forget(self, knowledge_base_id: str, /) -> None: ...

    async def find(self, ingestion_keys: Sequence[str] | None = None, /) -> list[KnowledgeBaseRecord]: ...

    async def usable(self, ingestion_key: str, /) -> list[KnowledgeBaseRecord]:
        """Those not condemned. None of them will be while the caller's task is live."""

    async def condemn_unless_needed(
        self, knowledge_base_id: str, ignoring: Sequence[tuple[str, str]], /
    ) -> bool:
        """Condemns it unless an unfinished task shares it, other than the (task id, owner) in `ignoring`."""


class Keys(Protocol):
    async def create(self, tenant: str, /) -> str: ...

    async def all(self) -> list[ApiKey]: ...

    async def revoke(self, key_or_id: str, /) -> None: ...

    async def tenant_of(self, key: str, /) -> str | None: ...

    async def ever_created(self) -> bool: ...


class VerdictCache(Protocol):
    async def get(self, tenant: str, digest: str, /) -> bytes | None: ...

    async def put(self, tenant: str, digest: str, verdict: bytes, task_id: str, /) -> None:
        """The first verdict under a digest stays, until the task that paid for it is deleted."""


class Store(Struct, frozen=True):
    presence: Presence
    tasks: Tasks
    pairs: Pairs
    datasets: Datasets
    knowledge_bases: KnowledgeBases
    corrections: Corrections
    keys: Keys
    verdicts: VerdictCache
