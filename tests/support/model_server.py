"""A scripted OpenAI-compatible server on loopback, with /rerank.

It answers /v1/chat/completions, /v1/embeddings and /v1/rerank sensibly by itself. A test replaces `chat`,
`embed` or `relevance`, or queues exact replies with `script`, and reads what arrived from `requests`.
"""

import json
import re
import threading
import zlib
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CHAT, EMBEDDINGS, RERANK = "/v1/chat/completions", "/v1/embeddings", "/v1/rerank"


@dataclass
class Reply:
    """`body` is sent as it is when bytes, and otherwise as JSON."""

    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    hang_up: bool = False


@dataclass
class Request:
    path: str
    query: str
    headers: dict
    body: object


def completion(text, finish_reason="stop", prompt_tokens=100, completion_tokens=10):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    return Reply({"choices": [choice], "usage": usage})


def words(text):
    return re.findall(r"\w+", text.lower())


def bag_of_words(text, dimensions=256):
    vector = [0.01] * dimensions
    for word in words(text):
        vector[zlib.crc32(word.encode()) % dimensions] += 1.0
    return vector


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        # From the request's body to a text or a Reply.
        self.chat = lambda body: "A scripted answer."
        self.embed = bag_of_words
        self.relevance = lambda query, document: len(set(words(query)) & set(words(document)))
        self.stopping = threading.Event()
        self._scripts = defaultdict(deque)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def script(self, path, *replies):
        """Queues the next replies on a path. None stands for the usual reply."""
        self._scripts[path].extend(replies)

    def bodies(self, path):
        return [request.body for request in self.requests if request.path == path]

    def reply_to(self, request):
        self.requests.append(request)
        try:
            scripted = self._scripts[request.path].popleft()
        except IndexError:
            scripted = None
        usual = {CHAT: self._chat, EMBEDDINGS: self._embeddings, RERANK: self._rerank}.get(request.path)
        return scripted or (usual(request.body) if usual else Reply({"error": "no such path"}, 404))

    def _chat(self, body):
        said = self.chat(body)
        return said if isinstance(said, Reply) else completion(said)

    # Both lists come back in an order of their own, as the APIs allow.
    def _embeddings(self, body):
        data = [{"index": at, "embedding": self.embed(text)} for at, text in enumerate(body["input"])]
        tokens = sum(len(words(text)) for text in body["input"])
        return Reply({"data": data[::-1], "usage": {"prompt_tokens": tokens, "total_tokens": tokens}})

    def _rerank(self, body):
        results = [
            {"index": at, "relevance_score": self.relevance(body["query"], document)}
            for at, document in enumerate(body["documents"])
        ]
        return Reply({"results": results[::-1], "usage": {"total_tokens": 10 * len(results)}})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.reply_to(Request(path, query, headers, json.loads(content or "null")))
        if self.server.stopping.wait(reply.delay) or reply.hang_up:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server
