"""Shows a task's progress until it ends, then its results."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from evaluation_server.cli.connection import resume_command
from evaluation_server.cli.failures import DID_NOT_PASS
from evaluation_server.cli.output import note, progress
from evaluation_server.cli.summary import headline, print_evaluation, state_of
from ragmeter import Evaluation, Handle, Status
from ragmeter.table import flat_scores

_LINE_SECONDS = 5.0


def wait_for(handle: Handle) -> Evaluation:
    """Ctrl-C cancels the task and waits for its clean-up."""
    try:
        note(f"Task {handle.id}")
        with _display() as show:
            return handle.wait(on_progress=show)
    except KeyboardInterrupt:
        note("Cancelling and cleaning up")
        handle.cancel()
        return handle.wait()


def follow(handle: Handle, as_json: bool, **flags: str | None) -> None:
    conclude(wait_for(handle), as_json, **flags)


def conclude(evaluation: Evaluation, as_json: bool, **flags: str | None) -> None:
    """Prints the results, and exits 1 unless the task succeeded."""
    print_evaluation(evaluation, as_json)
    task = evaluation.task
    if as_json:
        for problem in filter(None, (*evaluation.summary.warnings, task.error, task.cleanup_error)):
            note(problem, "bold red")
    if task.status is not Status.SUCCEEDED:
        note(f"To continue: {resume_command(task, flags)}")
        raise typer.Exit(DID_NOT_PASS)


def _describe(evaluation: Evaluation) -> tuple[str, int, int, str]:
    task = evaluation.task
    if task.phase == "ingesting":
        return task.phase, task.ingested, task.passages, "passages"
    failed = f"  {task.failed:,} failed" if task.failed else ""
    details = f"pairs{failed}  {headline(flat_scores(evaluation.metric))}"
    return task.phase or state_of(task), task.finished, task.total, details.rstrip()


@contextmanager
def _display() -> Iterator[Callable[[Evaluation], None]]:
    if not progress.is_terminal:
        yield _Lines().show
        return
    counts = TextColumn("{task.completed:,.0f}/{task.total:,.0f} {task.fields[details]}", markup=False)
    columns = (TextColumn("{task.description}"), BarColumn(20), TimeElapsedColumn(), counts)
    with Progress(*columns, console=progress, transient=True, redirect_stdout=False) as bar:
        row = bar.add_task("", total=0, details="", visible=False)

        def show(evaluation: Evaluation) -> None:
            phase, done, total, details = _describe(evaluation)
            bar.update(row, description=phase, completed=done, total=total, details=details, visible=True)

        yield show


class _Lines:
    """For a log file: a line at each new phase, and every few seconds."""

    def __init__(self) -> None:
        self._phase, self._shown_at = "", 0.0

    def show(self, evaluation: Evaluation) -> None:
        phase, done, total, details = _describe(evaluation)
        if phase != self._phase or time.monotonic() - self._shown_at > _LINE_SECONDS:
            self._phase, self._shown_at = phase, time.monotonic()
            note(f"{phase} {done:,}/{total:,} {details}")
