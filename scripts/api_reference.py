"""Writes docs/api-reference.md."""

import re
from collections.abc import Iterable, Iterator, Mapping

from scripts.contracts import Node, map_value, type_name

_HEADER = """# API reference

Generated from `protos/` by `make generate`. [The API guide](api.md) shows how the calls fit together.
Callers use [`ragmeter.v1`](#ragmeterv1), and a system under test implements
[`ragmeter.backend.v1`](#ragmeterbackendv1)."""


def render(packages: Mapping[str, list[Node]]) -> str:
    blocks = [_HEADER]
    for package, files in packages.items():
        blocks.append(f"## {package}")
        for kind, describe in (("service", _service), ("message_type", _message), ("enum_type", _enum)):
            for node in (node for file in files for node in file.children(kind)):
                blocks += [f"### {node.name}", _text(node), "\n".join(describe(node))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(node: Node) -> str:
    return re.sub(r"[|<*]", r"\\\g<0>", node.comment)


def _link(qualified_name: str) -> str:
    name = qualified_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})" if qualified_name.startswith(".ragmeter.") else name


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> Iterator[str]:
    for row in [headings, ("---",) * len(headings), *rows] if rows else []:
        yield f"| {' | '.join(row)} |"


def _service(service: Node) -> Iterable[str]:
    rows: list[tuple[str, ...]] = [
        (
            f"`{method.name}`",
            "stream " * method.descriptor.client_streaming + _link(method.descriptor.input_type),
            "stream " * method.descriptor.server_streaming + _link(method.descriptor.output_type),
            _text(method),
        )
        for method in service.children("method")
    ]
    return _table(("RPC", "Request", "Response", "Does"), rows)


def _message(message: Node) -> Iterable[str]:
    fields = message.children("field")
    return _table(
        ("Field", "Type", "Meaning"),
        [(f"`{field.name}`", _field_type(message, field), _text(field)) for field in fields],
    )


def _field_type(message: Node, field: Node) -> str:
    entry = map_value(message.descriptor, field.descriptor)
    element = entry or field.descriptor
    name = _link(element.type_name) or type_name(element)
    if entry:
        return f"map of string to {name}"
    if element.label == element.LABEL_REPEATED:
        return f"repeated {name}"
    return f"optional {name}" if element.proto3_optional else name


def _enum(enum: Node) -> Iterable[str]:
    return _table(
        ("Value", "Meaning"), [(f"`{value.name}`", _text(value)) for value in enum.children("value")]
    )
