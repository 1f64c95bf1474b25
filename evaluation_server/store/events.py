"""The events of a task's pairs.

A pair's event has all running means, which take longer to work out and to store than the pair itself. So
pairs that are committed together form a chain: the first row holds its event and the totals at that point,
and the events of the others are worked out when a watcher asks.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct, json
from msgspec.structs import asdict, replace
from sqlalchemy import Connection, bindparam, func, select, update

from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.task import Event, EventKind, Task
from evaluation_server.domain.totals import Totals
from evaluation_server.store.database import first_page
from evaluation_server.store.pair_rows import PairRows, decode_pair
from evaluation_server.store.schema import pairs, state_events

# A new chain starts at each multiple of this sequence.
_CHAIN = 32
_EVENTS = 200


class _Start(Struct):
    totals: Totals


_decode_event, _decode_start = json.Decoder(Event).decode, json.Decoder(_Start).decode

_IN_SPAN = (pairs.c.task_id == bindparam("task")) & pairs.c.sequence.between(
    bindparam("first"), bindparam("last")
)
_ROWS = select(pairs.c.sequence, pairs.c.event, pairs.c.body).where(_IN_SPAN).order_by(pairs.c.sequence)
_LAST_START = select(func.max(pairs.c.sequence)).where(_IN_SPAN, pairs.c.event.is_not(None))
_CHAINED = select(func.count()).where(_IN_SPAN, pairs.c.event.is_(None))
_SET_EVENT = update(pairs).where(pairs.c.task_id == bindparam("task"), pairs.c.sequence == bindparam("at"))


def add_results(task: Task, results: Sequence[PairResult], rows: PairRows) -> None:
    """Gives the pairs their sequences and their rows, and adds them to the task's totals."""
    start = 0
    while start < len(results):
        task.sequence += 1
        first, *rest = results[start : start + _CHAIN - task.sequence % _CHAIN]
        task.totals.add([first])
        event = task.event(EventKind.PAIR)
        rows.add(
            first, task.sequence, json.encode(asdict(event) | {"totals": task.totals} if rest else event)
        )
        if rest:
            task.totals.add(rest)
        for pair in rest:
            task.sequence += 1
            rows.add(pair, task.sequence)
        start += 1 + len(rest)


def read_events(db: Connection, task_id: str, after: int, through: int) -> list[Event]:
    """The first events in that span of sequences, of pairs and of states."""
    first = db.scalar(_LAST_START, _block(task_id, (after + 1) // _CHAIN) | {"last": after + 1}) or after + 1
    query = _ROWS.limit(_CHAIN + _EVENTS).params(task=task_id, first=first, last=through)
    rows = first_page(db, query, lambda row: len(row.body) * (row.sequence > after))
    events = [event for event in _replayed(rows) if event.sequence > after]
    if events:
        through = events[-1].sequence
    states = select(state_events.c.body).where(
        state_events.c.task_id == task_id, state_events.c.sequence.between(after + 1, through)
    )
    events += map(_decode_event, db.scalars(states))
    return sorted(events, key=lambda event: event.sequence)


def unchain(db: Connection, task_id: str, sequences: Iterable[int]) -> int:
    """Gives the rows around these their own events, so that they may change. Returns the bytes added."""
    added = 0
    for block in (_block(task_id, number) for number in {sequence // _CHAIN for sequence in sequences}):
        if db.scalar(_CHAINED, block):
            rows = db.execute(_ROWS, block).all()
            own = {event.sequence: json.encode(replace(event, pair=None)) for event in _replayed(rows)}
            db.execute(_SET_EVENT, [{"task": task_id, "at": at, "event": one} for at, one in own.items()])
            added += sum(len(own[row.sequence]) - len(row.event or b"") for row in rows)
    return added


def _block(task_id: str, number: int) -> dict[str, Any]:
    return {"task": task_id, "first": number * _CHAIN, "last": (number + 1) * _CHAIN - 1}


def _replayed(rows: Iterable[Any]) -> Iterator[Event]:
    for sequence, stored, body in rows:
        pair = decode_pair(body)
        if stored:
            event, start, totals = _decode_event(stored), stored, None
            yield replace(event, pair=pair)
            continue
        totals = totals or _decode_start(start).totals
        totals.add([pair])
        progress = replace(event.progress, finished=totals.finished, failed=totals.failed)
        yield Event(sequence, EventKind.PAIR, progress, totals.means(), totals.scored(), pair)
