"""The blocking client: the asyncio client's code, on a transport that never suspends."""

import functools
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from ragmeter.client import AsyncClient, Connected
from ragmeter.handle import AsyncHandle
from ragmeter.sweep import AsyncSweepHandle
from ragmeter.transport import BlockingTransport

T = TypeVar("T")
H = TypeVar("H")
P = ParamSpec("P")


def _finish(awaitable: Awaitable[T]) -> T:
    try:
        next(awaitable.__await__())
    except StopIteration as done:
        return cast(T, done.value)
    raise RuntimeError("a blocking call suspended")


def _next(items: AsyncIterator[T]) -> T:
    # A running loop would adopt the generators, and end them early and silently when it stops.
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, None)
    try:
        return _finish(anext(items))
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _blocking(method: Callable[Concatenate[Any, P], Awaitable[T]]) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _finish(method(self._core, *args, **kwargs))

    return call


def _starting(
    method: Callable[Concatenate[Any, P], Awaitable[T]], wrap: Callable[[T], H]
) -> Callable[Concatenate[Any, P], H]:
    @functools.wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> H:
        return wrap(_finish(method(self._core, *args, **kwargs)))

    return call


def _iterating(
    method: Callable[Concatenate[Any, P], AsyncIterator[T]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    @functools.wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        items: Any = method(self._core, *args, **kwargs)
        try:
            while True:
                yield _next(items)
        except StopAsyncIteration:
            return
        finally:
            _finish(items.aclose())

    return call


def _handle(core: AsyncHandle) -> "Handle":
    return Handle(core)


class Handle:
    """A task on the server. It holds nothing but the id: `client.handle(id)` rebuilds it anywhere."""

    def __init__(self, core: AsyncHandle) -> None:
        self._core = core

    @property
    def id(self) -> str:
        return self._core.id

    result = _blocking(AsyncHandle.result)
    wait = _blocking(AsyncHandle.wait)
    watch = _iterating(AsyncHandle.watch)
    pairs = _iterating(AsyncHandle.pairs)
    to_arrow = _blocking(AsyncHandle.to_arrow)
    diagnose = _blocking(AsyncHandle.diagnose)
    gate = _blocking(AsyncHandle.gate)
    export = _blocking(AsyncHandle.export)
    correct = _blocking(AsyncHandle.correct)
    corrections = _iterating(AsyncHandle.corrections)
    cancel = _blocking(AsyncHandle.cancel)
    resume = _blocking(AsyncHandle.resume)
    delete = _blocking(AsyncHandle.delete)
    rescore = _starting(AsyncHandle.rescore, _handle)


class SweepHandle:
    """A sweep on the server. It holds nothing but the id: `client.sweep_handle(id)` rebuilds it anywhere."""

    def __init__(self, core: AsyncSweepHandle) -> None:
        self._core = core
        self.id = core.id

    result = _blocking(AsyncSweepHandle.result)
    wait = _blocking(AsyncSweepHandle.wait)
    cancel = _blocking(AsyncSweepHandle.cancel)


class Client(Connected):
    """AsyncClient without `await`. Threads may share one."""

    _transport = BlockingTransport

    @functools.cached_property
    def _core(self) -> AsyncClient:
        core = AsyncClient.__new__(AsyncClient)
        core._calls = self._calls
        return core

    start = _starting(AsyncClient.start, Handle)
    score = _starting(AsyncClient.score, Handle)
    score_file = _starting(AsyncClient.score_file, Handle)
    import_export = _starting(AsyncClient.import_export, Handle)
    sweep = _starting(AsyncClient.sweep, SweepHandle)
    report = _blocking(AsyncClient.report)
    upload_file = _blocking(AsyncClient.upload_file)
    compare = _blocking(AsyncClient.compare)
    overview = _blocking(AsyncClient.overview)
    questions = _iterating(AsyncClient.questions)
    question = _blocking(AsyncClient.question)
    apply_corrections = _blocking(AsyncClient.apply_corrections)
    evaluations = _iterating(AsyncClient.evaluations)
    upload = _blocking(AsyncClient.upload)
    dataset = _blocking(AsyncClient.dataset)
    datasets = _iterating(AsyncClient.datasets)
    export_dataset = _blocking(AsyncClient.export_dataset)
    delete_dataset = _blocking(AsyncClient.delete_dataset)
    close = _blocking(AsyncClient.close)

    def handle(self, task_id: str) -> Handle:
        return Handle(self._core.handle(task_id))

    def sweep_handle(self, sweep_id: str) -> SweepHandle:
        return SweepHandle(self._core.sweep_handle(sweep_id))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
