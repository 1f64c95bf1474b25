"""Opens one backend, and runs the check of its contracts."""

import asyncio
import signal
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from evaluation_server.app.steps import host_of
from evaluation_server.app.storage import data_folder
from evaluation_server.config.settings import Settings
from evaluation_server.domain.task import DEFAULT_TENANT
from evaluation_server.systems.backends import ConfiguredBackends
from evaluation_server.systems.check import REPLIES, Checker, CheckResult
from evaluation_server.systems.grpc.backend import StubBackend
from evaluation_server.systems.http.section import HttpBackend

if TYPE_CHECKING:
    from evaluation_server.systems.http.receiving import Received

# Someone is waiting to hear what is wrong.
_ATTEMPTS = 3


async def check_backend(
    settings: Settings,
    name: str,
    knowledge_base_id: str,
    question: str,
    chat_model_id: str,
    report: Callable[[CheckResult], None],
) -> None:
    _cancel_on_signals()
    with data_folder(settings) as folder:
        backends = ConfiguredBackends(host_of(settings, folder))
        try:
            name = name or backends.default
            config = backends.configs.get(name)
            if isinstance(config, HttpBackend):
                replies: list[Received] = []
                backends.configs[name] = config.watched(replies.append)
                report = partial(_with_survey, report, name, config, replies)
            tenant = config.tenants[0] if config and config.tenants else DEFAULT_TENANT
            opened = await backends.get(tenant, name)
            policy = backends.configs[name].model_copy(update={"attempts": _ATTEMPTS})
            checker = Checker(
                StubBackend(opened.stubs, policy, opened.location), tenant, report, chat_model_id
            )
            await checker.run(knowledge_base_id, question)
        finally:
            await backends.close()


def _with_survey(
    report: Callable[[CheckResult], None],
    name: str,
    config: HttpBackend,
    replies: "list[Received]",
    result: CheckResult,
) -> None:
    from evaluation_server.systems.http.survey import as_section, survey

    if result.check == REPLIES:
        failure = result.detail if result.outcome == "failed" else ""
        found, settings = survey(config, replies[-1] if replies else None, failure)
        result = replace(result, found=tuple(found), settings=as_section(name, config, settings))
    report(result)


def _cancel_on_signals() -> None:
    """As asyncio does for Ctrl-C, so that the clean-up runs."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if task and signal.getsignal(number) is not signal.SIG_IGN:
            loop.add_signal_handler(number, task.cancel)
