"""What an HTTP endpoint or a function returns for one question, as the contract's response."""

import numbers
import re
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import Any, NamedTuple, TypedDict

from ragmeter.backend.v1 import session_pb2

STAGES = ("answer", "retrieved", "search")
# What LangChain, LlamaIndex and the services built on them call these, in order of preference.
ANSWER_KEYS = ("answer", "result", "response")
LIST_KEYS = ("retrieved", "source_nodes", "source_documents", "context", "contexts", "sources", "documents")
TEXT_KEYS = ("text", "page_content", "pageContent", "content")
_ID_KEYS = ("id", "id_")
_METADATA_ID_KEYS = ("passage_id", "doc_id", "id")
_FRAMEWORK_KEYS = ("page_content", "pageContent", "id_")
_NAME_KEYS = ("source", "url", "title")
# Under "result", these say how the call went.
STATUS_WORDS = ("ok", "done", "success", "succeeded", "error", "fail", "failed", "failure")
# LlamaIndex's replies whose answer has yet to be generated.
_STREAMS = ("StreamingResponse", "StreamingAgentChatResponse")
_MOST_KEYS = 30
# A dict is told at once, where the abstract class alone would take ten times as long.
_MAPPINGS = (dict, Mapping)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CLEARLY_AN_ID = re.compile(r"[!-~]{1,255}")


class Chunk(TypedDict, total=False):
    id: str | int | None
    text: str | None


class Reply(TypedDict, total=False):
    """An empty stage scores 0. So does a missing or None one, unless no reply of the evaluation has it."""

    answer: str | None
    retrieved: Sequence[Chunk | str | int] | None
    search: Sequence[Chunk | str | int] | None


class FoundChunk(NamedTuple):
    """The id and the text of a chunk, as the system gave them. None where it gave none."""

    id: Any
    text: Any


class BadReply(ValueError):
    pass


def to_response(reply: object) -> session_pb2.KnowledgeQAResponse:
    fields = _fields(reply)
    response = session_pb2.KnowledgeQAResponse(keys=keys_of(reply))
    if fields.get("answer") is not None:
        response.answer = _text(text_of(fields["answer"]), "answer")
    if fields.get("search") is not None:
        _fill(response.rerank, fields.get("retrieved"), "retrieved")
        _fill(response.search, fields["search"], "search")
    elif fields.get("retrieved") is not None:
        _fill(response.search, fields["retrieved"], "retrieved")
    return response


def keys_of(reply: object) -> list[str]:
    """The first keys of a dict, or the first attributes of an object."""
    names = reply if isinstance(reply, Mapping) else getattr(reply, "__dict__", ())
    return [_text(str(name)[:100], "a key") for name in islice(names, _MOST_KEYS)]


def describe(value: object) -> str:
    """The shape of a value, without its content."""
    if isinstance(value, Mapping):
        return f"an object with the keys {', '.join(map(str, value))}" if value else "an empty object"
    return "null" if value is None else f"a value of type {type(value).__name__}"


def usual_keys(reply: Any) -> dict[str, str]:
    """For each stage that a dict or an object has, its key. A stage's own name always counts."""
    keys = {stage: stage for stage in STAGES if _has(reply, stage)}
    get = _getter(reply)
    for key in ANSWER_KEYS:
        said = get(key)
        is_text = isinstance(said, str) and not (key == "result" and said.lower() in STATUS_WORDS)
        if is_text or _is_message(said):
            keys.setdefault("answer", key)
    for key in LIST_KEYS:
        if isinstance(get(key), (list, tuple)):
            keys.setdefault("retrieved", key)
    return keys


def usual_fields(reply: Any) -> dict[str, Any]:
    """The stages of a reply under their own names. Empty if it has none."""
    if isinstance(reply, str) or _is_message(reply):
        return {"answer": reply}
    if isinstance(reply, list):
        return {"retrieved": reply}
    return {stage: _getter(reply)(key) for stage, key in usual_keys(reply).items()}


