"""Reads a model's reply as the JSON that was asked for, or says why it cannot be used."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec

from evaluation_server.domain.errors import BackendError
from evaluation_server.matching.reasoning import without_reasoning

T = TypeVar("T")

_LONGEST_REPLY = 200_000
_MOST_BRACES = 200
# Not strict, so that a string may hold a line break.
_object_at = json.JSONDecoder(strict=False).raw_decode
_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]++|\\.)*+")|'(?P<single>(?:[^'\\]++|\\.)*+)'|(?P<key>[A-Za-z_]\w*+)(?=\s*+:)"""
    r"|(?P<word>\w++)|(?P<comma>,(?=\s*+[]}]))|(?P<other>[^\"'])",
    re.DOTALL,
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


class Unusable(BackendError):
    """A reply that holds no verdict. Asking again may give one."""


def read_reply(text: str, shape: type[T]) -> T:
    """Finds the object among reasoning, code fences and prose, even if it is not quite JSON."""
    # First as it is, since a reason may quote a reasoning tag.
    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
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
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"its JSON has another shape ({error})"
    if not found:
        raise Unusable(problem)
    # One of them may be quoted from the judged text, and nothing tells which.
    if any(other != found[0] for other in found):
        raise Unusable("it holds several different verdicts")
    return found[0]


def _objects(text: str) -> Iterator[str]:
    end = 0
    # Each brace that opens no object may cost a pass over the rest.
    for _ in range(min(_MOST_BRACES, 2 * _LONGEST_REPLY // len(text) + 5)):
        if (start := text.find("{", end)) < 0:
            return
        try:
            strict, after = _as_json(text, start)
            document = json.dumps(_object_at(strict)[0])
        except (ValueError, RecursionError):
            end = start + 1
        else:
            end = after
            yield document
    raise Unusable("it holds too many braces to find the verdict")


def _as_json(text: str, start: int) -> tuple[str, int]:
    """The object at `start`, and where it ends. Only what has one reading is mended, and nothing is added:

    single quotes, bare keys, Python's constants and trailing commas.
    """
    parts, depth = [], 0
    while token := _TOKEN.match(text, start):
        start, part = token.end(), token[0]
        if token.lastgroup == "single":
            part = '"' + re.sub(r'\\.|"', _requoted, token["single"]) + '"'
        elif token.lastgroup in ("key", "word"):
            part = f'"{part}"' if token.lastgroup == "key" else _PYTHON_WORDS.get(part, part)
        parts.append("" if token.lastgroup == "comma" else part)
        depth += (part == "{") - (part == "}")
        if not depth:
            break
    return "".join(parts), start


def _requoted(mark: re.Match[str]) -> str:
    return {'"': '\\"', "\\'": "'"}.get(mark[0], mark[0])
