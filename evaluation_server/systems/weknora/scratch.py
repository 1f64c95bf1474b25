"""The agent and session of one question. Their names say enough for a later process to delete them."""

import asyncio
import logging
import re
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from evaluation_server.domain.errors import RagmeterError, Unavailable
from evaluation_server.systems.weknora.api import Api, Created

log = logging.getLogger(__name__)

_PREFIX = "ragmeter-temporary"
_NAME = re.compile(rf"{_PREFIX} (?P<base>\S+) (?P<owner>[0-9a-f]{{8}}) (?P<expiry>\d+)")
# Allows for clocks that differ between machines.
_GRACE_SECONDS = 600


class _Named(Struct):
    id: str
    name: str = ""
    title: str = ""


@dataclass
class Conversation:
    agent_id: str = ""
    session_id: str = ""
    # Set while WeKnora is generating, which it goes on doing when a client hangs up.
    running_message_id: str = ""


class Scratch:
    def __init__(self, api: Api, timeout: float) -> None:
        self._api = api
        self._timeout = timeout
        self._owner = uuid.uuid4().hex[:8]
        self._used = False
        self._endings: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def conversation(
        self, knowledge_base_id: str, agent: dict[str, Any]
    ) -> AsyncIterator[Conversation]:
        self._used = True
        name = f"{_PREFIX} {knowledge_base_id} {self._owner} {time.time() + self._timeout:.0f}"
        talk = Conversation()
        try:
            talk.agent_id = (
                await self._api.one(Created, "POST", "agents", {"name": name, "config": agent})
            ).id
            talk.session_id = (await self._api.one(Created, "POST", "sessions", {"title": name})).id
            yield talk
            # WeKnora answers with its global settings when it cannot find the agent.
            if await self._api.find(_Named, f"agents/{talk.agent_id}") is None:
                raise Unavailable("The temporary agent was deleted while WeKnora answered.")
        finally:
            # In the background, so that it is not counted as latency and outlives a cancelled call.
            ending = asyncio.create_task(self._end(talk))
            self._endings.add(ending)
            ending.add_done_callback(self._endings.discard)

    async def delete_for(self, knowledge_base_id: str) -> None:
        await self._sweep(lambda name: name["base"] == knowledge_base_id)

    async def close(self) -> None:
        if self._used:
            try:
                await self._sweep(lambda name: name["owner"] == self._owner)
            except RagmeterError as error:
                log.warning("agents or sessions named %s may be left in WeKnora: %s", _PREFIX, error)

    async def _end(self, talk: Conversation) -> None:
        """What fails here is found again by a sweep."""
        if talk.running_message_id:
            with suppress(RagmeterError):
                body = {"message_id": talk.running_message_id}
                await self._api.send("POST", f"sessions/{talk.session_id}/stop", body)
        if talk.session_id:
            with suppress(RagmeterError):
                await self._delete_session(talk.session_id)
        if talk.agent_id:
            with suppress(RagmeterError):
                await self._api.delete(f"agents/{talk.agent_id}")

    async def _sweep(self, is_finished: Callable[[re.Match[str]], bool]) -> None:
        def is_stray(item: _Named) -> bool:
            name = _NAME.fullmatch(item.name or item.title)
            if name is None:
                return False
            return is_finished(name) or int(name["expiry"]) + _GRACE_SECONDS < time.time()

        if self._endings:
            await asyncio.wait(self._endings)
        for session in filter(is_stray, await self._api.pages(_Named, "sessions", keyword=_PREFIX)):
            await self._delete_session(session.id)
        for agent in filter(is_stray, await self._api.many(_Named, "GET", "agents")):
            await self._api.delete(f"agents/{agent.id}")

    async def _delete_session(self, session_id: str) -> None:
        # Deleting a session leaves its messages.
        await self._api.delete(f"sessions/{session_id}/messages")
        await self._api.delete(f"sessions/{session_id}")
