"""Times an HTTP exchange at the socket, so that the wait for a busy event loop does not count."""

import socket
import struct
import sys
import time
from contextlib import suppress
from typing import Any

import aiohttp

# In Linux's tcp_info: the milliseconds since data was last sent, and since it was last received.
_AGES = struct.Struct("44xI4xI")
_CLOCK_MONOTONIC_COARSE = 6
_IS_LINUX = sys.platform == "linux"
# The kernel counts those in ticks.
_TICK_MS = 1000 * time.clock_getres(_CLOCK_MONOTONIC_COARSE) if _IS_LINUX else 0.0


class TimedResponse(aiohttp.ClientResponse):
    _socket: Any = None
    _longest_ms = float("inf")

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        if _IS_LINUX and connection.transport:
            self._socket = connection.transport.get_extra_info("socket")
        await super().start(connection)
        self.content.on_eof(self._stop)
        return self

    def longest_ms(self) -> float:
        """At most how long after the request the latest bytes came. Infinite where that is not known."""
        if self._socket is not None:
            self._longest_ms = float("inf")
            with suppress(OSError, struct.error):
                sent, received = _AGES.unpack(
                    self._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _AGES.size)
                )
                # Whatever was sent after the reply, as TLS does to close, hides when the request was.
                if sent > received:
                    self._longest_ms = sent - received + _TICK_MS
        return self._longest_ms

    def _stop(self) -> None:
        """Before the connection serves another request."""
        self.longest_ms()
        self._socket = None
