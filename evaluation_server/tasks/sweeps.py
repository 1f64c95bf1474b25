"""Sweeps. One is nothing but its tasks, which the store finds by request ids made of the sweep's id."""

import math
import secrets
from collections.abc import Sequence
from itertools import product
from typing import Any

from msgspec.structs import replace

from evaluation_server.analysis.ranking import rank
from evaluation_server.domain.backend import Params, parse_param
from evaluation_server.domain.comparison import MOST_CANDIDATES
from evaluation_server.domain.errors import InvalidInput, NotFound, Reason
from evaluation_server.domain.sweep import REQUEST_FIELDS, Sweep, SweepRequest, Variation
from evaluation_server.domain.task import Request, Status, SweepPlace, Task
from evaluation_server.metrics.registry import canonical
from evaluation_server.run.steps import Steps
from evaluation_server.support.text import clip, excerpt
from evaluation_server.tasks.comparing import Analyst, Compared
from evaluation_server.tasks.intake import check_label
from evaluation_server.tasks.manage import Control
from evaluation_server.tasks.submit import Admission, digest_of

Setting = dict[str, Any]

_LONGEST_NAME = 200


class Sweeps:
    """Starts, reads and cancels sweeps."""

    def __init__(self, steps: Steps, admission: Admission, control: Control, analyst: Analyst) -> None:
        self._tasks, self._metrics = steps.store.tasks, steps.scoring.metrics
        self._admission, self._control, self._analyst = admission, control, analyst

    async def start(self, tenant: str, request: SweepRequest) -> str:
        """Returns the sweep's id, which is the same for a repeated request id."""
        check_label("request_id", request.request_id)
        sweep_id = f"sw-{digest_of(tenant, request.request_id or secrets.token_hex())[:12]}"
        grid, scored = grid_of(request.vary), self._metrics.resolve(request.base.metrics)
        rank_by = canonical(request.rank_by, scored) if request.rank_by else ()
        if not set(rank_by) <= set(scored):
            raise InvalidInput(
                f"{request.rank_by} cannot rank the sweep, since it is not among the metrics to score: "
                f"{', '.join(scored)}. Add it to them."
            )
        requests = [
            (
                _request(request.base, setting, sweep_id, at),
                SweepPlace(
                    sweep_id, len(grid), {name: str(value) for name, value in setting.items()}, rank_by
                ),
            )
            for at, setting in enumerate(grid)
        ]
        await self._admission.start_sweep(
            tenant, requests, digest_of(replace(request, base=replace(request.base, commit="")))
        )
        return sweep_id

    async def read(self, tenant: str, sweep_id: str, ranked: bool = True) -> tuple[Sweep, list[Compared]]:
        """Once all its tasks have ended, it has its ranking, and each task is compared with the first."""
        tasks = await self._tasks_of(tenant, sweep_id)
        evaluations = await self._control.describe(tasks)
        sweep = Sweep(
            id=sweep_id,
            status=_status({task.status for task in tasks}),
            interrupted=any(one.task.interrupted for one in evaluations),
            task_ids=tuple(task.id for task in sorted(tasks, key=lambda task: task.created_at)),
        )
        if not ranked or not all(task.ended for task in tasks):
            return sweep, []
        places = [task.spec.sweep for task in tasks if task.spec.sweep]
        ranked_by, ranking = rank([place.setting for place in places], evaluations, places[0].rank_by)
        scored = [one for one in evaluations if one.scored]
        can_compare = len(scored) > 1 and sweep.status is not Status.CANCELLED
        compared = await self._analyst.compare(scored, ()) if can_compare else []
        return replace(sweep, ranked_by=ranked_by, ranking=ranking), compared

    async def cancel(self, tenant: str, sweep_id: str) -> None:
        """The last task first, so that none starts when the one before it stops."""
        tasks = await self._tasks_of(tenant, sweep_id)
        for task in sorted(tasks, key=lambda task: task.created_at, reverse=True):
            await self._control.cancel(task)

    async def _tasks_of(self, tenant: str, sweep_id: str) -> list[Task]:
        """In the order of the grid, without any that were deleted."""
        check_label("sweep_id", sweep_id)
        tasks, size = [], MOST_CANDIDATES + 1
        for at in range(size):
            task = await self._tasks.by_request_id(tenant, f"{sweep_id}/{at}") if at < size else None
            if task and task.spec.sweep:
                tasks.append(task)
                size = task.spec.sweep.size
        if not tasks:
            raise NotFound(f"There is no sweep {sweep_id!r}.", Reason.SWEEP_NOT_FOUND)
        return tasks


def grid_of(variations: Sequence[Variation]) -> list[Setting]:
    """Every combination. The first has the first value of each name."""
    axes: dict[str, list[Any]] = {}
    for variation in variations:
        name = variation.name.strip().replace("-", "_").removesuffix("_id")
        if name not in (known := (*REQUEST_FIELDS, *Params.__struct_fields__)):
            raise InvalidInput(f"{name!r} cannot vary. These can: {', '.join(known)}.")
        values = [
            value if name in REQUEST_FIELDS else parse_param(name, value)[1] for value in variation.values
        ]
        axes[name] = list(dict.fromkeys([*axes.get(name, ()), *values]))
    size = math.prod(map(len, axes.values()))
    if not 2 <= size <= MOST_CANDIDATES + 1:
        raise InvalidInput(
            f"A sweep takes from 2 to {MOST_CANDIDATES + 1} settings, and this grid has {size:,}. "
            "List the values to try, such as 3 and 10 for top_k."
        )
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _request(base: Request, setting: Setting, sweep_id: str, number: int) -> Request:
    fields = {REQUEST_FIELDS[name]: value for name, value in setting.items() if name in REQUEST_FIELDS}
    params = {name: value for name, value in setting.items() if name not in REQUEST_FIELDS}
    label = " ".join(f"{name}={excerpt(str(value), 40)}" for name, value in setting.items())
    return replace(
        base,
        **fields,
        params=replace(base.params, **params),
        name=clip(f"{base.name} {label}".strip(), _LONGEST_NAME),
        request_id=f"{sweep_id}/{number}",
        ingestion_group=sweep_id,
    )


def _status(statuses: set[Status]) -> Status:
    if len(statuses) == 1:
        return statuses.pop()
    if statuses & {Status.PENDING, Status.RUNNING}:
        return Status.RUNNING
    return Status.CANCELLED if Status.CANCELLED in statuses else Status.PARTIAL
