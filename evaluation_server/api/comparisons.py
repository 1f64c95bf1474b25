"""Fits comparisons into a response."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import msgpack
from msgspec.structs import replace

from evaluation_server.domain.comparison import Case, Comparison, Regression, Slice, Verdict
from evaluation_server.domain.errors import LimitExceeded
from evaluation_server.support.messages import to_message
from evaluation_server.tasks.comparing import Analyst, Compared
from ragmeter.v1 import comparison_pb2

if TYPE_CHECKING:
    from evaluation_server.analysis.pairing import Loss

_RESPONSE_BYTES = 3 * 2**20
_DETAILED_REGRESSIONS = 500
# More than the tags and lengths that surround a list's entry.
_FRAMING_BYTES = 12
_BARE_BYTES = 48


async def fitted(analyst: Analyst, compared: Sequence[Compared], offset: int, limit: int) -> list[Comparison]:
    """The comparisons with as many of their regressions from `offset` on as fit. A limit of 0 is none."""
    chosen, room = slice(offset, offset + limit if limit else None), _RESPONSE_BYTES // max(len(compared), 1)
    return [await _fit(analyst, found, found.losses[chosen], room) for found in compared]


async def _fit(analyst: Analyst, found: Compared, losses: Sequence["Loss"], room: int) -> Comparison:
    comparison = await asyncio.to_thread(_with_fitting_slices, found.comparison, room * 3 // 4)
    room -= await asyncio.to_thread(_size, comparison)
    if room < 2**12:
        raise LimitExceeded(
            "The comparison is too large to send. Compare fewer candidates or metrics at once."
        )
    # Ids come before texts, since each further response means comparing the tasks again.
    spare = max(room - len(losses) * _BARE_BYTES, room // 16)
    cases = await analyst.cases(found, losses[: min(_DETAILED_REGRESSIONS, spare // 2**11)])
    return replace(comparison, regressions=await asyncio.to_thread(_fitting_regressions, losses, cases, room))


def _size(comparison: Comparison) -> int:
    return to_message(comparison_pb2.Comparison, comparison).ByteSize()


def _with_fitting_slices(comparison: Comparison, room: int) -> Comparison:
    """Slices that got worse are the last to go."""

    def is_harmless(one: Slice) -> tuple[bool, bool]:
        return all(
            metric.verdict is not Verdict.WORSE for metric in one.metrics.values()
        ), not one.against_total

    room -= _size(replace(comparison, slices=[]))
    fitting = set()
    for one in sorted(comparison.slices, key=is_harmless):
        room -= to_message(comparison_pb2.Slice, one).ByteSize() + _FRAMING_BYTES
        if room >= 0:
            fitting.add(one.name)
    kept = [one for one in comparison.slices if one.name in fitting]
    return replace(comparison, slices=kept, slices_omitted=len(comparison.slices) - len(kept))


def _fitting_regressions(
    losses: Sequence["Loss"], cases: Sequence[tuple[Case, Case]], room: int
) -> list[Regression]:
    """Texts take at most half of the room."""
    regressions, room_for_texts = [], room // 2
    for at, loss in enumerate(losses):
        room -= len(loss.id.encode()) + len(loss.stage) + _FRAMING_BYTES
        sides: Sequence[Case] = ()
        # With its field names, msgpack is always longer than protobuf.
        if (
            at < len(cases)
            and (room_for_texts := room_for_texts - (size := len(msgpack.encode(cases[at])))) >= 0
        ):
            sides, room = cases[at], room - size
        if room < 0:
            break
        regressions.append(Regression(loss.id, loss.stage, *sides))
    return regressions
