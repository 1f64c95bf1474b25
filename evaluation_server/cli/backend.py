"""ragmeter backend check"""

import asyncio
import signal
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Annotated

import msgspec
import typer

from evaluation_server.app.backends import BackendRegistry
from evaluation_server.app.logs import configure_logs
from evaluation_server.app.steps import user_dictionary
from evaluation_server.app.storage import data_folder
from evaluation_server.backends.check import QUESTION, Checker, Finding
from evaluation_server.backends.grpc_backend import StubBackend
from evaluation_server.cli import options
from evaluation_server.cli.connection import with_backend
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.output import print_json, say
from evaluation_server.config.settings import Settings, load_settings
from evaluation_server.domain.task import DEFAULT_TENANT

# Someone is waiting to hear what is wrong.
_ATTEMPTS = 3

app = typer.Typer(no_args_is_help=True)


@app.callback()
def _group() -> None:
    """Test a backend against the contracts."""


@app.command()
def check(
    target: Annotated[
        str | None,
        typer.Argument(metavar="[BACKEND]", help="A configured name, module:object, or a gRPC HOST:PORT."),
    ] = None,
    *,
    backend: Annotated[str | None, typer.Option(hidden=True)] = None,
    url: options.Url = None,
    knowledge_base: Annotated[
        str, typer.Option(metavar="ID", help="Only ask this one; create nothing.", show_default=False)
    ] = "",
    question: Annotated[str, typer.Option(help="What to ask a system that is tested in place.")] = QUESTION,
    as_json: options.Json = False,
) -> None:
    """Make the calls of an evaluation on three passages, say what is wrong, and clean up."""
    settings, name = with_backend(load_settings(server=""), target or backend, url)
    findings: list[Finding] = []

    def report(finding: Finding) -> None:
        findings.append(finding)
        if not as_json:
            _show(finding)

    configure_logs("error")
    try:
        with redirect_stdout(sys.stderr):
            asyncio.run(_check(settings, name, knowledge_base, question, report))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    passed = all(finding.outcome == "passed" for finding in findings)
    if as_json:
        print_json({"passed": passed, "checks": msgspec.to_builtins(findings)})
    if not passed:
        raise typer.Exit(DID_NOT_PASS)


async def _check(
    settings: Settings, name: str, knowledge_base_id: str, question: str, report: Callable[[Finding], None]
) -> None:
    _cancel_on_signals()
    with data_folder(settings) as folder:
        registry = BackendRegistry(settings, folder, user_dictionary(settings))
        try:
            name = name or registry.default
            config = registry.configs.get(name)
            tenant = config.tenants[0] if config and config.tenants else DEFAULT_TENANT
            opened = await registry.get(tenant, name)
            policy = registry.configs[name].model_copy(update={"attempts": _ATTEMPTS})
            checker = Checker(StubBackend(opened.stubs, policy, opened.location), tenant, report)
            await checker.run(knowledge_base_id, question)
        finally:
            await registry.close()


def _cancel_on_signals() -> None:
    """As asyncio does for Ctrl-C, so that the clean-up runs."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if task and signal.getsignal(number) is not signal.SIG_IGN:
            loop.add_signal_handler(number, task.cancel)


def _show(finding: Finding) -> None:
    line = f"{finding.check}: {finding.detail}" if finding.detail else finding.check
    if finding.outcome == "passed":
        say(f"ok      {line}")
    else:
        say(f"FAILED  {line}", "red")
