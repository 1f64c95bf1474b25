"""A pair as a row. Retrieved texts recur from pair to pair, so a task stores each once."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from msgspec import json
from msgspec.structs import replace
from sqlalchemy import Connection, Executable, bindparam, func, select

from evaluation_server.domain.pair import Context, PairResult
from evaluation_server.store.database import Database, insert_rows
from evaluation_server.store.schema import context_texts, pairs, tasks

# As a Chinese one takes.
BYTES_PER_CHARACTER = 3

decode_pair = json.Decoder(PairResult).decode

decode_contexts = json.Decoder(list[tuple[str, tuple[str, ...]]]).decode
_DIGESTS_PER_QUERY = 5000
_CHOSEN_TEXTS = (context_texts.c.task_id == bindparam("task_id")) & context_texts.c.digest.in_(
    bindparam("digests", expanding=True)
)
_TEXTS = select(context_texts.c.digest, context_texts.c.text).where(_CHOSEN_TEXTS)
# In one row, since each row that is fetched waits for the interpreter.
_STORED_DIGESTS = select(func.aggregate_strings(context_texts.c.digest, " ")).where(_CHOSEN_TEXTS)
_COUNTED = ("body", "event", "contexts")
_REPLACED_BYTES = select(
    func.sum(sum(func.coalesce(func.length(pairs.c[name]), 0) for name in _COUNTED))
).where(pairs.c.task_id == bindparam("task_id"), pairs.c.position.in_(bindparam("positions", expanding=True)))


class PairRows:
    """Collects pairs, and writes them with their texts."""

    def __init__(self, task_id: str) -> None:
        self._task_id = task_id
        self._rows: list[dict[str, Any]] = []
        self._digests: dict[str, str] = {}

    def add(self, pair: PairResult, sequence: int | None = None, event: bytes | None = None) -> None:
        output = pair.output
        contexts = output.contexts if output else ()
        body = json.encode(
            replace(pair, output=replace(output, contexts=())) if output and contexts else pair
        )
        self._rows.append(
            {
                "task_id": self._task_id,
                "position": pair.position,
                "sequence": sequence,
                "failed": pair.failed,
                "latency_ms": output.latency_ms if output else None,
                "context_bytes": BYTES_PER_CHARACTER * sum(len(context.text) for context in contexts),
                "body": body,
                "event": event,
                "contexts": json.encode([(self._digest(one.text), one.passage_ids) for one in contexts]),
            }
        )

    def write(self, db: Connection, database: Database) -> None:
        if not self._rows:
            return
        # One statement cannot write a row twice, so the last of a position counts.
        rows = {row["position"]: row for row in self._rows}
        size = sum([len(row[name] or b"") for row in rows.values() for name in _COUNTED])
        size -= db.scalar(_REPLACED_BYTES, {"task_id": self._task_id, "positions": list(rows)}) or 0
        insert_rows(db, pairs, list(rows.values()), replace=True)
        found = _by_digests(db, _STORED_DIGESTS, self._task_id, self._digests.values())
        stored = {digest for (digests,) in found for digest in (digests or "").split()}
        new = [
            {"task_id": self._task_id, "digest": digest, "text": text.encode()}
            for text, digest in self._digests.items()
            if digest not in stored
        ]
        insert_rows(db, context_texts, new)
        database.note_growth(db, tasks.c.id, self._task_id, size + sum(len(row["text"]) for row in new))

    def _digest(self, text: str) -> str:
        if text not in self._digests:
            self._digests[text] = hashlib.sha256(text.encode()).hexdigest()[:24]
        return self._digests[text]


def with_contexts(db: Connection, task_id: str, rows: Sequence[Any]) -> list[PairResult]:
    """Decodes rows of (body, contexts)."""
    references = [decode_contexts(row.contexts) for row in rows]
    digests = {digest for contexts in references for digest, _ in contexts}
    texts = texts_of(db, task_id, digests)
    results = []
    for row, contexts in zip(rows, references, strict=True):
        pair = decode_pair(row.body)
        if pair.output and contexts:
            whole = tuple(Context(texts[digest], passage_ids) for digest, passage_ids in contexts)
            pair = replace(pair, output=replace(pair.output, contexts=whole))
        results.append(pair)
    return results


def texts_of(db: Connection, task_id: str, digests: set[str]) -> dict[str, str]:
    return {digest: text.decode() for digest, text in _by_digests(db, _TEXTS, task_id, digests)}


def _by_digests(db: Connection, query: Executable, task_id: str, digests: Iterable[str]) -> list[Any]:
    remaining = iter(digests)
    rows: list[Any] = []
    while some := list(islice(remaining, _DIGESTS_PER_QUERY)):
        rows += db.execute(query, {"task_id": task_id, "digests": some}).all()
    return rows
