"""Reads tasks for a comparison or a diagnosis, and fits what is found into a response."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from msgspec import msgpack
from msgspec.structs import replace

from evaluation_server.api.auth import tenant
from evaluation_server.compare.comparability import shared_metrics
from evaluation_server.compare.diagnosis import Diagnoser, case_of
from evaluation_server.compare.leads import lead_metrics
from evaluation_server.domain.comparison import (
    MOST_CANDIDATES,
    Case,
    Comparison,
    Diagnosis,
    Outcome,
    Regression,
    Slice,
)
from evaluation_server.domain.errors import Conflict, InvalidInput, LimitExceeded
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.store import Pairs
from evaluation_server.engine.control import Control
from evaluation_server.engine.pages import pair_pages
from evaluation_server.wire.values import to_message
from ragmeter.v1 import comparison_pb2
from ragmeter.v1 import evaluation_pb2 as rpc

if TYPE_CHECKING:
    from evaluation_server.compare.pairing import Loss


_RESPONSE_BYTES = 3 * 2**20
_DETAILED_REGRESSIONS = 500
_DEFAULT_WORST, _MOST_WORST = 10, 100
_NEARBY_POSITIONS = 50
# Each comparison holds two tasks in memory.
_AT_ONCE = 2
# More than the tags and lengths that surround a list's entry.
_FRAMING_BYTES = 12
_BARE_BYTES = 48


class _Reader(Protocol):
    def add(self, pairs: Sequence[PairResult]) -> None: ...


class Analyst:
    def __init__(self, pairs: Pairs, control: Control) -> None:
        self._pairs = pairs
        self._control = control
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def diagnose(self, request: rpc.DiagnoseEvaluationRequest) -> Diagnosis:
        _check_not_negative(request, "worst_limit")
        [evaluation] = await self._evaluations([request.task_id])
        limit = min(request.worst_limit or _DEFAULT_WORST, _MOST_WORST)
        diagnoser = Diagnoser(lead_metrics(evaluation, evaluation.scored), limit)
        await self._read(evaluation, diagnoser)
        return diagnoser.diagnosis()

    async def compare(self, request: rpc.CompareEvaluationsRequest) -> rpc.CompareEvaluationsResponse:
        _check_not_negative(request, "regression_limit", "regression_offset")
        if not 1 <= len(request.candidate_task_ids) <= MOST_CANDIDATES:
            raise InvalidInput(f"Give a baseline and from 1 to {MOST_CANDIDATES} candidates to compare.")
        evaluations = await self._evaluations([request.baseline_task_id, *request.candidate_task_ids])
        async with self._turns:
            found = await self._study(evaluations[0], evaluations[1:], request.metrics)
            start, room = request.regression_offset, _RESPONSE_BYTES // len(found)
            stop = start + request.regression_limit if request.regression_limit else None
            fitted = [await self._fit(comparison, losses[start:stop], room) for comparison, losses in found]
        await self._check_unchanged(evaluations)
        return await asyncio.to_thread(to_message, rpc.CompareEvaluationsResponse, {"comparisons": fitted})

    async def _evaluations(self, task_ids: Iterable[str]) -> list[Evaluation]:
        return await self._control.describe([await self._control.get(tenant(), one) for one in task_ids])

    async def _check_unchanged(self, evaluations: Sequence[Evaluation]) -> None:
        for seen in evaluations:
            if (await self._control.get(tenant(), seen.task.id)).sequence != seen.task.sequence:
                raise _changed(seen.task.id)

    async def _read(self, evaluation: Evaluation, reader: _Reader) -> None:
        async for page in pair_pages(self._pairs, evaluation.task.id):
            await asyncio.to_thread(reader.add, page)

    async def _study(
        self, baseline: Evaluation, candidates: Sequence[Evaluation], picked: Sequence[str]
    ) -> list[tuple[Comparison, list["Loss"]]]:
        from evaluation_server.compare.comparison import conclude, study
        from evaluation_server.compare.sheet import Sheet

        names = [shared_metrics(baseline, candidate, picked) for candidate in candidates]
        fingerprints = any(one.signature.dataset != baseline.signature.dataset for one in candidates)
        before, studies = Sheet(baseline, fingerprints, languages=True), []
        await self._read(baseline, before)
        for candidate, shared in zip(candidates, names, strict=True):
            await self._read(candidate, after := Sheet(candidate, fingerprints, languages=False))
            studies.append(await asyncio.to_thread(study, before, after, shared))
        comparisons = await asyncio.to_thread(conclude, studies)
        return [(comparison, one.losses) for comparison, one in zip(comparisons, studies, strict=True)]

    async def _fit(self, comparison: Comparison, losses: Sequence["Loss"], room: int) -> Comparison:
        comparison = await asyncio.to_thread(_with_fitting_slices, comparison, room * 3 // 4)
        room -= await asyncio.to_thread(_size, comparison)
        if room < 2**12:
            raise LimitExceeded(
                "The comparison is too large to send. Compare fewer candidates or metrics at once."
            )
        # Ids come before texts, since each further response means comparing the tasks again.
        spare = max(room - len(losses) * _BARE_BYTES, room // 16)
        detailed, leads = losses[: min(_DETAILED_REGRESSIONS, spare // 2**11)], comparison.lead_metrics
        before = await self._cases(comparison.baseline.task_id, [one.positions[0] for one in detailed], leads)
        after = await self._cases(comparison.candidate.task_id, [one.positions[1] for one in detailed], leads)
        regressions = await asyncio.to_thread(
            _fitting_regressions, losses, list(zip(before, after, strict=True)), room
        )
        return replace(comparison, regressions=regressions)

    async def _cases(self, task_id: str, positions: Sequence[int], leads: Sequence[str]) -> list[Case]:
        wanted, cases = set(positions), dict[int, Case]()
        for position in sorted(wanted):
            if position in cases:
                continue
            span = 1 + max(step for step in range(_NEARBY_POSITIONS) if position + step in wanted)
            page = await self._pairs.page(task_id, position, span, False)
            cases.update({pair.position: case_of(pair, leads) for pair in page if pair.position in wanted})
            if position not in cases:
                raise _changed(task_id)
        return [cases[position] for position in positions]


def _changed(task_id: str) -> Conflict:
    return Conflict(f"Task {task_id} changed while it was being compared. Compare it once it has ended.")


def _check_not_negative(request: object, *fields: str) -> None:
    for field in fields:
        if getattr(request, field) < 0:
            raise InvalidInput(f"{field} is negative. Give a positive number, or leave it out.")


def _size(comparison: Comparison) -> int:
    return to_message(comparison_pb2.Comparison, comparison).ByteSize()


def _with_fitting_slices(comparison: Comparison, room: int) -> Comparison:
    """Slices that got worse are the last to go."""

    def is_harmless(one: Slice) -> tuple[bool, bool]:
        return all(
            metric.verdict is not Outcome.WORSE for metric in one.metrics.values()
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
