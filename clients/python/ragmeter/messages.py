"""Conversion between protobuf messages and plain values, driven by the descriptors."""

import dataclasses
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from datetime import UTC, datetime
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from ragmeter import values
from ragmeter.errors import InvalidArgumentError

M = TypeVar("M", bound=Message)
Converter = Callable[[Any], Any]

_BATCH_BYTES = 2**20
_MISFIT = (TypeError, ValueError, AttributeError)
# The messages that callers give as a list or a datetime.
_AS_PLAIN_VALUES: dict[str, Converter] = {
    "Ranking": lambda ids: {"ids": _ranked(ids)},
    "Timestamp": lambda moment: {"seconds": int(moment.timestamp()), "nanos": moment.microsecond * 1000},
}


def to_message(kind: type[M], value: Any) -> M:
    """From a dataclass of ragmeter.values, or a mapping with the same names."""
    message: M = _writer(kind.DESCRIPTOR)(value)
    return message


def to_value(message: Message) -> Any:
    """As the dataclass of ragmeter.values with the same name."""
    return _reader(message.DESCRIPTOR, True)(message)


def to_fields(message: Message) -> dict[str, Any]:
    """As nested dicts, without the fields that are not set."""
    fields: dict[str, Any] = _reader(message.DESCRIPTOR, False)(message)
    return fields


def to_dict(value: Any) -> Any:
    """A value as the JSON that the command line prints. What is unset is left out."""
    if dataclasses.is_dataclass(value):
        items = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        absent: tuple[Any, ...] = (None, {}) if isinstance(value, values.Scores) else (None,)
        return {name: to_dict(item) for name, item in items if item not in absent}
    if isinstance(value, Mapping):
        return {name: to_dict(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_dict(item) for item in value]
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value


def batches(kind: type[M], field: str, items: Iterable[Any]) -> Iterator[M]:
    """Requests with the items in one repeated field, each well under gRPC's usual size limit."""
    write = _writer(kind.DESCRIPTOR.fields_by_name[field].message_type)
    request, size = kind(), 0
    for number, item in enumerate(items, 1):
        listed = getattr(request, field)
        try:
            length = write(item, listed.add).ByteSize()
        except InvalidArgumentError as error:
            raise _invalid(f"In item {number}, {error}") from None
        if (size := size + length) > _BATCH_BYTES and len(listed) > 1:
            full, request, size = request, kind(**{field: [listed.pop()]}), length
            yield full
    if getattr(request, field):
        yield request


def _is_repeated(field: Any) -> bool:
    # Newer protobuf releases drop `label`, and older ones lack `is_repeated`.
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED)


def _for_field(field: Any, for_element: Callable[[Any], Converter | None]) -> Converter | None:
    """Extends the conversion of one element to a whole field. None converts nothing."""
    if field.message_type and field.message_type.GetOptions().map_entry:
        each_value = for_element(field.message_type.fields_by_name["value"])
        if each_value is None:
            return lambda entries: {key: entries[key] for key in sorted(entries)}
        return lambda entries: {key: each_value(entries[key]) for key in sorted(entries)}
    each = for_element(field)
    if not _is_repeated(field):
        return each
    return _listed if each is None else lambda items: tuple(map(each, items))


def _listed(items: Iterable[Any]) -> tuple[Any, ...]:
    return (items,) if isinstance(items, str) else tuple(items)


def _ranked(ids: Iterable[str]) -> tuple[str, ...]:
    if isinstance(ids, Set | Mapping):
        raise TypeError("it gives no rank order; use a list, best first")
    return _listed(ids)


def _converters(descriptor: Any, for_element: Callable[[Any], Converter | None]) -> dict[str, Converter]:
    return {field.name: convert for field in descriptor.fields if (convert := _for_field(field, for_element))}


@functools.cache
def _writer(descriptor: Any) -> Callable[..., Any]:
    kind: Any = GetMessageClass(descriptor)
    arguments = _arguments(descriptor)

    def write(value: Any, build: Callable[..., Any] = kind) -> Any:
        try:
            return build(**arguments(value))
        except _MISFIT:
            if descriptor.name not in _AS_PLAIN_VALUES:
                # protobuf's errors seldom name the field, so each is tried alone.
                for name, item in _fields_of(value, descriptor).items():
                    _check_field(descriptor, name, item)
            raise

    return write


@functools.cache
def _arguments(descriptor: Any) -> Converter:
    """Nested messages become dicts, which protobuf builds in place. It would copy a message."""
    if descriptor.name in _AS_PLAIN_VALUES:
        return _AS_PLAIN_VALUES[descriptor.name]
    converters = _converters(descriptor, _element_arguments)

    def arguments(value: Any) -> dict[str, Any]:
        fields = _fields_of(value, descriptor)
        for name in converters.keys() & fields.keys():
            if fields[name] is not None:
                fields[name] = converters[name](fields[name])
        return fields

    return arguments


def _fields_of(value: Any, descriptor: Any) -> dict[str, Any]:
    if isinstance(value, dict | Mapping):
        return dict(value)
    if not dataclasses.is_dataclass(value):
        raise _invalid(f"{descriptor.name} must be a dict or a dataclass, not {type(value).__name__}.")
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _check_field(descriptor: Any, name: str, item: Any) -> None:
    if name not in descriptor.fields_by_name:
        known = ", ".join(field.name for field in descriptor.fields)
        raise _invalid(f"{descriptor.name} has no field {name!r}. It has: {known}.") from None
    convert = _for_field(descriptor.fields_by_name[name], _element_writer)
    try:
        GetMessageClass(descriptor)(**{name: convert(item) if convert and item is not None else item})
    except _MISFIT as error:
        raise _invalid(f"{descriptor.name}.{name} cannot take this {type(item).__name__}: {error}.") from None


def _invalid(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(problem, grpc.StatusCode.INVALID_ARGUMENT)


def _element_arguments(field: Any) -> Converter | None:
    # The values of a map must be messages.
    if field.message_type and not field.containing_type.GetOptions().map_entry:
        return _arguments(field.message_type)
    return _element_writer(field)


def _element_writer(field: Any) -> Converter | None:
    return _writer(field.message_type) if field.message_type else None


@functools.cache
def _reader(descriptor: Any, as_value: bool) -> Converter:
    if descriptor.name == "Ranking":
        return lambda ranking: tuple(ranking.ids[:])
    if descriptor.name == "Timestamp":
        return lambda stamp: stamp.ToDatetime(UTC)
    build = getattr(values, descriptor.name, dict) if as_value else dict
    converters = _converters(descriptor, lambda field: _element_reader(field, as_value))
    # A descriptor makes its name anew each time.
    known = {field: (sys.intern(field.name), converters.get(field.name)) for field in descriptor.fields}

    def read(message: Message) -> Any:
        fields = {}
        for field, item in message.ListFields():
            name, convert = known[field]
            fields[name] = convert(item) if convert else item
        return build(**fields)

    return read


def _element_reader(field: Any, as_value: bool) -> Converter | None:
    if field.enum_type:
        members = getattr(values, field.enum_type.name) if as_value else str
        known = {value.number: members(value.name) for value in field.enum_type.values}
        return lambda number: known.get(number, known[0])
    return _reader(field.message_type, as_value) if field.message_type else None
