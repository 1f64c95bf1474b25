"""Connects the writing of test sets to the judge's model and the store's cache."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from evaluation_server.app.steps import open_steps
from evaluation_server.authoring.generation import Author, Generated
from evaluation_server.config.settings import Settings
from evaluation_server.domain.task import DEFAULT_TENANT


@asynccontextmanager
async def open_author(settings: Settings, on_progress: Callable[[Generated], None]) -> AsyncIterator[Author]:
    async with open_steps(settings) as (steps, _):
        steps.scoring.judge.models.require("chat", "Generating a dataset")
        yield Author(steps.scoring.judge.session(DEFAULT_TENANT, has_worked=False), on_progress)
