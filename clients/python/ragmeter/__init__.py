"""Ragmeter in Python: `evaluate` inside this process, and `Client` for a server. See also ragmeter.values."""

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
from ragmeter.evaluating import compare, evaluate, evaluate_async, score
from ragmeter.handle import AsyncHandle, Event
from ragmeter.messages import to_dict
from ragmeter.results import ComparisonResult, Result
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
    "ComparisonResult",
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
    "Result",
    "Status",
    "Sweep",
    "SweepHandle",
    "Tls",
    "Turn",
    "UnauthenticatedError",
    "UnavailableError",
    "compare",
    "evaluate",
    "evaluate_async",
    "score",
    "to_dict",
]
