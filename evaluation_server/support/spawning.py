"""Starts worker processes that do not run the caller's script again."""

import sys
import threading
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

_starting = threading.Lock()


class _Worker(SpawnProcess):
    def start(self) -> None:
        # A spawned process imports its parent's main module, which may be a script that calls evaluate().
        with _starting:
            main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = main


class Spawning(SpawnContext):
    """For a process pool. Forking a process with RPCs in flight crashes it."""

    Process = _Worker
