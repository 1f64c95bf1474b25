"""Failures that a user can act on. Their messages are shown as they are, so they never hold a secret."""

from enum import StrEnum, auto


class Reason(StrEnum):
    """The stable, machine-readable cause that travels with an error."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name

    INVALID_ARGUMENT = auto()
    INVALID_DATASET = auto()
    INVALID_PAGE_TOKEN = auto()
    UNKNOWN_METRIC = auto()
    METRIC_NOT_APPLICABLE = auto()
    NOT_FOUND = auto()
    TASK_NOT_FOUND = auto()
    DATASET_NOT_FOUND = auto()
    SWEEP_NOT_FOUND = auto()
    BACKEND_NOT_FOUND = auto()
    MODEL_NOT_FOUND = auto()
    KNOWLEDGE_BASE_NOT_FOUND = auto()
    WRONG_STATE = auto()
    REQUEST_ID_REUSED = auto()
    DATASET_IN_USE = auto()
    HISTORY_NOT_SUPPORTED = auto()
    SIGNATURE_MISMATCH = auto()
    LIMIT_EXCEEDED = auto()
    UNAUTHENTICATED = auto()
    UNAVAILABLE = auto()
    SHUTTING_DOWN = auto()
    BACKEND_FAILED = auto()
    STORE_FAILED = auto()
    INTERNAL = auto()


class RagmeterError(Exception):
    reason = Reason.INTERNAL

    def __init__(self, message: str, reason: Reason | None = None) -> None:
        super().__init__(message)
        if reason is not None:
            self.reason = reason


class InvalidInput(RagmeterError):
    reason = Reason.INVALID_ARGUMENT


class NotFound(RagmeterError):
    reason = Reason.NOT_FOUND


class Conflict(RagmeterError):
    """The request is well formed, but the present state rules it out."""

    reason = Reason.WRONG_STATE


class LimitExceeded(RagmeterError):
    reason = Reason.LIMIT_EXCEEDED


class Unauthenticated(RagmeterError):
    reason = Reason.UNAUTHENTICATED


class BackendError(RagmeterError):
    """Another system failed in a way that trying again will not mend."""

    reason = Reason.BACKEND_FAILED


class Refused(BackendError):
    """An HTTP status that trying again will not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class TextRefused(Refused):
    """A model refused this one text, mostly for its length."""

    def __init__(self, error: Refused, text: str) -> None:
        super().__init__(str(error), error.status)
        self.text = text


class Unavailable(RagmeterError):
    """A failure that may pass: a refused connection, a rate limit, a deadline."""

    reason = Reason.UNAVAILABLE

    def __init__(self, message: str, reason: Reason | None = None, retry_after: float | None = None) -> None:
        super().__init__(message, reason)
        self.retry_after = retry_after


class Overloaded(Unavailable):
    """A failure that fewer calls may mend."""


class Throttled(Overloaded):
    """The other side refused a call for its rate limit."""


class TimedOut(Overloaded):
    """The other side took too long."""


class StoreError(RagmeterError):
    reason = Reason.STORE_FAILED


def task_not_found(task_id: str) -> NotFound:
    return NotFound(f"There is no task {task_id!r}.", Reason.TASK_NOT_FOUND)


def dataset_not_found(dataset_id: str) -> NotFound:
    return NotFound(
        f"There is no dataset {dataset_id!r}. List the stored ones, or upload it.",
        Reason.DATASET_NOT_FOUND,
    )


def shutting_down() -> Unavailable:
    return Unavailable("The server is shutting down. Try again shortly.", Reason.SHUTTING_DOWN)
