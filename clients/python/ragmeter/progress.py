"""A task's progress in words, for a terminal, a notebook or a log."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ragmeter.table import flat_scores
from ragmeter.values import Evaluation, Progress, Scores, Task

Show = Callable[[Evaluation], None]

_LINE_SECONDS = 5.0
_BAR_CELLS = 20


def state_of(task: Task | Progress) -> str:
    return "interrupted" if task.interrupted else task.status.name.lower()


def headline(scores: Scores, leads: Sequence[str]) -> str:
    means = flat_scores(scores)
    return "  ".join(f"{name} {means[name]:.3f}" for name in leads or list(means)[:3] if name in means)


def describe(evaluation: Evaluation) -> tuple[str, int, int, str]:
    """The phase, how much of how much is done, and the rest of the line."""
    task = evaluation.task
    if task.phase == "ingesting":
        return task.phase, task.ingested, task.passages, "passages"
    failed = f"  {task.failed:,} failed" if task.failed else ""
    details = f"pairs{failed}  {headline(evaluation.metric, evaluation.summary.lead_metrics)}"
    return task.phase or state_of(task), task.finished, task.total, f"{details}  {task.slowdown}".rstrip()


class Lines:
    """For a log file: a line at each new phase, and every few seconds."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write
        self._phase, self._shown_at = "", 0.0

    def show(self, evaluation: Evaluation) -> None:
        phase, done, total, details = describe(evaluation)
        if phase != self._phase or time.monotonic() - self._shown_at > _LINE_SECONDS:
            self._phase, self._shown_at = phase, time.monotonic()
            self._write(f"{phase} {done:,}/{total:,} {details}")


@contextmanager
def on_stderr() -> Iterator[Show]:
    """One line that is written over, where the stream can show that."""
    stream, shown = sys.stderr, ""
    if not (stream.isatty() or type(stream).__module__.startswith("ipykernel")):
        yield Lines(lambda line: print(line, file=stream)).show
        return

    def show(evaluation: Evaluation) -> None:
        nonlocal shown
        phase, done, total, details = describe(evaluation)
        bar = ("█" * (_BAR_CELLS * done // max(total, 1))).ljust(_BAR_CELLS, "░")
        if (line := f"{phase} {bar} {done:,}/{total:,} {details}".ljust(len(shown))) != shown:
            print(f"\r{line}", end="", file=stream, flush=True)
            shown = line

    try:
        yield show
    finally:
        print(file=stream)
