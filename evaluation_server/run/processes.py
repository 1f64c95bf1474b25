"""Child processes that run one function at a time, and are killed when their caller is cancelled."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from evaluation_server.domain.errors import RagmeterError

T = TypeVar("T")

_IDLE_SECONDS = 60.0
# The child imports as this process does, but never runs the caller's script as multiprocessing would.
_START = "import sys; sys.path[:] = sys.argv[2:]; from evaluation_server.run.child import main; main()"


class _Child:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path],
                # It ends when this closes, even if the parent is killed.
                stdin=subprocess.PIPE,
                # What a plugin prints must not end up among a command's results.
                stdout=2,
                pass_fds=[theirs.fileno()],
                # Ctrl-C is for the parent.
                start_new_session=True,
            )
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def call(self, work: bytes) -> bytes:
        self._streams = self._streams or await asyncio.open_connection(sock=self._socket, limit=2**24)
        reader, writer = self._streams
        if writer.is_closing():
            raise ConnectionResetError
        writer.write(work)
        return await reader.readexactly(int.from_bytes(await reader.readexactly(8)))

    def kill(self) -> None:
        with self._process, suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        (self._streams[1] if self._streams else self._socket).close()


class Processes:
    """At most `size` children, each started when it is needed and ended when it has been idle a while."""

    def __init__(self, size: int) -> None:
        self._turns = asyncio.Semaphore(size)
        self._idle: dict[_Child, asyncio.TimerHandle] = {}

    async def run(self, work: Callable[[], T]) -> T:
        """A child that dies may have been killed for another reason, so `work` gets a second, new one."""
        async with self._turns:
            pickled = pickle.dumps(work)
            for child in (self._take_idle(), None):
                with suppress(asyncio.IncompleteReadError, ConnectionError):
                    result: T = _unpacked(await self._call(child or _Child(), pickled))
                    return result
        raise RagmeterError("A scoring process died twice on the same work, perhaps for lack of memory.")

    def close(self) -> None:
        while child := self._take_idle():
            child.kill()

    async def _call(self, child: _Child, work: bytes) -> bytes:
        try:
            reply = await child.call(work)
        except BaseException:
            child.kill()
            raise
        self._idle[child] = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._retire, child)
        return reply

    def _take_idle(self) -> _Child | None:
        if not self._idle:
            return None
        child, retirement = self._idle.popitem()
        retirement.cancel()
        return child

    def _retire(self, child: _Child) -> None:
        del self._idle[child]
        child.kill()


def _unpacked(reply: bytes) -> Any:
    result, error = pickle.loads(reply)
    if error:
        raise error
    return result
