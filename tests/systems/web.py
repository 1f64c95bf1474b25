"""A scripted web server on loopback that can stream, stall and break off."""

import asyncio
import json
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from aiohttp import web

# Among the parts of a stream: drop the connection here.
BREAK = object()


class Call(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class Stream(NamedTuple):
    """Each part is a text or bytes to send, seconds to wait, or BREAK."""

    parts: list
    content_type: str = "text/event-stream"


def event(data, name=None):
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return (
        (f"event: {name}\n" if name else "") + "".join(f"data: {line}\n" for line in text.split("\n")) + "\n"
    )


def events(*items):
    """A tuple is an event's name and its data."""
    return Stream([_part(item) for item in items])


def _part(item):
    if item is BREAK or isinstance(item, float):
        return item
    return event(item[1], item[0]) if isinstance(item, tuple) else event(item)


def lines(*items, content_type="application/x-ndjson"):
    return Stream(
        [json.dumps(item) + "\n" if isinstance(item, dict) else item for item in items], content_type
    )


def refusal(status, body):
    return web.json_response(body, status=status)


class WebServer:
    """`answer` takes a Call, and gives JSON, a Stream or a response of aiohttp."""

    def __init__(self, answer=None):
        self.answer = answer or self.answer
        self.calls = []

    def answer(self, call):
        return refusal(404, {"detail": "Not Found"})

    def __enter__(self):
        started = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(started)], daemon=True)
        self._thread.start()
        self.url, self._stop = started.result(30)
        return self

    def __exit__(self, *error):
        self._stop()
        self._thread.join()

    async def _serve(self, started):
        runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        stopping, loop = asyncio.Event(), asyncio.get_running_loop()
        url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        started.set_result((url, lambda: loop.call_soon_threadsafe(stopping.set)))
        await stopping.wait()
        await runner.cleanup()

    async def _handle(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        body = json.loads(await request.read() or "null")
        self.calls.append(call := Call(request.method, request.path, dict(request.query), headers, body))
        reply = self.answer(call)
        if not isinstance(reply, Stream):
            return reply if isinstance(reply, web.Response) else web.json_response(reply)
        response = web.StreamResponse(headers={"Content-Type": reply.content_type})
        await response.prepare(request)
        with suppress(ConnectionError):
            for part in reply.parts:
                if part is BREAK:
                    await asyncio.sleep(0.02)
                    request.transport.close()
                elif isinstance(part, float):
                    await asyncio.sleep(part)
                else:
                    await response.write(part.encode() if isinstance(part, str) else part)
        return response
