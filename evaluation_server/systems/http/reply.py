"""Finds the stages in an endpoint's reply."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import Usage
from evaluation_server.support.messages import as_fields
from evaluation_server.systems.http import folding
from evaluation_server.systems.http.expressions import Expression
from evaluation_server.systems.http.receiving import Event, Received
from evaluation_server.systems.http.section import HttpBackend
from ragmeter.backend.reply import (
    STAGES,
    BadReply,
    FoundChunk,
    describe,
    keys_of,
    to_response,
    usual_chunk,
    usual_keys,
)
from ragmeter.backend.v1 import session_pb2

FIRST_TOKEN = "first_token"

_STATUSES_THAT_MAY_PASS = (429, 502, 503, 504)


class ReportedError(BadReply):
    """The reply says that something went wrong."""

    def __init__(self, error: Any) -> None:
        super().__init__(f"there is an error: {json.dumps(error, ensure_ascii=False)}")
        codes = map(error.get, ("status", "status_code", "code")) if isinstance(error, dict) else ()
        # The HTTP status that it stands for, if trying again may help.
        self.status = next((code for code in codes if code in _STATUSES_THAT_MAY_PASS), 0)


class Found(NamedTuple):
    """The stages of a reply, and the expression that found each."""

    stages: dict[str, Any]
    places: dict[str, str]
    # For a stream, the events that hold some of the answer.
    answering: Sequence[Event] = ()


class ReplyReader:
    def __init__(self, config: HttpBackend) -> None:
        def expression(setting: str) -> Expression | None:
            source = getattr(config, setting)
            return None if source is None else Expression(setting, source)

        # None stands for the usual places.
        self._stages = {stage: expression(stage) for stage in STAGES if getattr(config, stage) != ""}
        if not self._stages:
            raise InvalidInput("`answer`, `retrieved` and `search` are all turned off; keep at least one.")
        self._error = Expression("error", config.error)
        self._done, self._id, self._text = map(expression, ("done", "chunk_id", "chunk_text"))

    def is_last(self, event: Event) -> bool:
        return bool(self._done.find(event.fields)) if self._done else folding.is_usual_last(event)

    def closes(self, received: Received, found: Found) -> bool:
        """Whether a stream says that it is complete, and has no more of the answer after that."""
        closing = self.is_last if self._done else folding.is_closing
        for event in reversed(received.events):
            if closing(event):
                return True
            if found.answering and event is found.answering[-1]:
                break
        return False

    def raise_reported_error(self, received: Received) -> None:
        for document in _documents(received):
            if error := self._error.find(document):
                raise ReportedError(error)

    def find(self, received: Received) -> Found:
        return self._fold(received.events) if received.is_stream else self._look_up(received.document)

    def response(self, received: Received, found: Found) -> session_pb2.KnowledgeQAResponse:
        fields = dict.fromkeys(self._stages) | found.stages
        if all(value is None for value in fields.values()) and not self._reaches_a_null(received):
            wanted = ", ".join(place.source if place else stage for stage, place in self._stages.items())
            raise BadReply(
                f"none of {wanted} was found: it is {_shape(received)}. Set `answer` and `retrieved` "
                "for this backend in ragmeter.toml; `ragmeter backend check` suggests them"
            )
        for stage in ("retrieved", "search"):
            if isinstance(items := fields.get(stage), list):
                fields[stage] = [chunk for item in items for chunk in self._chunks(item, found.places[stage])]
        response = to_response(fields)
        response.keys[:] = keys_of(
            {key: None for one in _documents(received) if isinstance(one, dict) for key in one}
        )
        response.latency_ms = received.milliseconds
        if found.answering:
            response.stage_latency_ms[FIRST_TOKEN] = found.answering[0].milliseconds
        if usage := _usage(received):
            response.usage.MergeFrom(type(response.usage)(**as_fields(usage)))
        return response

    def _look_up(self, document: Any) -> Found:
        keys, found = usual_keys(document) if isinstance(document, dict) else {}, Found({}, {})
        for stage, place in self._stages.items():
            if place:
                found.stages[stage], found.places[stage] = place.find(document), place.source
            elif stage in keys:
                found.stages[stage], found.places[stage] = document[keys[stage]], keys[stage]
        return found

    def _fold(self, events: Sequence[Event]) -> Found:
        stages: dict[str, Any] = {}
        sources: dict[str, str] = {}
        pieces: list[folding.Piece] = []
        for stage, chosen in self._stages.items():
            for place in [chosen] if chosen else folding.places(stage, events):
                value: Any = None
                if stage != "answer":
                    value = folding.list_at(events, place, bool(chosen))
                elif some := (folding.pieces_at if chosen else folding.usual_pieces)(events, place):
                    words = [piece for piece in some if piece.text.strip()]
                    # The whole answer may come last and under another key, long after its first token.
                    if words and (stages.get(stage) or words[0].text).strip().startswith(
                        words[0].text.strip()
                    ):
                        pieces += words
                    value = None if stages.get(stage) else folding.joined(some, place.source, bool(chosen))
                if value is not None and not stages.get(stage):
                    stages[stage], sources[stage] = value, place.source
        return Found(
            stages, sources, sorted((piece.event for piece in pieces), key=lambda one: one.milliseconds)
        )

    def _reaches_a_null(self, received: Received) -> bool:
        """JMESPath gives null both for a null and for a missing key; this tells the two apart."""
        if received.is_stream:
            return False
        marked = _nulls_as_lists(received.document)
        return any(value is not None for value in self._look_up(marked).stages.values())

    def _chunks(self, item: Any, place: str) -> Iterator[Any]:
        """An item with a list of texts, such as a file with its excerpts, gives a chunk for each."""
        usual = usual_chunk(item)
        chunk_id = self._id.find(item) if self._id else usual.id
        text = self._text.find(item) if self._text else usual.text
        if isinstance(text, list):
            ids = chunk_id if isinstance(chunk_id, list) else [chunk_id] * len(text)
            if len(ids) != len(text):
                raise BadReply(f"an item of {place} has {len(ids)} ids for {len(text)} texts")
            yield from ({"id": one, "text": its_text} for one, its_text in zip(ids, text, strict=True))
        elif chunk_id is not None or text is not None:
            yield FoundChunk(chunk_id, text)
        elif isinstance(item, dict):
            raise BadReply(
                f"an item of {place} is {describe(item)}. Set `chunk_id` or `chunk_text`, "
                'or `retrieved = ""` to score answers alone'
            )
        elif isinstance(item, str) and any(one and not one.source for one in (self._id, self._text)):
            yield {"text" if self._id and not self._id.source else "id": item}
        else:
            yield item


def _documents(received: Received) -> list[Any]:
    return [event.fields for event in received.events] if received.is_stream else [received.document]


def _shape(received: Received) -> str:
    if not received.is_stream:
        return describe(received.document)
    keys = dict.fromkeys(key for event in received.events for key in event.fields)
    return f"a stream whose events have the keys {', '.join(keys)}" if keys else "a stream without events"


def _usage(received: Received) -> Usage | None:
    """Token counts as OpenAI names them. FastGPT's are always 1 and 1, which counts nothing."""
    for document in reversed(_documents(received)):
        with suppress(KeyError, TypeError, AttributeError, UnicodeError, msgspec.ValidationError):
            counts = document.get("usage") or document["metadata"]["usage"]
            usage = msgspec.convert(
                {key: counts[key] for key in ("prompt_tokens", "completion_tokens")}, Usage
            )
            if usage.is_sound and usage.prompt_tokens > 1:
                return usage
    return None


def _nulls_as_lists(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _nulls_as_lists(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_nulls_as_lists(value) for value in node]
    return [] if node is None else node
