"""Shows a task's progress until it ends, then its results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from evaluation_server.cli.connection import resume_command
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.options import Service
from evaluation_server.cli.output import note, print_json, print_report, progress
from evaluation_server.domain.backend import parse_param
from evaluation_server.domain.sweep import REQUEST_FIELDS
from ragmeter import Client, Evaluation, Handle, Status, SweepHandle, to_dict
from ragmeter.progress import Lines, describe, state_of


def wait_for(handle: Handle, cancel: Callable[[], object] | None = None) -> Evaluation:
    """Ctrl-C cancels the task, or calls `cancel`, and waits for the clean-up."""
    try:
        note(f"Task {handle.id}")
        with _display() as show:
            return handle.wait(on_progress=show)
    except KeyboardInterrupt:
        note("Cancelling and cleaning up")
        (cancel or handle.cancel)()
        return handle.wait()


def follow_sweep(client: Client, handle: SweepHandle, as_json: bool) -> None:
    """Shows each task's progress and then the ranking, and exits 1 unless all succeeded."""
    task_ids, unsound = handle.result(state_only=True).task_ids, []
    note(f"Sweep {handle.id}")
    for number, one in enumerate(map(client.handle, task_ids), 1):
        note(f"Setting {number} of {len(task_ids)}: {one.result().task.name}")
        task = wait_for(one, handle.cancel).task
        if task.status is Status.CANCELLED:
            note("The sweep was cancelled. `ragmeter list` shows the tasks that it finished.")
            raise typer.Exit(DID_NOT_PASS)
        if task.status is not Status.SUCCEEDED:
            unsound.append(f"Task {task.id} ({task.name}) is {state_of(task)}. {task.error}")
    print_sweep(client, handle, as_json)
    if unsound:
        note("\n".join(unsound), "red")
        raise typer.Exit(DID_NOT_PASS)


def print_sweep(client: Client, handle: SweepHandle, as_json: bool) -> None:
    if not as_json:
        print_report(client, sweep_id=handle.id)
        return
    sweep = to_dict(handle.result())
    for setting in (entry["setting"] for entry in sweep["ranking"]):
        setting.update([parse_param(*item) for item in setting.items() if item[0] not in REQUEST_FIELDS])
    print_json(sweep)


def print_evaluation(client: Client, evaluation: Evaluation, as_json: bool) -> None:
    print_json(evaluation) if as_json else print_report(client, evaluation.task.id, question_limit=0)


def conclude(client: Client, evaluation: Evaluation, service: Service) -> None:
    """Prints the results, and exits 1 unless the task succeeded."""
    print_evaluation(client, evaluation, service.as_json)
    task = evaluation.task
    if service.as_json:
        for problem in filter(None, (*evaluation.summary.warnings, task.error, task.cleanup_error)):
            note(problem, "bold red")
    if task.status is not Status.SUCCEEDED:
        note(f"To continue: {resume_command(task, service)}")
        raise typer.Exit(DID_NOT_PASS)


@contextmanager
def _display() -> Iterator[Callable[[Evaluation], None]]:
    if not progress.is_terminal:
        yield Lines(note).show
        return
    counts = TextColumn("{task.completed:,.0f}/{task.total:,.0f} {task.fields[details]}", markup=False)
    columns = (TextColumn("{task.description}"), BarColumn(20), TimeElapsedColumn(), counts)
    with Progress(*columns, console=progress, transient=True, redirect_stdout=False) as bar:
        row = bar.add_task("", total=0, details="", visible=False)

        def show(evaluation: Evaluation) -> None:
            phase, done, total, details = describe(evaluation)
            bar.update(row, description=phase, completed=done, total=total, details=details, visible=True)

        yield show
