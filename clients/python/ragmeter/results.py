"""What `evaluate`, `score` and `compare` return: the usual values, with methods that reach their task."""

import dataclasses
import importlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ragmeter import progress as display
from ragmeter.blocking import Client, Handle
from ragmeter.files import PathLike
from ragmeter.handle import Limits
from ragmeter.table import flat_scores
from ragmeter.values import Comparison, Diagnosis, Evaluation, Gate, PairResult

T = TypeVar("T")

_WIDTH = 110


class Service(Protocol):
    """The service inside this process, which the server's distribution provides."""

    def connect(self) -> AbstractContextManager[Client]:
        """It runs only while the block lasts."""

    def as_html(self, markdown: str) -> str: ...

    def export_format(self, file_name: str, named: str | None) -> str: ...


class _Reported:
    """Prints, and renders in a notebook, as the service reports on its tasks."""

    _service: Service
    _tasks: Sequence[PathLike]
    _metrics: Sequence[str]

    def report(self, path: PathLike = "report.html") -> Path:
        """Writes the full HTML report."""
        Path(path).write_text(self._report("html"), encoding="utf-8")
        return Path(path)

    def __str__(self) -> str:
        return self._report("text", width=_WIDTH).rstrip()

    def _repr_html_(self) -> str:
        return self._service.as_html(self._report("markdown"))

    def _report(self, format: str, **options: Any) -> str:
        with self._service.connect() as client:
            return client.report(*self._tasks, format=format, metrics=self._metrics, **options)


class Result(_Reported, Evaluation):
    """A task that has ended. It stays in the data folder, where `ragmeter list` shows it too."""

    @property
    def id(self) -> str:
        return self.task.id

    @property
    def means(self) -> dict[str, float]:
        """Each metric's mean, under the names of `scored`."""
        return flat_scores(self.metric)

    def pairs(self, include_contexts: bool = False) -> list[PairResult]:
        with self._handle() as handle:
            return list(handle.pairs(include_contexts))

    def to_arrow(self, include_contexts: bool = False) -> Any:
        """A pyarrow.Table with a row for each pair and a column for each metric."""
        with self._handle() as handle:
            return handle.to_arrow(include_contexts)

    def to_pandas(self, include_contexts: bool = False) -> Any:
        """The same as a DataFrame. Needs pandas."""
        return self.to_arrow(include_contexts).to_pandas(maps_as_pydicts="strict")

    def diagnose(self, worst_limit: int = 0) -> Diagnosis:
        with self._handle() as handle:
            return handle.diagnose(worst_limit)

    def gate(
        self,
        minimums: Limits = (),
        *,
        baseline: "Result | PathLike | None" = None,
        max_drops: Limits = (),
        **options: Any,
    ) -> Gate:
        """Raises AssertionError unless each limit is kept. One that cannot be decided raises it too."""
        __tracebackhide__ = True
        before = [] if baseline is None else [task_of(baseline)]
        with self._service.connect() as client:
            gate: Gate = client.handle(self.id).gate(
                minimums, baseline=before[0] if before else None, max_drops=max_drops, **options
            )
            if gate.result == "passed":
                return gate
            # Tasks that a gate cannot decide on may not be comparable either.
            shown = [*before, self.id] if gate.result == "failed" else [self.id]
            report = client.report(*shown, format="text", width=_WIDTH, question_limit=5)
        words = {"failed": "Failed", "undecided": "Cannot decide"}
        missed = (f"{words[check.result]}: {check.message}" for check in gate.checks if check.result in words)
        raise AssertionError("\n".join([*dict.fromkeys(missed), "", report.rstrip()]))

    def export(self, path: PathLike, format: str | None = None) -> Path:
        """Writes a row for each pair, in the format of the file's ending. JSON Lines can be a baseline."""
        chosen = self._service.export_format(Path(path).name, format)
        # A failure half-way must not destroy an earlier baseline.
        with self._handle() as handle, tempfile.TemporaryFile() as whole:
            handle.export(whole, chosen)
            whole.seek(0)
            with Path(path).open("wb") as file:
                shutil.copyfileobj(whole, file)
        return Path(path)

    def rescore(self, metrics: Sequence[str] = (), *, progress: bool = True, **options: Any) -> "Result":
        """Scores the same outputs with other metrics, as a new task."""
        with self._handle() as handle:
            return follow(self._service, handle.rescore(metrics, **options), progress)

    def resume(self, *, progress: bool = True) -> "Result":
        """Asks again for the pairs that have no good result."""
        with self._handle() as handle:
            handle.resume()
            return follow(self._service, handle, progress)

    def __repr__(self) -> str:
        phase, done, total, details = display.describe(self)
        return f"<Result {self.id} {phase}: {done:,}/{total:,} {details}>"

    @contextmanager
    def _handle(self) -> Iterator[Handle]:
        with self._service.connect() as client:
            yield client.handle(self.id)


class ComparisonResult(_Reported, Comparison):
    """One candidate against the baseline."""

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each metric. Needs pandas."""
        pandas = importlib.import_module("pandas")
        rows = [dataclasses.asdict(one) for one in self.metrics.values()]
        return pandas.json_normalize(rows).set_axis(pandas.Index(list(self.metrics), name="metric"))

    def __repr__(self) -> str:
        return f"<ComparisonResult {self.headline}>"


def attach(
    kind: Callable[..., T],
    value: Any,
    service: Service,
    tasks: Sequence[PathLike],
    metrics: Sequence[str] = (),
) -> T:
    """The value as a Result or a ComparisonResult."""
    attached = kind(**{field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    vars(attached).update(_service=service, _tasks=tasks, _metrics=metrics)
    return attached


def task_of(given: Result | PathLike) -> PathLike:
    """A task's id or name, or the absolute Path of its export."""
    if isinstance(given, Evaluation):
        return given.task.id
    is_file = isinstance(given, os.PathLike) or given.lower().endswith((".jsonl", ".gz"))
    return Path(given).expanduser().absolute() if is_file else given


def follow(service: Service, handle: Handle, progress: bool, check: Callable[[], object] = bool) -> Result:
    """Waits for the task. An interruption, or an error from `check`, cancels it and awaits its clean-up."""
    try:
        with display.on_stderr() if progress else nullcontext(bool) as show:
            evaluation = handle.wait(on_progress=lambda so_far: (check(), show(so_far)))
    except BaseException:
        if handle.result().task.finished_at is None:
            handle.cancel()
            handle.wait()
        raise
    task = evaluation.task
    for problem in filter(None, (*evaluation.summary.warnings, task.error, task.cleanup_error)):
        logging.getLogger("ragmeter").warning("%s", problem)
    return attach(Result, evaluation, service, [handle.id])
