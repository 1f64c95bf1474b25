"""Reads `--param NAME=VALUE`."""

from collections.abc import Sequence
from typing import Any

import msgspec

from evaluation_server.cli.options import LARGEST
from evaluation_server.domain.backend import Params
from evaluation_server.domain.errors import InvalidInput


def parse_param(name: str, value: str) -> tuple[str, Any]:
    name = name.strip().replace("-", "_")
    if name not in Params.__struct_fields__:
        raise InvalidInput(
            f"There is no parameter {name!r}. Use NAME=VALUE with: {', '.join(Params.__struct_fields__)}."
        )
    try:
        parsed = getattr(msgspec.convert({name: value}, Params, strict=False), name)
    except msgspec.ValidationError:
        parsed = None
    if parsed is None or (isinstance(parsed, int) and abs(parsed) > LARGEST):
        raise InvalidInput(f"{value!r} is not a number that {name} can take.")
    return name, parsed


def parse_params(flags: Sequence[str] | None) -> dict[str, Any]:
    return dict(parse_param(*flag.partition("=")[::2]) for flag in flags or ())
