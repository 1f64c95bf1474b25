"""What it takes to carry out tasks: the store, the backends and the scoring."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from evaluation_server.app.storage import configured_store, data_folder, folder_id
from evaluation_server.config.settings import Settings
from evaluation_server.matching.dictionary import UserDictionary
from evaluation_server.metrics.judge.judge import Judge
from evaluation_server.run.knowledge import TemporaryKnowledge
from evaluation_server.run.scoring import Scoring
from evaluation_server.run.stats import Stats
from evaluation_server.run.steps import Steps
from evaluation_server.systems.backends import ConfiguredBackends
from evaluation_server.systems.hosted import Host


def host_of(settings: Settings, folder: Path) -> Host:
    dictionary = UserDictionary.load(settings.user_dictionary) if settings.user_dictionary else None
    return Host(settings, folder, partial(folder_id, folder), dictionary)


@asynccontextmanager
async def open_steps(settings: Settings) -> AsyncIterator[tuple[Steps, ConfiguredBackends]]:
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(data_folder(settings))
        host = host_of(settings, folder)
        store = await stack.enter_async_context(configured_store(settings, folder))
        backends = ConfiguredBackends(host)
        stack.push_async_callback(backends.close)
        judge = Judge(settings, store.verdicts)
        stack.push_async_callback(judge.models.close)
        scoring, stats = Scoring(host.dictionary, judge), Stats()
        stack.callback(scoring.close)
        knowledge = TemporaryKnowledge(store, backends, stats)
        yield (
            Steps(
                store=store,
                backends=backends,
                scoring=scoring,
                limits=settings.limits,
                stats=stats,
                knowledge=knowledge,
            ),
            backends,
        )