def usual_chunk(item: Any) -> FoundChunk:
    node, get = item, _getter(item)
    # LlamaIndex wraps a chunk with its score.
    if (inner := get("node")) is not None and not isinstance(inner, str | numbers.Number):
        node, get = inner, _getter(inner)
    if (text := _first(get, TEXT_KEYS)) is None and hasattr(node, "get_content"):
        text = node.get_content()
    return FoundChunk(_id_of(node, get, has_text=text is not None), text)


def _id_of(node: Any, get: Callable[[str], Any], has_text: bool) -> Any:
    """A chunk's own id, unless a framework made that up and kept the id that its document was given."""
    own = _first(get, _ID_KEYS)
    if own is not None and not (_is_random(own) and any(_has(node, key) for key in _FRAMEWORK_KEYS)):
        return own
    metadata = get("metadata")
    given = [] if metadata is None else list(map(_getter(metadata), _METADATA_ID_KEYS))
    given.append(get("ref_doc_id"))
    if own is None and not has_text:
        given += [_first(get, _NAME_KEYS), _first(_getter(metadata), _NAME_KEYS)]
    for one in given:
        if isinstance(one, (str, int)) and not _is_random(one):
            return one
    return own


def text_of(answer: Any) -> Any:
    """The text of a chat message or of its typed parts. Anything else stays as it is."""
    content = answer.content if _is_message(answer) else answer
    if not isinstance(content, list) or not all(
        isinstance(part, Mapping) and "type" in part for part in content
    ):
        return content
    texts = [part.get("text") for part in content if part["type"] == "text"]
    return "".join(text for text in texts if isinstance(text, str))


def _is_random(chunk_id: Any) -> bool:
    return isinstance(chunk_id, str) and bool(_UUID.fullmatch(chunk_id))


def _is_message(value: Any) -> bool:
    return hasattr(value, "content") and (hasattr(value, "role") or hasattr(value, "response_metadata"))


def _has(value: Any, key: str) -> bool:
    if isinstance(value, _MAPPINGS):
        return key in value
    return hasattr(value, key) and not callable(getattr(value, key))


def _getter(value: Any) -> Callable[[str], Any]:
    """Reads a key or an attribute, and gives None where there is none."""
    return value.get if isinstance(value, _MAPPINGS) else lambda key: getattr(value, key, None)


def _first(get: Callable[[str], Any], keys: Sequence[str]) -> Any:
    for key in keys:
        if (found := get(key)) is not None:
            return found
    return None


def _fields(reply: object) -> Mapping[str, Any]:
    if type(reply).__name__.endswith(_STREAMS) and not _getter(reply)("response"):
        raise BadReply("the answer is a stream that has not been read; ask without streaming")
    if fields := usual_fields(reply):
        return fields
    raise BadReply(
        f"the reply is {describe(reply)}; expected an answer, a list of chunks, "
        f"or an object with any of {', '.join(STAGES)}"
    )


def _fill(listed: session_pb2.ChunkList, items: object, stage: str) -> None:
    listed.SetInParent()
    if items is None:
        return
    if not isinstance(items, Iterable) or isinstance(items, str | bytes | Mapping | Set):
        raise BadReply(f"{stage} is {describe(items)}; expected a list, best first")
    for at, item in enumerate(items):
        passage_id, text = _id_and_text(item, f"{stage}[{at}]")
        listed.chunks.add(passage_id=passage_id, text=text)


def _id_and_text(item: object, place: str) -> tuple[str, str]:
    if isinstance(item, FoundChunk):
        chunk_id, text = item
    elif isinstance(item, str):
        # Only the corpus can tell whether anything else is an id or a text, so it goes as both.
        either = _text(item, place)
        return either, "" if _CLEARLY_AN_ID.fullmatch(item) else either
    elif isinstance(item, numbers.Number | uuid.UUID):
        return _id(item, place), ""
    else:
        chunk_id, text = usual_chunk(item)
    if chunk_id is None and text is None:
        raise BadReply(f"{place} is {describe(item)}; expected an id, a text or both")
    return _id(chunk_id, f"{place}.id"), _text(text, f"{place}.text")


def _id(value: object, place: str) -> str:
    if value is None or isinstance(value, str):
        return _text(value, place)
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
    return value if value.isascii() else value.encode(errors="replace").decode()
