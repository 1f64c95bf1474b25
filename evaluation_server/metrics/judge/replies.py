"""Reads a model's reply as the JSON that was asked for, or says why it cannot be used."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec

from evaluation_server.domain.errors import BackendError
from evaluation_server.matching.reasoning import without_reasoning

T = TypeVar("T")

_LONGEST_REPLY = 200_000
_MOST_BRACES = 200
_object_at = json.JSONDecoder().raw_decode


class Unusable(BackendError):
    """A reply that holds no verdict. Asking again may give one."""


def read_reply(text: str, shape: type[T]) -> T:
    """Finds the object among reasoning, code fences and prose."""
    # First as it is, since a reason may quote a reasoning tag.
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text, type=shape)
    if len(text) > _LONGEST_REPLY:
        raise Unusable("it is too long to be a verdict")
    text = without_reasoning(text)
    if not text.strip():
        raise Unusable("it is empty")
    found: list[T] = []
    problem = "it holds no JSON object"
    for candidate in _objects(text):
        try:
            found.append(msgspec.json.decode(candidate, type=shape))
        except msgspec.DecodeError as error:
            problem = f"its JSON has another shape ({error})"
    if not found:
        raise Unusable(problem)
    # One of them may be quoted from the judged text, and nothing tells which.
    if any(other != found[0] for other in found):
        raise Unusable("it holds several different verdicts")
    return found[0]


def _objects(text: str) -> Iterator[str]:
    end = 0
    for _ in range(_MOST_BRACES):
        if (start := text.find("{", end)) < 0:
            return
        try:
            end = _object_at(text, start)[1]
        except (ValueError, RecursionError):
            end = start + 1
        else:
            yield text[start:end]
    raise Unusable("it holds too many braces to find the verdict")
