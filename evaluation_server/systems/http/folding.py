"""Folds the events of a stream into the stages of one reply."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from evaluation_server.systems.http.expressions import Expression, usual
from evaluation_server.systems.http.receiving import Event
from ragmeter.backend.reply import ANSWER_KEYS, LIST_KEYS, STATUS_WORDS, BadReply, describe, text_of

# Where streams keep each stage, in order of preference.
_PIECE_KEYS = ("token", "delta", "text", "content", "chunk", "data")
_USUAL = {
    "answer": (
        "choices[0].message.content",
        *ANSWER_KEYS,
        "message.content",
        *_PIECE_KEYS,
        "token.text",
        "delta.text",
        "delta.content",
    ),
    "retrieved": tuple(key + inner for key in LIST_KEYS for inner in ("", ".data", ".content")),
    "search": ("search",),
}
_LAST_NAMES = frozenset({"[DONE]", "done", "end", "message_end", "message_stop", "response.completed"})
# Some streams use these for the end of a step too, so they do not stop the reading.
_CLOSING_NAMES = frozenset({"final", "finish", "finished", "complete", "completed", "stop", "close"})
_CLOSING_KEYS = ("done", "final", "finished", "is_final")
# Events whose text is not the answer.
_ASIDE = re.compile(
    "status|think|thought|reason|progress|log$|debug|tool|ping|heartbeat|meta|source|start|begin", re.I
)
# A single piece that is longer than this is not one token said twice.
_LONGEST_STUTTER = 6


class Piece(NamedTuple):
    text: str
    event: Event


def is_usual_last(event: Event) -> bool:
    return event.name in _LAST_NAMES


def is_closing(event: Event) -> bool:
    """Whether the event says, in one of the usual ways, that the answer is complete."""
    fields = event.fields
    return (
        event.name in _LAST_NAMES
        or event.name in _CLOSING_NAMES
        or any(fields.get(key) is True for key in _CLOSING_KEYS)
        or ("choices" in fields and bool(usual("choices[0].finish_reason").find(fields)))
        or "response_time" in fields
    )


def promises_closing(events: Sequence[Event]) -> bool:
    """Whether the stream is of a kind that always says when it is complete."""
    return any(
        "choices" in event.fields or any(event.fields.get(key) is False for key in _CLOSING_KEYS)
        for event in events
    )


def places(stage: str, events: Sequence[Event]) -> list[Expression]:
    """The usual places of a stage that these events could have."""
    keys = {key for event in events for key in event.fields}
    return [usual(source) for source in _USUAL[stage] if re.split(r"[.\[]", source)[0] in keys]


def usual_pieces(events: Sequence[Event], place: Expression) -> list[Piece]:
    found = ((place.find(event.fields), event) for event in events if not _ASIDE.search(event.name))
    return [
        Piece(text, event)
        for text, event in found
        if isinstance(text, str)
        # Neither `event: done` with `data: ok` nor {"result": "ok"} is the answer.
        and not (text.lower() in STATUS_WORDS and (place.source == "result" or is_closing(event)))
    ]


def pieces_at(events: Sequence[Event], place: Expression) -> list[Piece]:
    found = [(text_of(place.find(event.fields)), event) for event in events]
    if odd := [value for value, _ in found if not isinstance(value, str | None) and value is not False]:
        raise BadReply(f"a piece of the answer is {describe(odd[0])}; expected a string")
    return [Piece(text, event) for text, event in found if isinstance(text, str)]


def joined(pieces: Sequence[Piece], source: str, is_chosen: bool) -> str:
    """The answer, whether the pieces add up, each is the answer so far, or the last repeats it all.

    Unless the user chose their place, texts from events of several names may not all be the answer.
    """
    pieces = [piece for piece in pieces if piece.text]
    texts = [piece.text for piece in pieces]
    if len(texts) > 1 and "choices" not in pieces[0].event.fields:
        if _repeats(pieces):
            return texts[-1]
        if len(texts[-1]) > len(texts[0]) and all(after.startswith(one) for one, after in pairwise(texts)):
            return texts[-1]
    names = list(dict.fromkeys(piece.event.name or "(unnamed)" for piece in pieces))
    if len(names) > 1 and not is_chosen:
        raise BadReply(
            f"the events {', '.join(names)} all have a text in `{source}`. Set `answer` for this backend in "
            f'ragmeter.toml to name one, as in "NAME.{source}"; `ragmeter backend check` suggests it'
        )
    return "".join(texts)


def _repeats(pieces: Sequence[Piece]) -> bool:
    *earlier, last = pieces
    so_far = "".join(piece.text for piece in earlier)
    if len(earlier) > 1 or earlier[0].event.name != last.event.name:
        return so_far.strip() == last.text.strip()
    is_unlike = earlier[0].event.fields.keys() != last.event.fields.keys()
    return so_far == last.text and (is_unlike or len(so_far) > _LONGEST_STUTTER)


def list_at(events: Sequence[Event], place: Expression, is_chosen: bool) -> list[Any] | None:
    """The items of all events in order. A list that repeats those before it adds only its new ones."""
    items: list[Any] | None = None
    previous: list[Any] = []
    for event in events:
        found = place.find(event.fields)
        if is_chosen and isinstance(found, dict | str):
            found = [found] if found else None
        if isinstance(found, list):
            items = items or []
            if found != previous:
                items += found[len(items) :] if found[: len(items)] == items else found
            previous = found
    return items
