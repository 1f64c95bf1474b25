"""JMESPath expressions, which reach a field wherever it is nested."""

import json
import re
from collections.abc import Iterator
from typing import Any

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError

from evaluation_server.datasets import cells
from evaluation_server.support.text import clip

_DEEPEST = 4
_MOST_KEYS = 40


class _Functions(functions.Functions):
    @functions.signature({"types": ["string", "null"]}, {"types": ["string"]})
    def _func_split(self, text: str | None, separator: str) -> list[str] | None:
        separator = separator.replace(r"\n", "\n").replace(r"\t", "\t")
        return None if text is None else cells.clean(text).split(separator)


_OPTIONS = jmespath.Options(custom_functions=_Functions())


class Expression:
    def __init__(self, source: str) -> None:
        """Raises ValueError unless it is JMESPath."""
        self._parsed = jmespath.compile(source)
        self.names = set(_names(self._parsed.parsed))

    def find(self, document: Any) -> Any:
        try:
            return self._parsed.search(document, _OPTIONS)
        except (JMESPathError, TypeError, ValueError) as error:
            cause = f"the path cannot be followed ({clip(str(error), 150)})"
            raise cells.BadCell(cause, "Correct --column") from None

    def in_row(self, row: dict[str, Any]) -> Any:
        """A cell that spells a list or an object is read as that."""
        return self.find({name: cells.unpacked(row[name]) for name in self.names if name in row})


def _names(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node["type"] == "field":
            yield node["value"]
        for child in node["children"]:
            yield from _names(child)


def step(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key, ensure_ascii=False)


def below(path: str, value: Any, depth: int = 1) -> Iterator[tuple[str, str, Any]]:
    """The path, the key and the value of everything inside a value. A list's first item stands for all."""
    while isinstance(value, list) and value and isinstance(value[0], dict | list):
        path, value = f"{path}[]", value[0]
    if isinstance(value, dict) and depth < _DEEPEST and len(value) <= _MOST_KEYS:
        for key, inner in value.items():
            inside = f"{path}.{step(str(key))}".removeprefix(".")
            yield inside, str(key), inner
            yield from below(inside, inner, depth + 1)
