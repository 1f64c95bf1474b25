"""The service: the scheduler and the API, around the steps of a task."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import grpc
from msgspec.structs import replace

from evaluation_server.api.auth import AuthInterceptor
from evaluation_server.api.datasets import DatasetServicer
from evaluation_server.api.evaluations import EvaluationServicer
from evaluation_server.app.backends import BackendRegistry
from evaluation_server.app.listening import new_server
from evaluation_server.app.runners import new_runner
from evaluation_server.app.steps import open_steps
from evaluation_server.config.settings import Settings
from evaluation_server.domain.dataset import SAMPLE_DATASET_ID, DatasetInfo
from evaluation_server.engine.admission import Admission
from evaluation_server.engine.control import Control
from evaluation_server.engine.janitor import Janitor
from evaluation_server.engine.library import Library, UploadPart
from evaluation_server.engine.planning import Planner
from evaluation_server.engine.scheduler import Scheduler
from evaluation_server.engine.steps import Steps
from ragmeter.v1.dataset_pb2_grpc import add_DatasetServiceServicer_to_server
from ragmeter.v1.evaluation_pb2_grpc import add_EvaluationServiceServicer_to_server

SERVICES = ("ragmeter.v1.EvaluationService", "ragmeter.v1.DatasetService")

_CLEAN_UP_SECONDS = 10.0


@dataclass(frozen=True)
class Service:
    """Nothing happens until `running` is entered, so the server can be given its address first."""

    steps: Steps
    backends: BackendRegistry
    scheduler: Scheduler
    control: Control
    server: grpc.aio.Server
    private: bool

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        janitor = Janitor(self.steps)

        async def tidy() -> None:
            # A command that only reads must not contact a backend.
            if self.private:
                await self.scheduler.has_run_a_task.wait()
            await janitor.run()

        scheduling, tidying = asyncio.create_task(self.scheduler.run()), asyncio.create_task(tidy())
        await self.server.start()
        try:
            yield
        finally:
            tidying.cancel()
            await self.scheduler.drain()
            await scheduling
            await janitor.finish_round(_CLEAN_UP_SECONDS)
            await self.server.stop(None if self.private else 0.5)
            if not self.private:
                # gRPC reports a call that it cut off as a crash if the loop closes before it has unwound.
                await asyncio.sleep(0.05)


@asynccontextmanager
async def open_service(settings: Settings, private: bool) -> AsyncIterator[Service]:
    async with open_steps(settings) as (steps, backends):
        scheduler = Scheduler(steps, await new_runner(settings, steps, private))
        planner = new_planner(steps)
        admission = Admission(steps.store, planner, scheduler)
        control = Control(steps, planner, scheduler, admission)
        server = new_server(settings.limits.message_bytes, [AuthInterceptor(steps.store.keys, private)])
        add_EvaluationServiceServicer_to_server(EvaluationServicer(steps, admission, control), server)
        add_DatasetServiceServicer_to_server(DatasetServicer(planner.library), server)
        yield Service(steps, backends, scheduler, control, server, private)


def new_planner(steps: Steps) -> Planner:
    library = Library(steps.store.datasets, steps.limits, _read_sample)
    return Planner(steps.backends, library, steps.scoring, steps.limits)


def _read_sample() -> tuple[DatasetInfo, UploadPart]:
    from evaluation_server.datasets import read_sample

    sample = read_sample()
    info = replace(sample.info, name=SAMPLE_DATASET_ID)
    return info, UploadPart(info.name, info.model_labelled, list(sample.passages()), list(sample.questions()))
