"""Reads the event stream of one chat."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from evaluation_server.domain.errors import BackendError, Unavailable
from evaluation_server.systems.weknora.api import Api
from evaluation_server.systems.weknora.hits import Hit
from evaluation_server.systems.weknora.scratch import Conversation

T = TypeVar("T")


class _References(msgspec.Struct):
    references: list[Hit] | None = None


class _ReferencesEvent(msgspec.Struct):
    """By way of Redis, knowledge_references loses match_type. The copy under data keeps it."""

    knowledge_references: list[Hit] | None = None
    data: _References | None = None


class _Event(msgspec.Struct):
    response_type: str
    content: str = ""
    done: bool = False
    assistant_message_id: str = ""
    data: dict[str, Any] | None = None


@dataclass
class Transcript:
    references: list[Hit] = field(default_factory=list)
    answer: list[str] = field(default_factory=list)
    # Whether search found hits, of which none was kept.
    rejected: bool = False


async def chat(
    api: Api, talk: Conversation, body: dict[str, Any], language: str, check: Callable[[list[Hit]], None]
) -> Transcript:
    """`check` sees the references before the answer is paid for."""
    url = api.url(f"knowledge-chat/{talk.session_id}")
    body = body | {"agent_id": talk.agent_id, "disable_title": True}
    transcript = Transcript()
    async with (
        api.http.stream("POST", url, body, headers={"Accept-Language": language}) as response,
        aclosing(api.http.events(response)) as events,
    ):
        async for _, data in events:
            event = _decoded(api, data, _Event)
            match event.response_type:
                case "agent_query":
                    talk.running_message_id = event.assistant_message_id
                case "tool_result":
                    transcript.rejected |= bool((event.data or {}).get("candidate_count"))
                case "references":
                    found = _decoded(api, data, _ReferencesEvent)
                    whole = found.data and found.data.references
                    transcript.references = whole or found.knowledge_references or []
                    check(transcript.references)
                case "answer":
                    transcript.answer.append(event.content)
                case "error" if event.done:
                    # The server leaves the stream open after this.
                    raise api.failure("answer", str((event.data or {}).get("error") or event.content))
                case "stop":
                    break
                case "complete":
                    talk.running_message_id = ""
                    return transcript
    raise Unavailable("WeKnora's answer broke off before its end.")


def _decoded(api: Api, data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=shape)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise BackendError(f"WeKnora sent an unreadable event: {api.http.quote(data)}") from None
