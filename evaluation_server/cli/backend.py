"""ragmeter backend check"""

import asyncio
import sys
from contextlib import redirect_stdout
from typing import Annotated

import msgspec
import typer

from evaluation_server.app.backend_check import check_backend
from evaluation_server.app.choices import with_backend
from evaluation_server.app.logs import configure_logs
from evaluation_server.cli import options
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.output import print_json, say
from evaluation_server.config.settings import load_settings
from evaluation_server.systems.check import QUESTION, CheckResult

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
    preset: options.Preset = None,
    chat_model: Annotated[str, options.option("The model to ask, if it takes one.", "ID")] = "",
    knowledge_base: Annotated[
        str, typer.Option(metavar="ID", help="Only ask this one; create nothing.", show_default=False)
    ] = "",
    question: Annotated[
        str, options.option("What to ask a system that is tested in place.", "TEXT")
    ] = QUESTION,
    as_json: options.Json = False,
) -> None:
    """Make the calls of an evaluation on three passages, say what is wrong, and clean up."""
    settings, name = with_backend(load_settings(server=""), target or backend, url, preset)
    findings: list[CheckResult] = []

    def report(finding: CheckResult) -> None:
        findings.append(finding)
        if not as_json:
            _show(finding)

    configure_logs("error")
    try:
        with redirect_stdout(sys.stderr):
            asyncio.run(check_backend(settings, name, knowledge_base, question, chat_model, report))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    passed = all(finding.outcome == "passed" for finding in findings)
    if as_json:
        print_json({"passed": passed, "checks": msgspec.to_builtins(findings)})
    if not passed:
        raise typer.Exit(DID_NOT_PASS)


def _show(finding: CheckResult) -> None:
    line = f"{finding.check}: {finding.detail}" if finding.detail else finding.check
    if finding.outcome == "passed":
        say(f"ok      {line}")
    else:
        say(f"FAILED  {line}", "red")
    for found in finding.found:
        say(f"        {found}")
    if finding.settings:
        say(f"\nTo read the rest, put this in ragmeter.toml:\n\n{finding.settings}")
