"""A stand-in for WeKnora 0.7.2's single-binary edition, as observed through the calls the bridge makes.

It keeps WeKnora's quiet fall-backs, since the bridge must notice them. Its ranking is simpler than the
real one. The tests in tests/systems/test_weknora.py pass on both.
"""

import json
import re
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tests.support.weknora_pipeline import ModelFailure, Pipeline

_ROUTES = []


class Failure(Exception):
    def __init__(self, status, message):
        code = {400: 1000, 404: 1003, 409: 1005, 500: 1007}[status]
        self.status = status
        self.body = {"error": {"code": code, "details": None, "message": message}, "success": False}


@dataclass
class Call:
    body: dict
    query: dict
    language: str


def route(method, pattern):
    def register(handle):
        _ROUTES.append((method, re.compile("/api/v1/" + pattern.replace("*", "([^/]+)")), handle))
        return handle

    return register


def add(table, item):
    item = {"id": str(uuid.uuid4()), "created_at": f"{time.time():.6f}"} | item
    table[item["id"]] = item
    return item


def find(table, key):
    if key not in table:
        raise Failure(404, "not found")
    return table[key]


def page(items, query):
    size = int(query.get("page_size", 20))
    start = (int(query.get("page", 1)) - 1) * size
    return items[start : start + size]


