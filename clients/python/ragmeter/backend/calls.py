"""Calls a user's function, sync or async, and turns its failures into gRPC statuses."""

import asyncio
import contextvars
import copy
import functools
import inspect
import os
import re
import threading
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

import grpc

from ragmeter.metadata import RETRY_DELAY_KEY

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
# Clients drop a status whose metadata passes 8 KiB, and the message travels there percent-encoded.
_MESSAGE_BYTES = 2000


class TryAgain(Exception):
    """Raise it for a failure that may pass. Ragmeter repeats the call, no sooner than `after` seconds."""

    def __init__(self, message: str = "try again", after: float | None = None) -> None:
        super().__init__(message)
        self.after = after


class Timed(NamedTuple):
    """What a function returned, and how long it took."""

    value: Any
    milliseconds: float

    @classmethod
    def since(cls, started: float, value: Any) -> "Timed":
        """A value that was timed already keeps its own time."""
        return value if isinstance(value, Timed) else cls(value, 1000 * (time.perf_counter() - started))


@functools.cache
def shared_loop() -> asyncio.AbstractEventLoop:
    """An event loop for users' coroutines. It outlives an evaluation, as their clients' connections do."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ragmeter-system", daemon=True).start()
    return loop


class UserFunction:
    """Takes `positional` arguments, then whichever of `offered` its signature names."""

    def __init__(self, function: Callable[..., Any], positional: int, offered: Collection[str]) -> None:
        self.name: str = getattr(function, "__name__", type(function).__name__)
        self._function = function
        self._loop: asyncio.AbstractEventLoop | None = None
        signature = inspect.signature(function)
        try:
            given = signature.bind_partial(*[None] * positional).arguments
            rest = [parameter for name, parameter in signature.parameters.items() if name not in given]
            takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in rest)
            named = {parameter.name for parameter in rest}
            self.takes = {name for name in offered if name in named or (takes_any and name not in given)}
            signature.bind(*[None] * positional, **dict.fromkeys(self.takes))
        except TypeError as error:
            raise TypeError(
                f"{self.name}() cannot be called: {error}. It gets {positional} positional argument(s), "
                f"and by name any of {', '.join(offered)}."
            ) from None
        self._unset = {p.name: None for p in rest if p.name in self.takes and p.default is p.empty}

    def on_loop(self, loop: asyncio.AbstractEventLoop) -> Self:
        """A copy whose coroutines run on this loop, and not on the caller's."""
        moved = copy.copy(self)
        moved._loop = loop
        return moved

    async def call(self, values: Mapping[str, Any], *arguments: Any) -> Timed:
        """It is timed where it runs, so that waiting for a thread or a loop does not count."""
        named = self._unset | {name: value for name, value in values.items() if name in self.takes}

        def begin() -> Timed:
            return Timed.since(time.perf_counter(), self._function(*arguments, **named))

        with _without_exit():
            begun: Timed = begin() if inspect.iscoroutinefunction(self._function) else await _in_thread(begin)
        if not inspect.isawaitable(begun.value):
            return begun
        if self._loop is None:
            return await _finish(begun)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_finish(begun), self._loop))


async def _finish(begun: Timed) -> Timed:
    with _without_exit():
        return Timed.since(time.perf_counter() - begun.milliseconds / 1000, await begun.value)


@contextmanager
def _without_exit() -> Iterator[None]:
    """Either of these would stop the event loop."""
    try:
        yield
    except SystemExit as error:
        raise RuntimeError(f"the function called exit({error.code!r})") from None
    except KeyboardInterrupt:
        if threading.current_thread() is threading.main_thread():
            raise
        raise RuntimeError("the function raised KeyboardInterrupt") from None


def _in_thread(work: Callable[[], Any]) -> "asyncio.Future[Any]":
    """A thread per call: waiting for a pool would count as latency, and a hung call would block exit."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except StopIteration as error:
            # An asyncio future cannot hold this one.
            future.set_exception(RuntimeError("StopIteration").with_traceback(error.__traceback__))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return asyncio.wrap_future(future)


def explain(error: BaseException) -> str:
    """One line with the place that raised, and without the secrets of the environment."""
    message = f"{type(error).__name__}: {error}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    if frames and not isinstance(error, SyntaxError) and not frames[-1].filename.startswith("<frozen"):
        message += f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value.strip()) >= 8:
            message = message.replace(value.strip(), "***")
    return " ".join(re.sub(r"(?<=://)[^/\s]*@", "***@", message).split())


async def report(context: "grpc.aio.ServicerContext[Any, Any]", name: str, error: Exception) -> NoReturn:
    may_pass = isinstance(error, TryAgain | ConnectionError | TimeoutError)
    code = grpc.StatusCode.UNAVAILABLE if may_pass else grpc.StatusCode.FAILED_PRECONDITION
    after = error.after if isinstance(error, TryAgain) else None
    trailers = () if after is None else ((RETRY_DELAY_KEY, str(round(after * 1000))),)
    await refuse(context, code, f"{name}() raised {explain(error)}", trailers)


async def refuse(
    context: "grpc.aio.ServicerContext[Any, Any]",
    code: grpc.StatusCode,
    message: str,
    trailers: tuple[tuple[str, str], ...] = (),
) -> NoReturn:
    short = message.encode(errors="replace")[:_MESSAGE_BYTES].decode(errors="ignore")
    await context.abort(code, short, trailers)
