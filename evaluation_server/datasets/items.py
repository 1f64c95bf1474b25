"""The items in a cell: texts, ids, or objects with a text, an id and a grade under their usual keys."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

_TEXT_KEYS = (
    "text page_content content contents passage_text paragraph_text evidence_text chunk_text sentences "
    "passage chunk body snippet excerpt quote fact answer"
)
_ID_KEYS = "id passage_id doc_id _id chunk_id document_id corpus_id node_id pid docno"
_GRADE_KEYS = "relevance relevant is_relevant is_selected is_supporting is_gold is_positive grade rel"
_USUAL = frozenset(f"{_TEXT_KEYS} {_ID_KEYS} title {_GRADE_KEYS}".replace("_", "").split())
# Retrievers wrap a passage in an object that adds its score.
_WRAPPERS = ("node", "document", "doc")


class Keys(NamedTuple):
    """Which key of an object holds each part, if any does."""

    text: str | None
    id: str | None
    title: str | None
    grade: str | None


def keys_of(item: dict[Any, Any]) -> Keys:
    return _keys(tuple(item))


@lru_cache(maxsize=256)
def _keys(names: tuple[Any, ...]) -> Keys:
    spelled = {_plain(name): name for name in reversed(names) if isinstance(name, str)}
    # The keys of a mapping from ids to grades differ in every row, and are none of the usual ones.
    if _USUAL.isdisjoint(spelled):
        return Keys(None, None, None, None)

    def first(usual: str) -> str | None:
        found = (name if name in names else spelled.get(_plain(name)) for name in usual.split())
        return next(filter(None, found), None)

    return Keys(first(_TEXT_KEYS), first(_ID_KEYS), first("title"), first(_GRADE_KEYS))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def flattened(value: Any) -> Iterator[Any]:
    """Each text, number or object in a value, however its lists are nested."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, list | tuple):
            pending += reversed(_pair(value) or value)
        elif not isinstance(value, dict):
            yield value
        elif inner := next((key for key in _WRAPPERS if isinstance(value.get(key), dict)), None):
            pending.append({key: part for key, part in value.items() if key != inner} | value[inner])
        elif (rows := _by_columns(value)) is not None:
            pending += reversed(rows)
        else:
            yield value


def _pair(value: list[Any] | tuple[Any, ...]) -> list[dict[str, Any]] | None:
    """HotpotQA writes a passage as its title and its sentences."""
    if len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], list):
        return [{"title": value[0], "sentences": value[1]}]
    return None


def _by_columns(value: dict[Any, Any]) -> list[dict[Any, Any]] | None:
    """Hugging Face stores a list of objects as an object of lists."""
    keys = keys_of(value)
    lead = value.get(keys.title if keys.text == "sentences" else keys.text or keys.id)
    if not isinstance(lead, list):
        return None
    columns = {key: part for key, part in value.items() if isinstance(part, list) and len(part) == len(lead)}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def with_scores_named(value: Any, key: str) -> Any:
    """Turns a list of (passage, score) pairs into objects. A bare passage goes under `key`."""
    if not isinstance(value, list) or not value or not all(map(_is_scored, value)):
        return value
    return [(item if isinstance(item, dict) else {key: item}) | {"score": score} for item, score in value]


def _is_scored(pair: Any) -> bool:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        return False
    return isinstance(pair[1], float) or (isinstance(pair[1], int) and isinstance(pair[0], str | dict))
