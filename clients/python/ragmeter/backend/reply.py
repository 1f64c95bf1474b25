"""What an HTTP endpoint or a function returns for one question, as the contract's response."""

import numbers
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, TypedDict

from ragmeter.backend.v1 import session_pb2

STAGES = ("answer", "retrieved", "search")
_CLEARLY_AN_ID = re.compile(r"[!-~]{1,255}")


class Chunk(TypedDict, total=False):
    id: str | int | None
    text: str | None


class Reply(TypedDict, total=False):
    """An empty stage scores 0. So does a missing or None one, unless no reply of the evaluation has it."""

    answer: str | None
    retrieved: Sequence[Chunk | str | int] | None
    search: Sequence[Chunk | str | int] | None


class BadReply(ValueError):
    pass


def to_response(reply: object) -> session_pb2.KnowledgeQAResponse:
    fields = _fields(reply)
    response = session_pb2.KnowledgeQAResponse()
    if fields.get("answer") is not None:
        response.answer = _text(fields["answer"], "answer")
    final = _chunk_list(fields.get("retrieved"), "retrieved")
    if fields.get("search") is not None:
        response.search.CopyFrom(_chunk_list(fields["search"], "search"))
        response.rerank.CopyFrom(final)
    elif fields.get("retrieved") is not None:
        response.search.CopyFrom(final)
    return response


def describe(value: object) -> str:
    """The shape of a value, without its content."""
    if isinstance(value, Mapping):
        return f"an object with the keys {', '.join(map(str, value))}" if value else "an empty object"
    return "null" if value is None else f"a value of type {type(value).__name__}"


def _fields(reply: object) -> Mapping[str, Any]:
    if isinstance(reply, str):
        return {"answer": reply}
    if isinstance(reply, list):
        return {"retrieved": reply}
    if isinstance(reply, Mapping) and any(stage in reply for stage in STAGES):
        return reply
    raise BadReply(
        f"the reply is {describe(reply)}; expected an answer, a list of chunks, "
        f"or an object with any of {', '.join(STAGES)}"
    )


def _chunk_list(items: object, stage: str) -> session_pb2.ChunkList:
    if items is None:
        return session_pb2.ChunkList()
    if not isinstance(items, Iterable) or isinstance(items, str | bytes | Mapping | Set):
        raise BadReply(f"{stage} is {describe(items)}; expected a list, best first")
    return session_pb2.ChunkList(chunks=[_chunk(item, f"{stage}[{at}]") for at, item in enumerate(items)])


def _chunk(item: object, place: str) -> session_pb2.Chunk:
    if isinstance(item, str):
        # Only the corpus can tell whether anything else is an id or a text, so it goes as both.
        either = _text(item, place)
        return session_pb2.Chunk(passage_id=either, text="" if _CLEARLY_AN_ID.fullmatch(item) else either)
    if isinstance(item, numbers.Number | uuid.UUID):
        return session_pb2.Chunk(passage_id=_id(item, place))
    if isinstance(item, Mapping):
        chunk_id, text = item.get("id"), item.get("text")
    else:
        chunk_id, text = getattr(item, "id", None), getattr(item, "text", getattr(item, "page_content", None))
    if chunk_id is None and text is None:
        raise BadReply(f"{place} is {describe(item)}; expected an id, a text or both")
    return session_pb2.Chunk(passage_id=_id(chunk_id, f"{place}.id"), text=_text(text, f"{place}.text"))


def _id(value: object, place: str) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, numbers.Integral | uuid.UUID) and not isinstance(value, bool):
        return str(value)
    return _text(value, place)


def _text(value: object, place: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise BadReply(f"{place} is {describe(value)}; expected a string")
    # Chunkers that count UTF-16 units leave halves of characters, which protobuf refuses.
    return value.encode(errors="replace").decode()
