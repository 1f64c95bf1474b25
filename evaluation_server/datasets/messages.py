"""Reads the messages of a conversation from a cell."""

import re
from typing import Any

from evaluation_server.datasets import cells
from evaluation_server.datasets.formats.table import is_blank
from evaluation_server.datasets.problems import quote
from evaluation_server.domain.dataset import Turn

_SPEAKERS = {
    "user": "user human customer question query q 用户 问 问题",
    "assistant": "assistant agent ai bot gpt model answer response a 助手 客服 答 回答",
    "system": "system developer 系统",
}
_ROLES = {name: role for role, names in _SPEAKERS.items() for name in names.split()}
_ROLE_KEYS, _TEXT_KEYS = ("role", "speaker", "from", "type"), ("content", "text", "value", "message")
_SPEAKER = re.compile(rf"^\s*({'|'.join(_ROLES)})\s*[:：]", re.IGNORECASE | re.MULTILINE)
_REMEDY = (
    'Write it as [{"role": "user", "content": "..."}] or in lines that start with User: and Assistant:, '
    "or pass --column history=none"
)


def are_messages(cell: object) -> bool:
    """Whether a cell is a list of objects that each name their speaker."""
    value = cells.unpacked(cell)
    return (
        isinstance(value, list) and bool(value) and all(isinstance(one, dict) and _role(one) for one in value)
    )


def messages(cell: object) -> tuple[Turn, ...]:
    """From objects with a role, questions with their answers, texts in turn, or a transcript."""
    value = cells.unpacked(cell)
    if isinstance(value, list):
        turns = [turn for at, item in enumerate(value) for turn in _turns(at, item)]
    elif is_blank(value):
        return ()
    else:
        before, *parts = _SPEAKER.split(cells.text(value))
        if before.strip():
            raise cells.BadCell(f"{quote(cell)} does not say who speaks", _REMEDY)
        turns = [
            Turn(_ROLES[name.lower()], said.strip())
            for name, said in zip(parts[::2], parts[1::2], strict=True)
        ]
    return tuple(turn for turn in turns if turn.content)


def _role(message: dict[Any, Any]) -> str | None:
    return next((_ROLES.get(str(message[key]).lower()) for key in _ROLE_KEYS if key in message), None)


def _turns(at: int, item: object) -> list[Turn]:
    if isinstance(item, list | tuple) and len(item) == 2:
        if role := _ROLES.get(str(item[0]).lower()):
            return [Turn(role, cells.text(item[1]))]
        return [Turn("user", cells.text(item[0])), Turn("assistant", cells.text(item[1]))]
    if not isinstance(item, dict):
        return [Turn("assistant" if at % 2 else "user", cells.text(item))]
    if (role := _role(item)) and (key := next((key for key in _TEXT_KEYS if key in item), None)):
        return [Turn(role, cells.one_text(item[key]))]
    said = {_ROLES[key.lower()]: cells.text(text) for key, text in item.items() if str(key).lower() in _ROLES}
    if not said:
        raise cells.BadCell(f"{quote(item)} is no message of a user or an assistant", _REMEDY)
    return [Turn(role, said[role]) for role in _SPEAKERS if role in said]
