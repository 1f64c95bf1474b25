"""Tells a backend that is down from one that fails on some questions."""

from evaluation_server.domain.errors import BackendError, RagmeterError, Unavailable

_UNANSWERED_IN_A_ROW = 8
_FAILED_FROM_THE_START = 100


class OutageDetector:
    def __init__(self, has_worked: bool) -> None:
        self.successes = 0
        self._has_worked = has_worked
        self._failures = self._unanswered = 0
        self._last_error = ""

    def succeeded(self) -> None:
        self.successes += 1
        self._has_worked = True
        self._unanswered = 0

    def failed(self, error: RagmeterError, successes_at_start: int) -> None:
        self._failures += 1
        self._last_error = str(error)
        # Failures take longest and so end in bunches. Only one that no success overtook is evidence.
        if isinstance(error, Unavailable) and successes_at_start == self.successes:
            self._unanswered += 1

    def check(self) -> None:
        if self._unanswered >= _UNANSWERED_IN_A_ROW:
            raise Unavailable(
                f"The backend is down: {self._unanswered} questions in a row got no reply. {self._last_error}"
            )
        if not self._has_worked and self._failures >= _FAILED_FROM_THE_START:
            raise BackendError(
                f"The backend failed on all of the first {self._failures} questions. {self._last_error}"
            )
