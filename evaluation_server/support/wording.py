"""Findings in words, the same in every format."""

from collections.abc import Mapping, Sequence

from evaluation_server.domain.comparison import LeftOut
from evaluation_server.domain.pair import Usage

# Where a question fails.
STAGE_WORDS = {
    "backend_error": "backend error",
    "not_found_by_search": "not found by search",
    "dropped_by_reranker": "dropped by the reranker",
    "ranked_low": "ranked low",
    "answered_unanswerable": "answered the unanswerable",
    "declined_with_evidence": "declined with the evidence in hand",
    "answered_badly": "answered badly",
    "ok": "ok",
    "not_judged": "not judged",
}

# The step at which a question did worse than before, whether or not it fails there.
SLIP_WORDS = {
    "backend_error": "the system stopped replying",
    "not_found_by_search": "search lost a passage",
    "dropped_by_reranker": "the reranker lost a passage",
    "ranked_low": "a passage slid down the list",
    "answered_unanswerable": "it answered the unanswerable",
    "declined_with_evidence": "it declined with the evidence in hand",
    "answered_badly": "the answer scored lower",
}

RESCORED = "Both were scored again from their stored outputs, under one signature."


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


def left_out_words(left_out: LeftOut) -> str:
    reasons = {
        "missing from a task": left_out.missing,
        "backend error": left_out.backend_error,
        "metric failed": left_out.metric_failed,
        "metric not applicable": left_out.not_applicable,
    }
    return ", ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)


def outcomes(stages: Mapping[str, int]) -> str:
    """What the repeats of a question came to."""
    return ", ".join(f"{count} {STAGE_WORDS[stage]}" for stage, count in stages.items())


def spending(usage: Usage) -> str:
    cost = "" if usage.cost is None else f", cost {usage.cost:.4g}"
    return f"{usage.prompt_tokens:,} in, {usage.completion_tokens:,} out{cost}"
