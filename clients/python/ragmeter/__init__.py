"""The client for Ragmeter. All that it returns is in ragmeter.values."""

from ragmeter.blocking import Client, Handle, SweepHandle
from ragmeter.client import AsyncClient
from ragmeter.connection import Tls
from ragmeter.errors import (
    DeadlineExceededError,
    FailedPreconditionError,
    InvalidArgumentError,
    LimitExceededError,
    NotFoundError,
    RagmeterError,
    UnauthenticatedError,
    UnavailableError,
)
from ragmeter.handle import AsyncHandle, Event
from ragmeter.messages import to_dict
from ragmeter.sweep import AsyncSweepHandle
from ragmeter.values import (
    Comparison,
    Dataset,
    Diagnosis,
    Evaluation,
    EventKind,
    Gate,
    Output,
    PairResult,
    Params,
    Passage,
    Question,
    Reason,
    RecordedOutput,
    Status,
    Sweep,
    Turn,
)

__all__ = [
    "AsyncClient",
    "AsyncHandle",
    "AsyncSweepHandle",
    "Client",
    "Comparison",
    "Dataset",
    "DeadlineExceededError",
    "Diagnosis",
    "Evaluation",
    "Event",
    "EventKind",
    "FailedPreconditionError",
    "Gate",
    "Handle",
    "InvalidArgumentError",
    "LimitExceededError",
    "NotFoundError",
    "Output",
    "PairResult",
    "Params",
    "Passage",
    "Question",
    "RagmeterError",
    "Reason",
    "RecordedOutput",
    "Status",
    "Sweep",
    "SweepHandle",
    "Tls",
    "Turn",
    "UnauthenticatedError",
    "UnavailableError",
    "to_dict",
]
