"""Findings in words, the same in every format."""

from collections.abc import Sequence
from typing import Protocol

STAGE_WORDS = {
    "backend_error": "backend error",
    "not_found_by_search": "not found by search",
    "dropped_by_reranker": "dropped by the reranker",
    "ranked_low": "ranked low",
    "answered_badly": "answered badly",
    "ok": "ok",
    "not_judged": "not judged",
}


class Reasons(Protocol):
    @property
    def missing(self) -> int: ...
    @property
    def backend_error(self) -> int: ...
    @property
    def metric_failed(self) -> int: ...
    @property
    def not_applicable(self) -> int: ...


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 3) -> str:
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def signed(change: float) -> str:
    """A change that is not zero never reads as zero."""
    if not change:
        return "0"
    return f"{change:+.3f}" if abs(change) >= 0.0005 else f"{change:+.1g}"


def left_out_words(left_out: Reasons) -> str:
    reasons = {
        "missing from a task": left_out.missing,
        "backend error": left_out.backend_error,
        "metric failed": left_out.metric_failed,
        "metric not applicable": left_out.not_applicable,
    }
    return ", ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)