class StandIn(ThreadingHTTPServer):
    """One workspace. `before(method, path)` may change things first; a true `after` loses the reply."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = f"sk-{uuid.uuid4().hex}"
        self.models, self.bases, self.documents, self.agents, self.sessions = {}, {}, {}, {}, {}
        self.deleted_bases, self.sessions_with_messages, self.stopped = set(), set(), []
        self.before = self.after = lambda method, path: None
        self.pipeline = Pipeline(self.models, self.bases, self.documents)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def documents_of(self, base):
        return [
            document for document in list(self.documents.values()) if document["knowledge_base_id"] == base
        ]

    @route("POST", "models")
    def add_model(self, call):
        return add(self.models, call.body | {"status": "active", "is_default": False})

    @route("GET", "models")
    def list_models(self, call):
        return list(self.models.values())[::-1]

    @route("DELETE", "models/*")
    def delete_model(self, call, model):
        del self.models[model]

    @route("POST", "knowledge-bases")
    def add_base(self, call):
        if call.body.get("id") in self.deleted_bases | self.bases.keys():
            raise Failure(500, "UNIQUE constraint failed: knowledge_bases.id")
        chunking = {"chunk_size": 0, "chunk_overlap": 0, "separators": None} | call.body.get(
            "chunking_config", {}
        )
        usual = {"description": "", "indexing_strategy": {"vector_enabled": True, "keyword_enabled": True}}
        return add(self.bases, usual | call.body | {"chunking_config": chunking})

    @route("GET", "knowledge-bases")
    def list_bases(self, call):
        return list(self.bases.values())

    @route("GET", "knowledge-bases/*")
    def get_base(self, call, base):
        return find(self.bases, base)

    @route("DELETE", "knowledge-bases/*")
    def delete_base(self, call, base):
        self.deleted_bases.add(find(self.bases, base)["id"])
        del self.bases[base]
        self._delete_later([document["id"] for document in self.documents_of(base)])

    @route("POST", "knowledge-bases/*/knowledge/file")
    def upload(self, call, base):
        find(self.bases, base)
        text = call.body["file"]
        if any(old["text"] == text and old["parse_status"] != "failed" for old in self.documents_of(base)):
            raise Failure(409, "duplicate_file")
        document = {
            "knowledge_base_id": base,
            "text": text,
            "metadata": json.loads(call.body.get("metadata", "null")),
        }
        document = add(self.documents, document | {"parse_status": "pending", "enable_status": "disabled"})
        threading.Thread(target=self.pipeline.index, args=[document], daemon=True).start()
        return {"id": document["id"], "parse_status": "pending"}

    @route("GET", "knowledge-bases/*/knowledge")
    def list_documents(self, call, base):
        find(self.bases, base)
        return page([dict(document) for document in self.documents_of(base)], call.query)

    @route("GET", "knowledge/*")
    def get_document(self, call, document):
        return dict(find(self.documents, document))

    @route("POST", "knowledge/batch-delete")
    def delete_documents(self, call):
        if len(call.body["ids"]) > 200 or set(call.body["ids"]) - self.documents.keys():
            raise Failure(400, "too many ids, or an unknown one")
        self._delete_later(call.body["ids"])

    def _delete_later(self, ids):
        threading.Timer(0.03, lambda: [self.documents.pop(key, None) for key in ids]).start()

    @route("POST", "knowledge-bases/*/hybrid-search")
    def search(self, call, base):
        try:
            return self.pipeline.search(find(self.bases, base), call.body) or None
        except ModelFailure as error:
            raise Failure(500, str(error)) from None

    @route("POST", "agents")
    def add_agent(self, call):
        return add(self.agents, call.body | {"is_builtin": False})

    @route("GET", "agents")
    def list_agents(self, call):
        return [
            {"id": "builtin-quick-answer", "name": "Quick answer", "is_builtin": True},
            *self.agents.values(),
        ]

    @route("GET", "agents/*")
    def get_agent(self, call, agent):
        return find(self.agents, agent)

    @route("DELETE", "agents/*")
    def delete_agent(self, call, agent):
        del self.agents[find(self.agents, agent)["id"]]

    @route("POST", "sessions")
    def add_session(self, call):
        return add(self.sessions, call.body)

    @route("GET", "sessions")
    def list_sessions(self, call):
        keyword = call.query.get("keyword", "")
        return page(
            [session for session in list(self.sessions.values()) if keyword in session["title"]], call.query
        )

    @route("POST", "sessions/*/stop")
    def stop(self, call, session):
        self.stopped.append(call.body["message_id"])

    @route("DELETE", "sessions/*/messages")
    def delete_messages(self, call, session):
        self.sessions_with_messages.discard(find(self.sessions, session)["id"])

    @route("DELETE", "sessions/*")
    def delete_session(self, call, session):
        del self.sessions[find(self.sessions, session)["id"]]

    @route("POST", "knowledge-chat/*")
    def chat(self, call, session):
        self.sessions_with_messages.add(find(self.sessions, session)["id"])
        agent = self.agents.get(call.body.get("agent_id"), {}).get("config", {})
        base = find(self.bases, call.body["knowledge_base_ids"][0])
        return self.pipeline.chat(base, agent, call.body["query"], call.language)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, _, query = self.path.partition("?")
        call = Call(self._body(), dict(parse_qsl(query)), self.headers.get("Accept-Language", "zh-CN"))
        if re.fullmatch(r"/api/v1/(auth/\w+|tenants/1/api-keys)", path):
            return self._send(
                200, {"token": "jwt", "active_tenant": {"id": 1}, "data": {"token": self.server.key}}
            )
        if self.headers.get("X-API-Key") != self.server.key:
            return self._send(401, {"error": "Unauthorized: invalid API key"})
        for method, pattern, handle in _ROUTES:
            if method == self.command and (match := pattern.fullmatch(path)):
                return self._run(path, lambda: handle(self.server, call, *match.groups()))  # noqa: B023
        return self._send(404, "404 page not found")

    do_POST = do_DELETE = do_GET

    def _run(self, path, handle):
        try:
            self.server.before(self.command, path)
            data = handle()
        except Failure as failure:
            return self._send(failure.status, failure.body)
        if self.server.after(self.command, path):
            self.close_connection = True
            return None
        return (
            self._stream(data)
            if "knowledge-chat" in path
            else self._send(200, {"data": data, "success": True})
        )

    def _body(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = self.headers.get("Content-Type", "")
        if not kind.startswith("multipart/"):
            return json.loads(content or "{}")
        form = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content, policy=policy.HTTP)
        return {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True).decode()
            for part in form.iter_parts()
        }

    def _send(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def _stream(self, events):
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event:message\ndata:{json.dumps(event, ensure_ascii=False)}\n\n".encode())
        if event["response_type"] != "complete":
            self.rfile.read(1)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments):
        pass
