"""Evaluating, scoring and comparing in one call, with the service inside the caller's process."""

import asyncio
import importlib
import inspect
import os
import re
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ragmeter.client import AsyncClient
from ragmeter.files import PathLike
from ragmeter.messages import to_dict
from ragmeter.results import ComparisonResult, Result, attach, follow, task_of
from ragmeter.rows import as_file
from ragmeter.v1.dataset_pb2 import FileOptions
from ragmeter.v1.params_pb2 import Params

_JUDGE = ("judge_url", "judge_model", "judge_embedding_model")
_SAMPLE = "default"


def evaluate(
    system: object = None,
    dataset: object = None,
    *,
    corpus: object = None,
    preset: str | None = None,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Asks a system each question of a dataset, and scores what it returns.

    `system` is a function, a `ragmeter.backend.Backend`, a URL, a backend's name, a LangChain runnable or
    retriever, or a LlamaIndex engine or retriever. `dataset` is a path, an id, a DataFrame or a list of
    dicts, and by default the bundled sample. `corpus` is a path or rows too.

    `options` are those of `Client.start`, parameters such as `top_k`, those of FileOptions such as `columns`,
    and `judge_url`, `judge_model` and `judge_embedding_model`.
    """
    return _evaluate(system, dataset, corpus, preset, progress, options, None, bool)


async def evaluate_async(
    system: object = None,
    dataset: object = None,
    *,
    corpus: object = None,
    preset: str | None = None,
    progress: bool = True,
    **options: Any,
) -> Result:
    """As `evaluate`, but the caller's event loop goes on, and an async system runs on it."""
    cancelled = threading.Event()

    def check() -> None:
        if cancelled.is_set():
            raise InterruptedError

    loop = asyncio.get_running_loop()
    run = asyncio.ensure_future(
        asyncio.to_thread(_evaluate, system, dataset, corpus, preset, progress, options, loop, check)
    )
    try:
        return await asyncio.shield(run)
    except asyncio.CancelledError:
        cancelled.set()
        with suppress(Exception):
            await run
        raise


def score(outputs: object, *, qrels: object = None, progress: bool = True, **options: Any) -> Result:
    """Scores recorded outputs: a path, a DataFrame or a list of dicts, with the columns that files have.

    `options` are those of `Client.score_file`, and the judge's as for `evaluate`.
    """
    service = _service("score", options)
    with tempfile.TemporaryDirectory(prefix="ragmeter-") as folder:
        path = as_file(outputs, Path(folder, "outputs.jsonl"), "answer")
        labels = None if qrels is None else as_file(qrels, Path(folder, "qrels.jsonl"), "id")
        with service.connect() as client:
            return follow(service, client.score_file(path, qrels=labels, **options), progress)


def compare(
    baseline: Result | PathLike, candidate: Result | PathLike, *, metrics: Sequence[str] = (), **options: Any
) -> ComparisonResult:
    """Says whether the candidate is better or worse. Each is a result, a task's id or name, or an export."""
    held = [one for one in (candidate, baseline) if isinstance(one, Result)]
    service = held[0]._service if held else _service("compare", options)
    tasks = [task_of(baseline), task_of(candidate)]
    with service.connect() as client:
        [comparison] = client.compare(*tasks, metrics=metrics, **options)
    # It is rendered later, when a name may stand for a newer task.
    sides = zip(tasks, (comparison.baseline, comparison.candidate), strict=True)
    tasks = [task if isinstance(task, Path) else side.task_id for task, side in sides]
    return attach(ComparisonResult, comparison, service, tasks, metrics)


def _evaluate(
    system: object,
    dataset: object,
    corpus: object,
    preset: str | None,
    progress: bool,
    options: dict[str, Any],
    loop: asyncio.AbstractEventLoop | None,
    check: Callable[[], object],
) -> Result:
    service = _service("evaluate", options)
    reading = _take(options, FileOptions.DESCRIPTOR.fields_by_name)
    if params := _take(options, Params.DESCRIPTOR.fields_by_name):
        options["params"] = to_dict(options.get("params") or {}) | params
    if "backend" in options:
        raise TypeError("evaluate() takes a backend's name as its first argument")
    _check_names(options)
    backend = service.add_system(system, preset, loop)
    is_stored = dataset is None or _is_id(dataset)
    if is_stored and (reading or corpus is not None):
        raise ValueError(f"There is no file {dataset!r}, and a stored dataset takes no options for reading.")
    with tempfile.TemporaryDirectory(prefix="ragmeter-") as folder, service.connect() as client:
        if not is_stored:
            path = as_file(dataset, Path(folder, "questions.jsonl"), "question")
            passages = None if corpus is None else as_file(corpus, Path(folder, "corpus.jsonl"), "text")
            reading.setdefault("needs_truth", not options.get("metrics"))
            dataset = client.upload_file(path, corpus=passages, **reading).id
        return follow(service, client.start(dataset or "", backend=backend, **options), progress, check)


def _is_id(dataset: object) -> bool:
    if not isinstance(dataset, str):
        return False
    return dataset == _SAMPLE or (bool(re.fullmatch(r"[\w-]+", dataset)) and not Path(dataset).exists())


def _check_names(options: dict[str, Any]) -> None:
    """Before a large dataset is read."""
    try:
        inspect.signature(AsyncClient.start).bind(None, "", **options)
    except TypeError as error:
        raise TypeError(f"evaluate() {error}") from None


def _take(options: dict[str, Any], names: Any) -> dict[str, Any]:
    return {name: options.pop(name) for name in list(options) if name in names}


def _service(caller: str, options: dict[str, Any]) -> Any:
    """Takes the judge's options out of `options`."""
    # gRPC's own logs repeat errors that are reported anyway.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    try:
        module = importlib.import_module("evaluation_server.app.in_process")
    except ModuleNotFoundError as error:
        if error.name != "evaluation_server":
            raise
        raise ImportError(
            f"ragmeter.{caller}() runs the service in this process, but only the light client is installed. "
            "Run `pip uninstall ragmeter-client`, then `pip install /path/to/ragmeter` for the checkout's "
            "top folder. Or call a running server through ragmeter.Client."
        ) from None
    return module.InProcess(**_take(options, _JUDGE))
