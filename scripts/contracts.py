"""The protos as descriptors with their comments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto

# Field numbers in descriptor.proto: a comment's location is a path of these and of list indexes.
_CHILDREN = {"message_type": 4, "enum_type": 5, "service": 6, "field": 2, "value": 2, "method": 2}


@dataclass(frozen=True)
class Node:
    """A file, service, method, message, field, enum or enum value."""

    descriptor: Any
    path: tuple[int, ...]
    comments: dict[tuple[int, ...], str]

    @property
    def name(self) -> str:
        return str(self.descriptor.name)

    @property
    def comment(self) -> str:
        return " ".join(self.comments.get(self.path, "").split())

    def children(self, kind: str) -> Iterator["Node"]:
        for index, child in enumerate(getattr(self.descriptor, kind)):
            yield Node(child, (*self.path, _CHILDREN[kind], index), self.comments)


def package_files(files: Sequence[FileDescriptorProto], package: str) -> list[Node]:
    return [
        Node(file, (), {tuple(at.path): at.leading_comments for at in file.source_code_info.location})
        for file in files
        if file.package == package
    ]


def type_name(field: FieldDescriptorProto) -> str:
    """As a .proto file spells it, without the package."""
    if field.type_name:
        return field.type_name.rpartition(".")[2]
    return FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()


def map_value(message: DescriptorProto, field: FieldDescriptorProto) -> FieldDescriptorProto | None:
    entries = (entry for entry in message.nested_type if entry.options.map_entry)
    return next((entry.field[1] for entry in entries if entry.name == type_name(field)), None)
