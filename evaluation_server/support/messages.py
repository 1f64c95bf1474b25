"""Domain values to messages and back. Their field names match, and a test holds them to that."""

from datetime import datetime
from typing import Any, TypeVar

import msgspec
from google.protobuf.message import Message

from ragmeter import messages

T = TypeVar("T")
M = TypeVar("M", bound=Message)


def as_fields(value: object) -> Any:
    """In the form that the client takes."""
    return msgspec.to_builtins(value, builtin_types=(datetime,))


def to_message(kind: type[M], value: object) -> M:
    return messages.to_message(kind, as_fields(value))


def from_message(kind: type[T], message: Message) -> T:
    return msgspec.convert(messages.to_fields(message), kind)
