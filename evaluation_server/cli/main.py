"""The `ragmeter` entry point. A command's module is imported only when it is used."""

import atexit
import gc
import os
import pkgutil
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

# Where each command is, as a function or as a Typer with commands of its own.
COMMANDS = {
    "run": ("evaluating:run", "Evaluate a RAG system on a dataset."),
    "score": ("evaluating:score", "Score outputs that were recorded elsewhere."),
    "list": ("tasks:list_tasks", "List tasks, newest first."),
    "show": ("tasks:show", "Show a task's results."),
    "watch": ("tasks:watch", "Follow a task, pair by pair."),
    "cancel": ("tasks:cancel", "Stop a task and clean up."),
    "resume": ("evaluating:resume", "Continue a task with the pairs that have no good result."),
    "rescore": ("evaluating:rescore", "Score a task's outputs with other metrics."),
    "compare": ("deciding:compare", "Tell whether candidates beat a baseline, where, and why."),
    "report": ("deciding:report", "Write a self-contained HTML report."),
    "gate": ("deciding:gate", "Pass or fail a task against thresholds or a baseline."),
    "sweep": ("evaluating:sweep", "Evaluate a grid of models and parameters, and rank them."),
    "export": ("tasks:export", "Write a task's per-question results."),
    "delete": ("tasks:delete", "Delete a task and its results."),
    "dataset": ("dataset:app", "Check, store, convert, sample and generate datasets."),
    "backend": ("backend:app", "Test a backend against the contracts."),
    "judge": ("judge:app", "Measure a judge model against labels."),
    "health": ("serving:health", "Check that a server is up."),
    "worker": ("serving:worker", "Run a cluster's evaluations."),
    "ui": ("serving:ui", "Read, compare and correct results in the browser."),
    "serve": ("serving:serve", "Run the server."),
    "serve-backend": ("serving:serve_backend", "Run the built-in backend as its own process."),
    "keys": ("serving:keys", "Create, list and revoke API keys."),
}
# No call of theirs is in a hurry, and frequent switches between threads would cost them a tenth.
_IN_BULK = ("score", "rescore", "compare", "report", "gate", "export", "show")


# Typer shows a Python type, such as <bool>, wherever there is no word for a value.
setattr(TyperOption, "display_type_rich", lambda option, ctx: option.metavar)  # noqa: B010
setattr(TyperArgument, "display_type_rich", lambda argument, ctx: None)  # noqa: B010


class _LazyGroup(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = {name: TyperCommand(name, help=summary) for name, (_, summary) in COMMANDS.items()}

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            # A call passes between threads many times, and each time may wait this long behind a busy one.
            sys.setswitchinterval(0.02 if args[0] in _IN_BULK else 0.001)
            place, summary = COMMANDS[args[0]]
            command_app = found = pkgutil.resolve_name(f"evaluation_server.cli.{place}")
            if not isinstance(found, typer.Typer):
                (command_app := typer.Typer()).command(args[0])(found)
            command_app._add_completion = False
            command = self.commands[args[0]] = typer.main.get_command(command_app)
            command.help = command.help or summary
        return super().resolve_command(ctx, args)


app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ragmeter {version('ragmeter')}")
        raise typer.Exit


@app.callback()
def _options(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings file, in place of ./ragmeter.toml.")
    ] = None,
    data_dir: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where state is kept.")] = None,
    server: Annotated[str | None, typer.Option(metavar="ADDR", help="Use this server.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find out whether your RAG system got better, where it got worse, and why."""
    for name, value in {"CONFIG": config, "DATA_DIR": data_dir, "SERVER": server}.items():
        if value is not None:
            os.environ[f"RAGMETER_{name}"] = str(value)


def main() -> None:
    # gRPC's own logs repeat errors that are reported anyway, and its fork handlers disturb spawned workers.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    # A run makes many short-lived values and few cycles, so the collector need not run often.
    gc.set_threshold(250_000)
    # Looking for cycles at exit takes a tenth of a short command.
    atexit.register(gc.freeze)
    # A script's background job inherits SIGINT as ignored, and would go on spending after its Ctrl-C.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        app(prog_name="ragmeter")
    except Exception as error:
        from evaluation_server.cli.failures import report

        sys.exit(report(error))
