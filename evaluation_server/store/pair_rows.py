"""Pairs as rows, and back."""

from bisect import bisect_right
from itertools import accumulate
from operator import attrgetter
from typing import Any

from msgspec import json
from msgspec.structs import force_setattr, replace
from sqlalchemy import ColumnElement, Connection, LargeBinary, Text, bindparam, cast, func, select

from evaluation_server.domain.pair import Context, PairResult
from evaluation_server.store.context_texts import ContextTexts
from evaluation_server.store.database import Database, insert_rows
from evaluation_server.store.schema import pairs, tasks

# As a Chinese one takes.
BYTES_PER_CHARACTER = 3

_Keys = list[tuple[str, tuple[str, ...]]]

decode_pair = json.Decoder(PairResult).decode
_decode_pairs = json.Decoder(list[PairResult]).decode
_decode_keys = json.Decoder(list[_Keys]).decode
_decode_numbers = json.Decoder(list[int]).decode

_COUNTED = ("body", "event", "contexts")
_REPLACED_BYTES = select(
    func.sum(sum(func.coalesce(func.length(pairs.c[name]), 0) for name in _COUNTED))
).where(pairs.c.task_id == bindparam("task_id"), pairs.c.position.in_(bindparam("positions", expanding=True)))


class PairRows:
    """Collects pairs, and writes them with their texts."""

    def __init__(self, task_id: str, texts: ContextTexts) -> None:
        self._task_id, self._texts = task_id, texts
        # One statement cannot write a row twice, so the last of a position counts.
        self._rows: dict[int, dict[str, Any]] = {}
        self._digests: dict[str, str] = {}

    def add(self, pair: PairResult, sequence: int | None = None, event: bytes | None = None) -> None:
        output, keys, characters = pair.output, [], 0
        if output and output.contexts:
            for context in output.contexts:
                text = context.text
                digest = self._digests.get(text) or self._digests.setdefault(text, self._texts.digest(text))
                keys.append((digest, context.passage_ids))
                characters += len(text)
            pair = replace(pair, output=replace(output, contexts=()))
        self._rows[pair.position] = {
            "task_id": self._task_id,
            "position": pair.position,
            "sequence": sequence,
            "failed": pair.failed,
            "latency_ms": output.latency_ms if output else None,
            "context_bytes": BYTES_PER_CHARACTER * characters,
            "body": json.encode(pair),
            "event": event,
            "contexts": json.encode(keys),
        }

    def write(self, db: Connection, database: Database) -> None:
        if not self._rows:
            return
        rows = list(self._rows.values())
        size = sum([len(row[name] or b"") for row in rows for name in _COUNTED])
        size -= db.scalar(_REPLACED_BYTES, {"task_id": self._task_id, "positions": list(self._rows)}) or 0
        insert_rows(db, pairs, rows, replace=True)
        size += self._texts.write(db, self._task_id, self._digests)
        database.note_growth(db, tasks.c.id, self._task_id, size)


def first_pairs(
    db: Connection,
    task_id: str,
    condition: ColumnElement[bool],
    size: int,
    room: int,
    texts: ContextTexts | None,
) -> list[PairResult]:
    """At most `size` pairs that fit into `room` bytes, of which the first always does.

    They have their contexts if `texts` is given.
    """
    chosen, length = (pairs.c.task_id == task_id) & condition, func.length(pairs.c.body)
    weight = (length + pairs.c.context_bytes if texts else length).label("weight")
    leading = select(pairs.c.position, weight).where(chosen).order_by(pairs.c.position).limit(size).subquery()
    numbers = _as_lists(db, [cast(column, Text) for column in leading.c])
    if not (weights := sorted(zip(*map(_decode_numbers, numbers), strict=True))):
        return []
    fitting = bisect_right(list(accumulate([weight for _, weight in weights])), room)
    chosen &= pairs.c.position.between(weights[0][0], weights[max(fitting, 1) - 1][0])
    bodies, *keys = _as_lists(db, [pairs.c.body, *([pairs.c.contexts] if texts else [])], chosen)
    found = _decode_pairs(bodies)
    if texts:
        _add_contexts(db, task_id, found, _decode_keys(keys[0]), texts)
    return sorted(found, key=attrgetter("position"))


def context_keys(db: Connection, condition: ColumnElement[bool]) -> dict[int, _Keys]:
    """By position, the digest and the passage ids of each context."""
    positions, keys = _as_lists(db, [cast(pairs.c.position, Text), pairs.c.contexts], condition)
    return dict(zip(_decode_numbers(positions), _decode_keys(keys), strict=True))


def _as_lists(db: Connection, columns: list[Any], *conditions: ColumnElement[bool]) -> list[bytes]:
    """Each column of JSON values as one JSON list. Rows would each wait for the interpreter."""
    joined = (cast(func.aggregate_strings(column, ","), LargeBinary) for column in columns)
    return [b"[%b]" % (values or b"") for values in db.execute(select(*joined).where(*conditions)).one()]


def _add_contexts(
    db: Connection, task_id: str, fresh: list[PairResult], keys: list[_Keys], texts: ContextTexts
) -> None:
    known = texts.read(db, task_id, {digest for some in keys for digest, _ in some})
    for pair, some in zip(fresh, keys, strict=True):
        if some and pair.output:
            force_setattr(pair.output, "contexts", tuple([Context(known[one], ids) for one, ids in some]))
