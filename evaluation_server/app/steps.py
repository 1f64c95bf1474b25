"""What it takes to carry out tasks: the store, the backends and the scoring."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from evaluation_server.app.backends import BackendRegistry
from evaluation_server.app.storage import configured_store, data_folder
from evaluation_server.config.settings import Settings
from evaluation_server.engine.knowledge import TemporaryKnowledge
from evaluation_server.engine.scoring import Scoring
from evaluation_server.engine.stats import Stats
from evaluation_server.engine.steps import Steps
from evaluation_server.judge.service import ModelJudge
from evaluation_server.metrics.dictionary import UserDictionary


def user_dictionary(settings: Settings) -> UserDictionary | None:
    return UserDictionary.load(settings.user_dictionary) if settings.user_dictionary else None


@asynccontextmanager
async def open_steps(settings: Settings) -> AsyncIterator[tuple[Steps, BackendRegistry]]:
    dictionary = user_dictionary(settings)
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(data_folder(settings))
        store = await stack.enter_async_context(configured_store(settings, folder))
        backends = BackendRegistry(settings, folder, dictionary)
        stack.push_async_callback(backends.close)
        judge = ModelJudge(settings, store.verdicts)
        stack.push_async_callback(judge.close)
        scoring, stats = Scoring(dictionary, judge), Stats()
        stack.callback(scoring.close)
        knowledge = TemporaryKnowledge(store, backends, stats)
        yield Steps(store, backends, knowledge, scoring, settings.limits, stats), backends
