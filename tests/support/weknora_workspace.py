"""A fresh WeKnora workspace whose three models are a scripted server on loopback.

It lives in the stand-in, or in the real WeKnora at WEKNORA_TEST_URL, which must allow registration and
reach models on 127.0.0.1.
"""

import json
import os
import uuid

import httpx
import pytest

from tests.support.model_server import ModelServer, Reply, words
from tests.support.weknora import StandIn


def streamed(text):
    """A chat completion as an event stream, a word at a time."""
    choices = [{"index": 0, "delta": {"content": word + " "}} for word in text.split(" ")]
    choices += [{"index": 0, "delta": {}, "finish_reason": "stop"}]
    frames = [json.dumps({"choices": [choice]}) for choice in choices] + ["[DONE]"]
    body = "".join(f"data: {frame}\n\n" for frame in frames)
    return Reply(body.encode(), headers={"Content-Type": "text/event-stream"})


class Workspace:
    def __init__(self, url, models, stand_in):
        self.url = url
        self.stand_in = stand_in
        self.models = models
        models.chat = lambda body: streamed("In Oslo.")
        models.relevance = lambda query, text: len(set(words(query)) & set(words(text))) / len(words(query))
        self.http = httpx.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=60)
        self.key = self._register()
        self.http.headers = {"X-API-Key": self.key}
        self.embedding = self.add_model("Embedding")
        self.chat = self.add_model("KnowledgeQA")
        self.rerank = self.add_model("Rerank")

    def call(self, method, path, body=None, **options):
        response = self.http.request(method, path, json=body, **options)
        assert response.is_success, response.text
        return response.json().get("data")

    def add_model(self, kind):
        parameters = {
            "base_url": self.models.url,
            "api_key": "none",
            "embedding_parameters": {"dimension": 256},
        }
        model = {"name": kind, "type": kind, "source": "remote", "parameters": parameters}
        return self.call("POST", "models", model)["id"]

    def contents(self):
        """The names of all knowledge bases, custom agents and sessions."""
        agents = [agent for agent in self.call("GET", "agents") or [] if not agent["is_builtin"]]
        named = [*(self.call("GET", "knowledge-bases") or []), *agents]
        sessions = self.call("GET", "sessions", params={"page_size": 1000}) or []
        return sorted([item["name"] for item in named] + [session["title"] for session in sessions])

    def _register(self):
        name = f"user{uuid.uuid4().hex[:12]}"
        account = {"username": name, "email": f"{name}@example.com", "password": f"Aa1!{name}"}
        self.call("POST", "auth/register", account)
        login = self.http.post("auth/login", json=account).json()
        needed = ["manage_kbs", "ingest", "retrieve", "chat", "manage_agents", "manage_models"]
        return self.call(
            "POST",
            f"tenants/{login['active_tenant']['id']}/api-keys",
            {"name": "ragmeter", "capabilities": needed},
            headers={"Authorization": f"Bearer {login['token']}"},
        )["token"]


def _workspace(real_url):
    with ModelServer() as models, StandIn() as stand_in:
        workspace = Workspace(real_url or stand_in.url, models, stand_in)
        yield workspace
        workspace.http.close()


@pytest.fixture
def weknora():
    yield from _workspace(os.environ.get("WEKNORA_TEST_URL"))


@pytest.fixture
def faulty_weknora():
    """Always the stand-in, for faults that the real one cannot be made to have at will."""
    yield from _workspace(None)
