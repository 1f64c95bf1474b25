"""Domain values to messages and back. Their field names match, so no conversion is written by hand."""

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


def from_client(kind: type[T], value: object) -> T:
    """From one of the client's dataclasses."""
    return msgspec.convert(value, kind, from_attributes=True)
