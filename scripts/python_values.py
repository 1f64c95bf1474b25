"""Writes the Python client's plain values: a dataclass for each message that a caller handles."""

import textwrap
from collections.abc import Iterator

from scripts import reasons
from scripts.contracts import Node, map_value, type_name

_HEADER = '''"""Plain values of the API. Generated from the protos by `make generate`: do not edit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
'''
_SCALARS = {
    "string": ("str", '""'),
    "bytes": ("bytes", 'b""'),
    "bool": ("bool", "False"),
    "int32": ("int", "0"),
    "int64": ("int", "0"),
    "double": ("float", "0.0"),
}
_STAND_INS = {"Timestamp": "datetime", "Ranking": "Sequence[str]"}


def render(files: list[Node]) -> str:
    enums = {enum.name: enum for file in files for enum in file.children("enum_type")}
    messages = [message for file in files for message in file.children("message_type")]
    blocks = [_HEADER, reasons.python(), *("\n".join(_enum(enum)) for enum in enums.values())]
    blocks += ["\n".join(_dataclass(message, enums)) for message in messages if _is_value(message.name)]
    return "\n\n\n".join(block.strip() for block in blocks) + "\n"


def _is_value(name: str) -> bool:
    is_envelope = name.endswith(("Request", "Response")) and name != "WatchEvaluationResponse"
    return not is_envelope and name not in _STAND_INS


def _docstring(node: Node) -> str:
    return textwrap.indent(textwrap.fill(f'"""{node.comment}"""', 100), "    ")


def _member(enum: Node, value: Node) -> str:
    return value.name.removeprefix(enum.descriptor.value[0].name.removesuffix("UNSPECIFIED"))


def _enum(enum: Node) -> Iterator[str]:
    yield f"class {enum.name}(StrEnum):\n{_docstring(enum)}\n"
    for value in enum.children("value"):
        yield f'    {_member(enum, value)} = "{value.name}"\n{_docstring(value)}'


def _dataclass(message: Node, enums: dict[str, Node]) -> Iterator[str]:
    yield f"@dataclass(frozen=True, slots=True)\nclass {message.name}:\n{_docstring(message)}\n"
    for field in message.children("field"):
        yield f"    {field.name}: {_declaration(message, field, enums)}\n{_docstring(field)}"


def _declaration(message: Node, field: Node, enums: dict[str, Node]) -> str:
    entry = map_value(message.descriptor, field.descriptor)
    name = type_name(entry or field.descriptor)
    annotation, default = _SCALARS.get(name, (name, f"field(default_factory=lambda: {name}())"))
    if entry:
        return f"Mapping[str, {annotation}] = field(default_factory=dict)"
    if field.descriptor.label == field.descriptor.LABEL_REPEATED:
        return f"Sequence[{annotation}] = ()"
    if name in enums:
        return f"{name} = {name}.UNSPECIFIED"
    # Counters are `optional` only so that zeros print, so the comments say what can really be absent.
    if name in _STAND_INS or "unset" in (message.comment + field.comment).lower():
        return f"{_STAND_INS.get(name, annotation)} | None = None"
    return f"{annotation} = {default}"
