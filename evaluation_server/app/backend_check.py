"""Opens one backend, and runs the check of its contracts."""

import asyncio
import signal
from collections.abc import Callable

from evaluation_server.app.steps import host_of
from evaluation_server.app.storage import data_folder
from evaluation_server.config.settings import Settings
from evaluation_server.domain.task import DEFAULT_TENANT
from evaluation_server.systems.backends import ConfiguredBackends
from evaluation_server.systems.check import Checker, CheckResult
from evaluation_server.systems.grpc.backend import StubBackend

# Someone is waiting to hear what is wrong.
_ATTEMPTS = 3


async def check_backend(
    settings: Settings,
    name: str,
    knowledge_base_id: str,
    question: str,
    report: Callable[[CheckResult], None],
) -> None:
    _cancel_on_signals()
    with data_folder(settings) as folder:
        backends = ConfiguredBackends(host_of(settings, folder))
        try:
            name = name or backends.default
            config = backends.configs.get(name)
            tenant = config.tenants[0] if config and config.tenants else DEFAULT_TENANT
            opened = await backends.get(tenant, name)
            policy = backends.configs[name].model_copy(update={"attempts": _ATTEMPTS})
            checker = Checker(StubBackend(opened.stubs, policy, opened.location), tenant, report)
            await checker.run(knowledge_base_id, question)
        finally:
            await backends.close()


def _cancel_on_signals() -> None:
    """As asyncio does for Ctrl-C, so that the clean-up runs."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if task and signal.getsignal(number) is not signal.SIG_IGN:
            loop.add_signal_handler(number, task.cancel)
