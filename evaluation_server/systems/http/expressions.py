"""The JMESPath expressions of a backend's settings."""

import functools
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from evaluation_server.domain.errors import InvalidInput
from ragmeter.backend.reply import BadReply

# JMESPath's own `search` builds one for each call, which triples the cost of an event.
_INTERPRETER = TreeInterpreter()


class Expression:
    def __init__(self, setting: str, source: str) -> None:
        self._setting = setting
        self.source = source
        try:
            self._tree: Any = jmespath.compile(source).parsed if source else None
        except JMESPathError:
            raise InvalidInput(f"`{setting}` is not a valid JMESPath expression: {source}") from None

    def find(self, document: Any) -> Any:
        try:
            return _INTERPRETER.visit(self._tree, document) if self._tree else None
        except (JMESPathError, TypeError, ValueError) as error:
            raise BadReply(f"`{self._setting}` cannot be evaluated: {error}") from None


@functools.cache
def usual(source: str) -> Expression:
    """One of the places that are tried for a setting that is unset."""
    return Expression(source, source)
