"""Results as a flat table."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

from ragmeter.values import Evidence, Output, Scores


def flat_scores(scores: Scores) -> dict[str, float]:
    """Under the names of Evaluation.scored."""
    search = {f"search.{name}": value for name, value in scores.search_metrics.items()}
    return {**scores.retrieval_metrics, **scores.generation_metrics, **search}


def _pyarrow() -> Any:
    try:
        import pyarrow
    except ModuleNotFoundError as error:
        error.add_note("Tables need pyarrow: `pip install pyarrow`.")
        raise
    return pyarrow


def schema_of(metrics: Sequence[str]) -> Any:
    pa = _pyarrow()
    text, texts = pa.string(), pa.list_(pa.string())
    return pa.schema(
        [
            ("id", text),
            ("question", text),
            ("answer", text),
            ("references", texts),
            ("retrieved", texts),
            ("search", texts),
            ("relevant", pa.map_(text, pa.int32())),
            ("quotes", texts),
            ("contexts", texts),
            ("tags", pa.map_(text, text)),
            ("latency_ms", pa.float64()),
            ("error", text),
            ("matches", text),
            ("answerable", pa.bool_()),
            ("conversation", text),
            ("history", pa.list_(pa.struct({"role": text, "content": text}))),
            ("repeat", pa.int32()),
            ("declined", pa.bool_()),
            *((name, pa.float64()) for name in metrics),
        ]
    )


def row_of(pair: Any) -> dict[str, Any]:
    """Takes a PairResult: the client's, or the server's with the same fields."""
    question, output = pair.question, pair.output or Output()
    return {
        "id": question.id,
        "question": question.text,
        "answer": output.answer,
        "references": question.references,
        "retrieved": output.retrieved,
        "search": output.search,
        "relevant": dict(sorted(question.relevant.items())),
        "quotes": question.quotes,
        "contexts": [context.text for context in output.contexts],
        "tags": dict(sorted(question.tags.items())),
        "latency_ms": output.latency_ms,
        "error": pair.error
        or "; ".join(f"{name}: {why}" for name, why in pair.metric_errors.items())
        or None,
        "matches": _matches(output),
        "answerable": question.answerable,
        "conversation": question.conversation or None,
        "history": [{"role": turn.role, "content": turn.content} for turn in question.history] or None,
        "repeat": pair.repeat,
        "declined": None if output.answer is None else pair.declined,
    }


def _matches(output: Any) -> str | None:
    """What it takes to score a row again and its lists do not show, in JSON."""
    known = {name: ranks for name in ("retrieved_ranks", "search_ranks") if (ranks := getattr(output, name))}
    if held := output.search_evidence:
        known["search_evidence"] = {one.name: getattr(held, one.name) for one in dataclasses.fields(Evidence)}
    return json.dumps(known) if known else None


def table_of(pairs: Sequence[Any], metrics: Sequence[str]) -> Any:
    """A score that is absent is null."""
    return _pyarrow().Table.from_pylist(
        [row_of(pair) | flat_scores(pair.metric) for pair in pairs], schema_of(metrics)
    )
