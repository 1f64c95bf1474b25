"""The request body: a JSON template in which whole values are placeholders."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.secrets import Secrets
from ragmeter.backend import inputs

_NAMES = ("question", "messages", "chat_model", *inputs.NAMES)
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class _Slot(str):
    """Stands where the value of this name goes."""


class BodyTemplate:
    def __init__(self, template: Mapping[str, JsonValue], secrets: Secrets) -> None:
        self._secrets = secrets
        self.names: set[str] = set()
        self._template = self._parse(dict(template))
        if "messages" in self.names:
            self.names |= {"question", "history"}
        if "question" not in self.names:
            raise InvalidInput(
                'The request body needs "{{question}}" or "{{messages}}" as one of its values.'
            )

    def fill(self, question: str, values: Mapping[str, Any]) -> Any:
        if missing := inputs.ignored(values, self.names):
            raise InvalidInput(
                f"The evaluation sets {missing[0]}, but the endpoint would never see it. "
                f'Put "{{{{{missing[0]}}}}}" in the backend\'s `body` in ragmeter.toml.'
            )
        messages = [*values.get("history", ()), {"role": "user", "content": question}]
        return _fill(self._template, {**values, "question": question, "messages": messages})

    def _parse(self, node: JsonValue) -> Any:
        if isinstance(node, dict):
            return {key: self._parse(value) for key, value in node.items()}
        if isinstance(node, list):
            return [self._parse(value) for value in node]
        if not isinstance(node, str):
            return node
        match = _PLACEHOLDER.search(node)
        if match is None or (match[0] != node and match[1] not in _NAMES):
            return self._secrets.expand(node)
        if match[0] != node:
            raise InvalidInput(f"In the request body, {match[0]} must be a whole value, not part of a text.")
        if match[1] not in _NAMES:
            raise InvalidInput(f"In the request body, {match[0]} is unknown. Known: {', '.join(_NAMES)}.")
        self.names.add(match[1])
        return _Slot(match[1])


def _fill(node: Any, values: Mapping[str, Any]) -> Any:
    """A key whose value the evaluation leaves unset is dropped, so the endpoint uses its own default."""

    def is_set(child: Any) -> bool:
        return not isinstance(child, _Slot) or child in values

    if isinstance(node, dict):
        return {key: _fill(child, values) for key, child in node.items() if is_set(child)}
    if isinstance(node, list):
        return [_fill(child, values) for child in node if is_set(child)]
    return values[node] if isinstance(node, _Slot) else node
