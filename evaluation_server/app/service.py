"""The service: the scheduler and the API, around the steps of a task."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import grpc

from evaluation_server.api.auth import AuthInterceptor
from evaluation_server.api.datasets import DatasetServicer
from evaluation_server.api.evaluations import EvaluationServicer
from evaluation_server.api.review import ReviewServicer
from evaluation_server.app.runners import new_runner
from evaluation_server.app.steps import open_steps
from evaluation_server.config.settings import Settings
from evaluation_server.run.steps import Steps
from evaluation_server.support.listening import new_server
from evaluation_server.systems.backends import ConfiguredBackends
from evaluation_server.tasks.cleanup import Janitor
from evaluation_server.tasks.datasets import Library
from evaluation_server.tasks.manage import Control
from evaluation_server.tasks.planning import Planner
from evaluation_server.tasks.schedule import Scheduler
from evaluation_server.tasks.submit import Admission
from ragmeter.v1.dataset_pb2_grpc import add_DatasetServiceServicer_to_server
from ragmeter.v1.evaluation_pb2_grpc import add_EvaluationServiceServicer_to_server
from ragmeter.v1.review_pb2_grpc import add_ReviewServiceServicer_to_server

SERVICES = ("ragmeter.v1.EvaluationService", "ragmeter.v1.DatasetService", "ragmeter.v1.ReviewService")

_CLEAN_UP_SECONDS = 10.0


@dataclass(frozen=True)
class Service:
    """Nothing happens until `running` is entered, so the server can be given its address first."""

    steps: Steps
    backends: ConfiguredBackends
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
        add_DatasetServiceServicer_to_server(DatasetServicer(control, steps.limits), server)
        add_ReviewServiceServicer_to_server(ReviewServicer(steps, admission, control), server)
        yield Service(
            steps=steps,
            backends=backends,
            scheduler=scheduler,
            control=control,
            server=server,
            private=private,
        )


def new_planner(steps: Steps) -> Planner:
    library = Library(steps.store.datasets, steps.limits, steps.backends)
    return Planner(steps.backends, library, steps.scoring, steps.limits)
