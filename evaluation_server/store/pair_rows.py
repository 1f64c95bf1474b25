"""Pairs as rows, and back."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import accumulate, starmap
from typing import Any, overload

from msgspec import json
from msgspec.structs import force_setattr, replace
from sqlalchemy import ColumnElement, Connection, LargeBinary, Text, bindparam, cast, func, select

from evaluation_server.domain.pair import ChunkKeys, Context, PairResult
from evaluation_server.store.context_texts import ContextTexts
from evaluation_server.store.database import Database, insert_rows
from evaluation_server.store.schema import pairs, tasks

# As a Chinese one takes.
BYTES_PER_CHARACTER = 3

_Keys = list[tuple[str, tuple[str, ...]]]

decode_pair = json.Decoder(PairResult).decode
_decode_keys = json.Decoder(_Keys).decode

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


class _Packed(Sequence[PairResult]):
    """Decodes a pair when it is taken. Using it while it is in the processor's cache halves the time."""

    def __init__(self, rows: Sequence[tuple[bytes, ChunkKeys]], texts: Mapping[str, str]) -> None:
        self._rows, self._texts = rows, texts

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[PairResult]:
        return starmap(self._decoded, self._rows)

    @overload
    def __getitem__(self, at: int) -> PairResult: ...

    @overload
    def __getitem__(self, at: slice) -> list[PairResult]: ...

    def __getitem__(self, at: int | slice) -> PairResult | list[PairResult]:
        if isinstance(at, slice):
            return list(starmap(self._decoded, self._rows[at]))
        return self._decoded(*self._rows[at])

    def _decoded(self, body: bytes, keys: ChunkKeys) -> PairResult:
        pair = decode_pair(body)
        if keys and pair.output:
            contexts = tuple([Context(self._texts[digest], ids) for digest, ids in keys])
            force_setattr(pair.output, "contexts", contexts)
        return pair


def first_pairs(
    db: Connection,
    task_id: str,
    condition: ColumnElement[bool],
    size: int,
    room: int,
    texts: ContextTexts | None,
) -> Sequence[PairResult]:
    """At most `size` pairs that fit into `room` bytes, of which the first always does.

    They have their contexts if `texts` is given.
    """
    chosen, length = (pairs.c.task_id == task_id) & condition, func.length(pairs.c.body)
    weight = (length + pairs.c.context_bytes if texts else length).label("weight")
    leading = select(pairs.c.position, weight).where(chosen).order_by(pairs.c.position).limit(size).subquery()
    if not (weights := _by_position(db, [leading.c.position, cast(leading.c.weight, Text)])):
        return []
    fitting = bisect_right(list(accumulate([int(weight) for _, weight in weights])), room)
    chosen &= pairs.c.position.between(weights[0][0], weights[max(fitting, 1) - 1][0])
    if not texts:
        stored = _by_position(db, [pairs.c.position, pairs.c.body], chosen)
        return _Packed([(body, ()) for _, body in stored], {})
    stored = _by_position(db, [pairs.c.position, pairs.c.body, pairs.c.contexts], chosen)
    rows = [(body, _decode_keys(keys)) for _, body, keys in stored]
    return _Packed(rows, texts.read(db, task_id, {digest for _, keys in rows for digest, _ in keys}))


def context_keys(db: Connection, condition: ColumnElement[bool]) -> dict[int, _Keys]:
    """By position, the digest and the passage ids of each context."""
    rows = _by_position(db, [pairs.c.position, pairs.c.contexts], condition)
    return {position: _decode_keys(keys) for position, keys in rows}


def _by_position(db: Connection, columns: list[Any], *conditions: ColumnElement[bool]) -> list[Any]:
    """Rows of a position and some JSON values, in order.

    They are fetched as one row of lines, since each row that is fetched waits for the interpreter.
    """
    lines = (func.aggregate_strings(one, "\n") for one in (cast(columns[0], Text), *columns[1:]))
    joined = db.execute(select(*(cast(one, LargeBinary) for one in lines)).where(*conditions)).one()
    positions, *values = (BytesIO(one).readlines() for one in joined)
    return sorted(zip(map(int, positions), *values, strict=True))
