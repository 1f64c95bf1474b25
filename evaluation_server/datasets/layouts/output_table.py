"""One table with a question and a system's output in each row."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar

from evaluation_server.datasets import cells
from evaluation_server.datasets.evidence import read_truth
from evaluation_server.datasets.formats.table import is_blank
from evaluation_server.datasets.items import flattened, keys_of, with_scores_named
from evaluation_server.datasets.matches import matches_of, with_matches
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.schema import fold
from evaluation_server.datasets.turns import settle_columns, tag_columns
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Context, Output
from evaluation_server.matching.ranks import ranking_of

T = TypeVar("T")

# Columns that describe a run, and so are no tags of its questions.
_ABOUT_THE_RUN = re.compile(
    r"score|metric|latency|duration|elapsed|timestamp|tokens|cost|usage|error|signature|verdict|precision|recall"
    r"|faithful|relevan|correct|similarity|bleu|rouge|ndcg|exactmatch|^(mrr|map|hit)\d*$"
    r"|^(contains|position|chunks|time|seconds|status|success|pass|passed|reason|rating|model|run|runid)$"
)
_EXPORT_COLUMNS = ({"metric", "signature", "task"}, {"search", "relevant", "latency_ms", "error"})
_MANY_LABELS = 20
_FRACTION = re.compile(r"-?\d*[.,]\d+(e-?\d+)?")


class OutputTable:
    def __init__(self, records: Records, judged_ids: set[str]) -> None:
        records.require_rows()
        settle_columns(records)
        self._records = records
        self._known = judged_ids | records.known_ids("retrieved", "search", "relevant")
        self._exported = any(marks <= set(records.table.columns) for marks in _EXPORT_COLUMNS)
        if context := records.fields.pop("context", None):
            is_truth = records.is_deepeval() or "contexts" in records.fields
            records.fields.setdefault("reference_contexts" if is_truth else "contexts", context)

    def pairs(self) -> list[tuple[Question, Output]]:
        records = self._records
        truth = read_truth(records, self._known)
        retrieved = self._stage("retrieved", self._rankings("retrieved"))
        contexts = self._contexts()
        if not any(retrieved) and any(chunk.passage_ids for chunk in chain(*contexts)):
            retrieved = [ranking_of(chunk.passage_ids for chunk in chunks)[0] for chunks in contexts]
        questions = map(
            Question,
            records.values("id", cells.identifier, ""),
            records.single("question"),
            records.references(),
            truth.relevant,
            records.tags(
                filter(
                    self._is_category, [*records.other_columns(), *truth.tag_columns, *tag_columns(records)]
                )
            ),
            truth.quotes,
        )
        outputs = zip(
            self._stage(
                "answer",
                records.values("answer", cells.text, "") if self._exported else records.single("answer"),
            ),
            retrieved,
            self._stage("search", self._rankings("search")),
            contexts,
            records.values("latency_ms", _milliseconds, None),
            records.values("matches", matches_of if self._exported else lambda _: None, None),
            strict=True,
        )
        return [
            (question, with_matches(Output(answer, ranking, search, chunks, latency_ms=latency), matches))
            for question, (answer, ranking, search, chunks, latency, matches) in zip(
                questions, outputs, strict=True
            )
        ]

    def _rankings(self, field: str) -> list[tuple[str, ...]]:
        return self._records.lists(field, lambda cell: cells.ids(cell, self._known))

    def _is_given(self, field: str) -> bool:
        return any(cell is not None for cell in self._records.cells(field))

    def _stage(self, field: str, values: Sequence[T]) -> list[T | None]:
        """None where the system has no such stage. Otherwise a blank cell is empty, and scores 0."""
        if not self._is_given(field):
            return [None] * len(values)
        if not self._exported:
            return list(values)
        absent = self._absent(field)
        return [None if missing else value for missing, value in zip(absent, values, strict=False)]

    def _absent(self, field: str) -> list[bool]:
        """Our own export says exactly which pairs failed or had no such stage."""
        records, given = self._records, list(self._records.cells(field))
        if records.table.nests:
            return [cell is None for cell in given]
        if field != "answer" or not any(given):
            return list(map(is_blank, given))
        # In CSV an empty answer is blank too, but its pair has no error.
        return [
            is_blank(cell) and bool(error)
            for cell, error in zip(given, records.column("error"), strict=False)
        ]

    def _contexts(self) -> list[tuple[Context, ...]]:
        records = self._records
        given = (one for cell in records.sample("contexts") for one in flattened(cells.unpacked(cell)))
        if any(isinstance(one, dict | float) for one in given):
            return records.lists("contexts", _chunks)
        return [tuple(map(Context, texts)) if texts else () for texts in records.passage_texts("contexts")]

    def _is_category(self, column: str) -> bool:
        """A tag sorts questions into groups: its values are short labels that repeat."""
        if column.startswith(cells.TAG_PREFIX):
            return True
        if self._exported or _ABOUT_THE_RUN.search(fold(column)):
            return False
        given = self._records.column(column)
        if any(isinstance(cell, dict | list) for cell in given):
            return False
        labels = {str(cell or "").strip() for cell in given}
        if len(labels) == len(given) > _MANY_LABELS:
            return False
        return not any(len(label) > 100 or _FRACTION.fullmatch(label) for label in labels)


def _chunks(cell: Any) -> list[Context]:
    """All that was retrieved, whatever its flags say."""
    value = cells.unpacked(cell)
    if not isinstance(value, list | dict):
        return list(map(Context, cells.texts(cell)))
    return [_context(item) for item in flattened(with_scores_named(value, "text")) if item is not None]


def _context(item: Any) -> Context:
    if not isinstance(item, dict):
        return Context(cells.text(item))
    keys = keys_of(item)
    text = "".join(one.text for one in cells.items({**item, keys.grade: None} if keys.grade else item))
    return Context(text, tuple(cells.ids(item.get("passage_ids") or [item.get(keys.id)])))


def _milliseconds(cell: Any) -> float | None:
    try:
        value = float(cell)
    except (TypeError, ValueError, OverflowError):
        return None
    return value if 0 <= value < 1e12 else None
