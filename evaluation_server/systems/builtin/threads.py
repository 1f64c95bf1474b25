"""Threads for blocking work, apart from the loop's own so that a queue of searches delays no API call."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_SHARED = ThreadPoolExecutor((os.cpu_count() or 1) + 2, thread_name_prefix="builtin")


def in_thread(
    work: Callable[[*Arguments], T], *arguments: *Arguments, on: Executor = _SHARED
) -> asyncio.Future[T]:
    return asyncio.get_running_loop().run_in_executor(on, work, *arguments)
